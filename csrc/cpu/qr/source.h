// The matrix that is factored: one tensor, or for least squares two side by side.
#pragma once

#include <algorithm>

#include "packing.h"

namespace ascend_ops::tsqr {

struct Source {
    View left, right = {};
    int64_t left_columns = INT64_MAX;

    Source from_row(int64_t row) const { return {left.from(row, 0), right.from(row, 0), left_columns}; }

    // Copies columns [first, end), as `pack` does.
    template <class T>
    void pack_columns(int64_t rows, int64_t first, int64_t end, T* packed, int64_t stride) const {
        const int64_t split = std::clamp(left_columns, first, end);
        if (first < split) pack(left.from(0, first), rows, split - first, packed, stride);
        if (split == end) return;
        pack(right.from(0, split - left_columns), rows, end - split, packed + (split - first) * stride,
             stride);
    }
};

}  // namespace ascend_ops::tsqr
