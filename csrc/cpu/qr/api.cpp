#include "api.h"

#include <algorithm>

#include "buffer.h"
#include "problem.h"

using namespace ascend_ops;

CPU_ENTRY(cpu_tsqr) {
    return guarded([&] {
        Arguments arguments(description, data);
        const TensorView a = arguments.tensor();
        char *const q = arguments.tensor().data(), *const r = arguments.tensor().data();
        tsqr::Problem problem;
        for (int64_t axis = 2; axis < a.rank(); ++axis)
            problem.batch.add_outer(a.size(axis), {a.stride(axis)});
        problem.rows = a.size(1);
        problem.columns = a.size(0);
        problem.rank = std::min(problem.rows, problem.columns);
        problem.leaf_rows = arguments.integer();
        problem.a = {a.data(), a.dtype(), a.stride(1), a.stride(0)};
        problem.q = {q, a.dtype(), problem.rank, 1};
        problem.r = {r, a.dtype(), problem.columns, 1};

        const int64_t line_bytes = problem.batch.count() * problem.rank * item_bytes(a.dtype());
        if (q) advise_huge_pages(q, line_bytes * problem.rows);
        advise_huge_pages(r, line_bytes * problem.columns);
        (a.dtype() == Dtype::Float64 ? tsqr::factor<double> : tsqr::factor<float>)(problem, threads);
    });
}
