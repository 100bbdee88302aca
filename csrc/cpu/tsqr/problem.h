// A call's arguments, as the two methods take them.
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
    View q_of(int64_t entry) const { return q.from(entry * rows, 0); }
    View r_of(int64_t entry) const { return r.from(entry * rank, 0); }
};

// Small matrices: one in each vector lane.
bool suits_lanes(const Problem& problem);
template <class T>
void factor_in_lanes(const Problem& problem, int threads);

// All others: a binary tree over leaves of rows.
template <class T>
void factor_by_trees(const Problem& problem, int threads);

}  // namespace ascend_ops::tsqr
