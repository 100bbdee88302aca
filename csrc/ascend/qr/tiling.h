// Launch parameters of tsqr; ops/qr/tiling computes them.
#pragma once

#include <cstdint>

#include "common/cube_tiling.h"

namespace ascend_ops {

// One level of the tree: contiguous row-major matrices, each cut into `nodes` blocks of rows.
struct TsqrLevel {
    int64_t matrices;
    int64_t rows;   // rows of one matrix
    int64_t nodes;  // nodes in one matrix; their heights differ by at most one row
    uint32_t columns;
    uint32_t children;  // triangles interleaved in a node: row i of child c is row i * children + c. 0: dense
    uint32_t siblings;  // `children` of the next level; 1 at the root
};

struct TsqrFactorTiling {
    TsqrLevel level;
    int64_t parked_floats;  // workspace for the tiles of one node
    uint32_t lanes;         // matrices factored side by side: 1, 8 or 64
    uint32_t height;        // floats in a column: rows times lanes, in whole repeats
    uint32_t tile_columns;  // columns in UB at once
    uint32_t step;          // the tile that this launch of a sweep factors
    uint32_t want_q;
    uint32_t q_on_cube;  // every node's reflectors stay parked, and qr/compact.h makes Q from them
};

struct TsqrRebuildTiling {
    TsqrLevel level;
    uint32_t band_rows;  // rows of a node in one work item
    CubeTiles tiles;
};

// The tiling of the launches of qr/compact.h.
struct TsqrCompactTiling {
    TsqrLevel level;
    int64_t parked_floats;   // workspace for one node
    uint32_t height;         // floats in a parked column, before its trailer
    uint32_t slice_columns;  // columns of Y in one work item: 8 or 64
    uint32_t band_rows;      // rows of a product in one work item
    CubeTiles tiles;
};

struct JoinTiling {
    int64_t rows;  // rows of all matrices
    uint32_t left_columns;
    uint32_t right_columns;
    uint32_t tile_rows;
};

// Contiguous R factors of [a | b]: `damped` with any ridge rows, and `plain` without.
struct SubstitutionTiling {
    int64_t entries;
    uint32_t unknowns;
    uint32_t sides;
    uint32_t damped_rows;
    uint32_t plain_rows;
    uint32_t first_misfit;  // the rows of `plain` before it are satisfied exactly
    uint32_t tile_entries;  // 1 unless a tile has all right-hand sides
    uint32_t tile_sides;
    uint32_t window_rows;
    uint32_t transposed;  // solve with the transpose of R
    float limit;          // the inverse square of the singular value at which columns are dependent
    float nan;
};

}  // namespace ascend_ops
