#include "api.h"

#include <algorithm>

#include "buffer.h"
#include "problem.h"

using namespace ascend_ops;

CPU_ENTRY(cpu_tsqr) {
    return guarded([&] {
        Arguments arguments(description, data);
        const TensorView a = arguments.tensor(), b = arguments.tensor();
        const TensorView q = arguments.tensor(), r = arguments.tensor();
        tsqr::Problem problem;
        for (int64_t axis = 2; axis < r.rank(); ++axis)
            problem.batch.add_outer(r.size(axis), {a.stride(axis), b.stride(axis)});
        problem.rows = a.size(1);
        problem.columns = r.size(0);
        problem.rank = std::min(problem.rows, problem.columns);
        problem.q_step = matrix_step(q);
        problem.r_step = matrix_step(r);
        problem.leaf_rows = arguments.integer();
        problem.a = {{a.data(), a.dtype(), a.stride(1), a.stride(0)},
                     {b.data(), b.dtype(), b.stride(1), b.stride(0)},
                     a.size(0)};
        problem.q = tsqr::dense_matrix(q, r.dtype(), problem.rows, problem.rank);
        problem.r = tsqr::dense_matrix(r, r.dtype(), problem.rank, problem.columns);

        const int64_t line_bytes = problem.batch.count() * problem.rank * item_bytes(r.dtype());
        if (q.data()) advise_huge_pages(q.data(), line_bytes * problem.rows);
        advise_huge_pages(r.data(), line_bytes * problem.columns);
        (r.dtype() == Dtype::Float64 ? tsqr::factor<double> : tsqr::factor<float>)(problem, threads);
    });
}
