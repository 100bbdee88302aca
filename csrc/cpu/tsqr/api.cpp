#include "api.h"

#include <algorithm>

#include "buffer.h"
#include "problem.h"

namespace ascend_ops {
namespace {

tsqr::Problem describe(const TsqrCall& call) {
    const int64_t* sizes = reinterpret_cast<const int64_t*>(&call + 1);
    const int64_t* strides = sizes + call.dims;
    const int64_t batch_dims = call.dims - 2;
    const int64_t rows = sizes[batch_dims], columns = sizes[batch_dims + 1], rank = std::min(rows, columns);
    return {Batch<1>(batch_dims, sizes, {strides}),
            {const_cast<void*>(call.a), call.dtype, strides[batch_dims], strides[batch_dims + 1]},
            {call.q, call.dtype, rank, 1},
            {call.r, call.dtype, columns, 1},
            rows,
            columns,
            rank,
            call.leaf_rows};
}

template <class T>
void factor(const tsqr::Problem& problem, int threads) {
    (tsqr::suits_lanes(problem) ? tsqr::factor_in_lanes<T> : tsqr::factor_by_trees<T>)(problem, threads);
}

}  // namespace

Status cpu_tsqr(const TsqrCall* call) {
    return guarded([&] {
        const tsqr::Problem problem = describe(*call);
        const int64_t line_bytes = problem.batch.count() * problem.rank * tsqr::item_bytes(call->dtype);
        if (call->q) advise_huge_pages(call->q, line_bytes * problem.rows);
        advise_huge_pages(call->r, line_bytes * problem.columns);
        (call->dtype == Dtype::Float64 ? factor<double> : factor<float>)(problem, call->threads);
    });
}

}  // namespace ascend_ops
