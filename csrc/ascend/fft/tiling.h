// Strides count floats. In ops/fft/tiling, steps.py describes the steps and methods.py their order.
#pragma once

#include <cstdint>

#include "common/cube_tiling.h"

namespace ascend_ops {

// A two-level batch of matrices.
struct MatrixStrides {
    int64_t row;
    int64_t column;
    int64_t outer;
    int64_t inner;
};

// target[vector, output] = sum over input of source[vector, input] * table[output, input].
struct ProductTiling {
    CubeTiles tiles;
    MatrixStrides source;
    MatrixStrides table;
    MatrixStrides target;
    int64_t outer;
    int64_t inner;
    int64_t vectors;
    uint32_t inputs;
    uint32_t outputs;
    uint32_t pack;              // inner matrices in one tile
    uint32_t table_first;       // the table is the cube's A, because the target's vectors are adjacent
    uint32_t skips_column_one;  // applies to the source: see Panel
};

enum NumberFormat : uint32_t { kReal, kPlanar, kInterleaved };

// Groups of rows of real or complex numbers.
struct RowLayout {
    int64_t group;
    int64_t row;
    int64_t plane;  // the distance from a real part to its imaginary part, in the planar format
    uint32_t columns;
    uint32_t format;
};

// target = source * table * window, element by element; zero past the source's columns.
struct MultiplyTiling {
    RowLayout source;
    RowLayout table;
    RowLayout target;
    int64_t groups;
    int64_t rows;
    uint32_t tile_rows;
    uint32_t tile_columns;
    uint32_t conjugates;  // the table is conjugated
    uint32_t windowed;
    int32_t last_real_bin;  // n / 2 for an even n, else 0; negative if no bin is real
};

// A move between the last stage's rows, [k1][k2][direct or mirrored][q], and bins in their natural order.
struct ReorderTiling {
    int64_t signals;
    int64_t signals_in_group;
    int64_t bins_group;
    int64_t bins_signal;
    int64_t stage_signal;
    int64_t stage_k1;
    int64_t stage_k2;
    uint32_t first_radix;
    uint32_t middle_radix;
    uint32_t last_half;     // values of q: the last radix, or for a half spectrum half of it
    uint32_t bins;          // the bins that a signal has in memory
    int32_t last_real_bin;  // n / 2 for an even n, else 0; negative if no bin is real
    uint32_t chunk;         // values of q in one tile
    uint32_t pack;          // signals in one tile
    uint32_t stage_pitch;   // the pitch of a row in UB
    uint32_t stage_floats;  // the size of one signal's part of a tile
    uint32_t bins_pitch;
    uint32_t bins_floats;
};

// The target is contiguous. Sizes count numbers, of `parts` floats each.
struct TransposeTiling {
    int64_t matrices;
    int64_t rows;
    int64_t columns;
    int64_t matrix_stride;
    int64_t row_stride;
    uint32_t parts;
    uint32_t tile_rows;
    uint32_t tile_columns;
    uint32_t pack;         // matrices in one tile
    uint32_t pitch;        // the pitch of a source row in UB
    uint32_t tile_floats;  // the size of one matrix's part of a tile, or of the whole tile if `adjacent`
    uint32_t adjacent;     // a tile's matrices are whole and have no gaps, in device memory and in UB
};

}  // namespace ascend_ops
