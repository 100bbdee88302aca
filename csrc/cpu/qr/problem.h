// A call's arguments, as the three methods take them.
#pragma once

#include "batch.h"
#include "packing.h"

namespace ascend_ops::tsqr {

struct Problem {
    Batch<1> batch;
    View a, q, r;  // of the first matrix; q.data is null when only R is wanted
    int64_t rows, columns;
    int64_t rank;  // the lesser of the two
    int64_t leaf_rows;

    bool wants_q() const { return q.data != nullptr; }
    View a_of(int64_t entry) const { return a.advanced(BatchCursor<1>(batch, entry).offset()); }
    View q_of(int64_t entry) const { return q.from(entry * rows, 0); }
    View r_of(int64_t entry) const { return r.from(entry * rank, 0); }
};

// Far more columns than rows: a square factorisation and a product.
bool is_wide(const Problem& problem);
template <class T>
void factor_wide(const Problem& problem, int threads);

// Small matrices: one in each vector lane.
template <class T>
bool suits_lanes(const Problem& problem);
template <class T>
void factor_in_lanes(const Problem& problem, int threads);

// All others: a binary tree over leaves of rows.
template <class T>
void factor_by_trees(const Problem& problem, int threads);

template <class T>
void factor(const Problem& problem, int threads) {
    if (is_wide(problem)) return factor_wide<T>(problem, threads);
    if (suits_lanes<T>(problem)) return factor_in_lanes<T>(problem, threads);
    factor_by_trees<T>(problem, threads);
}

}  // namespace ascend_ops::tsqr
