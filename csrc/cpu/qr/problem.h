// A call's arguments, as the three methods take them.
#pragma once

#include "batch.h"
#include "source.h"

namespace ascend_ops::tsqr {

// Returns the first matrix of a factor. A single row or column counts as row-major.
inline View dense_matrix(TensorView tensor, Dtype dtype, int64_t rows, int64_t columns) {
    return tensor.stride(0) > 1 ? View{tensor.data(), dtype, 1, rows}
                                : View{tensor.data(), dtype, columns, 1};
}

struct Problem {
    Batch<2> batch;  // has strides for the source's two parts
    Source a;
    View q, r;  // the first matrix's factors; q.data is null when only R is needed
    int64_t rows, columns;
    int64_t rank;  // the smaller of rows and columns
    int64_t leaf_rows;
    int64_t q_step, r_step;  // the elements from one factor to the next

    bool wants_q() const { return q.data != nullptr; }
    Source a_of(int64_t entry) const {
        const BatchCursor<2> at(batch, entry);
        return {a.left.advanced(at.offset(0)), a.right.advanced(at.offset(1)), a.left_columns};
    }
    View q_of(int64_t entry) const { return q.advanced(entry * q_step); }
    View r_of(int64_t entry) const { return r.advanced(entry * r_step); }
};

// A matrix with far more columns than rows takes a square factorisation and a product. The source must be one
// tensor.
bool is_wide(const Problem& problem);
template <class T>
void factor_wide(const Problem& problem, int threads);

// Small matrices are factored one in each vector lane.
template <class T>
bool suits_lanes(const Problem& problem);
template <class T>
void factor_in_lanes(const Problem& problem, int threads);

// All other matrices take a binary tree over leaves of rows.
template <class T>
void factor_by_trees(const Problem& problem, int threads);

template <class T>
void factor(const Problem& problem, int threads) {
    if (is_wide(problem)) return factor_wide<T>(problem, threads);
    if (suits_lanes<T>(problem)) return factor_in_lanes<T>(problem, threads);
    factor_by_trees<T>(problem, threads);
}

}  // namespace ascend_ops::tsqr
