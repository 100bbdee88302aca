// Launch parameters of svd and eigh; ops/svd/tiling computes them.
#pragma once

#include <cstdint>

#include "common/cube_tiling.h"

namespace ascend_ops {

// Matrices in UB, one in each lane. A row holds `lanes` floats of every column: first those of the even
// columns, then those of the odd ones.
struct SvdLaneLayout {
    uint32_t rows;
    uint32_t columns;
    uint32_t lanes;
    uint32_t odd_start;
    uint32_t pitch;
    uint32_t scratch_floats;
    uint32_t singular;  // 1 for svd, 0 for eigh
};

struct SvdLanesTiling {
    SvdLaneLayout layout;
    int64_t entries;
    uint32_t wide;  // the columns are the input's rows, so the image becomes Vh and the basis U
    uint32_t want_vectors;
    uint32_t most_sweeps;
    float settled;      // a sweep is the last if no squared relative coupling is larger
    float floor_share;  // of the squared Frobenius norm
};

// Contiguous square matrices, read in tiles.
struct SvdTilesTiling {
    int64_t entries;
    uint32_t size;
    uint32_t padded_size;  // rows of an entry's state
    uint32_t triangle;     // 0: all elements are read. 1: the lower triangle. 2: the upper
    float floor_share;
};

// Strides in floats. An entry has one or more groups, each with a matrix.
struct SvdOperand {
    int64_t entry_stride;
    int64_t group_stride;
    uint32_t row_stride;
    uint32_t column_stride;
};

// C = A B for each group. A work item is `band_rows` by `band_columns` of C.
struct SvdProductTiling {
    SvdOperand a;
    SvdOperand b;
    SvdOperand c;
    int64_t entries;
    int64_t rows;
    int64_t columns;
    uint32_t depth;
    uint32_t groups;
    uint32_t band_rows;
    uint32_t band_columns;
    int32_t sweep;   // entries that do not need this sweep are skipped; -1 skips none
    uint32_t moves;  // the two bands of rows are blocks, which go to their places for the next round
    CubeTiles tiles;
};

struct SvdPairsTiling {
    int64_t entries;
    uint32_t pairs;  // of blocks, in an entry
    uint32_t block;  // vectors in a block: at most 32
    uint32_t singular;
    float settled;
    uint32_t sweep;
    uint32_t whole;  // also rotate the pairs of vectors within each block
};

// The rows of the final state, in bands.
struct SvdValuesTiling {
    int64_t entries;
    uint32_t size;
    uint32_t padded_size;
    uint32_t band_rows;
    uint32_t singular;
    uint32_t most_sweeps;
    uint32_t want_vectors;
};

struct SvdOrientTiling {
    int64_t rows;  // of all entries
    int64_t length;
    uint32_t piece;           // floats of a row in UB at once
    uint32_t partner_length;  // 0 if no other rows change sign with these
    uint32_t corrects;        // take a Newton-Schulz step first
};

}  // namespace ascend_ops
