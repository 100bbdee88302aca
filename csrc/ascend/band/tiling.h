// Mirrors ops/band/tiling. Sizes and strides count elements.
#pragma once

#include "common/broadcast_tiling.h"

namespace ascend_ops {

struct BandShape {
    int64_t n;
    int64_t diagonals;  // k + 1, at most n
    int64_t diagonal_stride;
    int64_t column_stride;
    uint32_t upper;
    uint32_t type;
};

// The layout of a tile of the band in UB.
enum BandLayout : uint32_t {
    kByDiagonals,  // a diagonal every `pitch` elements
    kByColumns,    // a column every `pitch` elements, a whole number of blocks
    kAsStored,     // a column every `pitch` elements, as in device memory
};

// The tiling for long vectors. Loop 0 counts tiles of rows, and the footprints of a and x locate batch
// entries.
struct SegmentsTiling {
    TileLoops loops;
    BandShape band;
    Footprint a;
    Footprint x;
    BroadcastOperand y;
    Footprint out;
    uint32_t length;  // the length of one of a tile's sixteen segments
    uint32_t group;   // diagonals in UB at once
    uint32_t halo;    // columns that a group reaches past the tile
    uint32_t layout;
    uint32_t pitch;
    uint32_t band_elements;  // the size of a group's buffer
    uint32_t bundle;         // diagonals transposed at once
    uint32_t steps_per_sum;
    float alpha;
    float beta;
};

// The tiling for many short vectors. A tile is at most `lanes` whole batch entries.
struct EntriesTiling {
    TileLoops loops;
    BandShape band;
    BroadcastOperand a;
    BroadcastOperand x;
    BroadcastOperand y;
    Footprint out;
    OffsetRule diagonal_to_lanes;
    OffsetRule lanes_to_rows;
    uint32_t lanes;
    uint32_t
        shared_group;  // if not 0, `a` is absent, and a band that 8 lanes share comes in groups this large
    float alpha;
    float beta;
};

struct SimtOperand {
    Footprint footprint;  // locates a tile's first batch entry
    int64_t entry_stride;
    int64_t row_stride;
};

// A tile is `rows` rows, counted by loop 0, of `entries` batch entries, counted by loop 1.
struct SimtTiling {
    TileLoops loops;
    BandShape band;
    SimtOperand a;
    SimtOperand x;
    SimtOperand y;
    SimtOperand out;
    int64_t all_entries;
    uint32_t entries;
    uint32_t rows;
    uint32_t threads;
    uint32_t staged_elements;  // elements of x in UB; 0 reads x from device memory
    uint32_t ub_bytes;         // the size of the buffers of x
    float alpha;
    float beta;
};

// A transpose between a tensor's contiguous vectors and the workspace [group][element][pitch], which has one
// vector in each lane.
struct TurnTiling {
    int64_t groups;
    int64_t lanes;
    int64_t length;
    int64_t group_stride;
    int64_t lane_stride;
    int64_t pitch;
    uint32_t tile_length;  // an odd number of blocks, so that a transpose uses no bank twice
    uint32_t tile_lanes;   // a multiple of 32
    uint32_t part_length;  // of a tile, for each store; all of it on the way back
    uint32_t back;
    uint32_t bypasses_l2;  // for the tensor, not the workspace
};

struct BothTurnsTiling {
    TurnTiling band;
    TurnTiling sides;
};

// The workspace holds the bands [k + 1][n][band_pitch] as they were stored, with room for [n][band_pitch]
// pivots after them, and right-hand sides [group][n][side_pitch].
struct SolveTiling {
    int64_t n;
    int64_t lanes;
    int64_t groups;
    int64_t band_pitch;
    int64_t side_pitch;
    uint32_t k;
    uint32_t upper;
    uint32_t shared;  // a group's lanes have one matrix; otherwise each lane has its own, for all groups
    uint32_t tile_lanes;
    uint32_t tile_rows;
};

// For one launch, in which a core substitutes in the lanes that it has factored.
struct BothStepsTiling {
    SolveTiling factor;
    SolveTiling substitute;
};

// Each of `systems` systems is cut into 2^levels pieces. System s of the call has matrix
// s / matrix_run % matrices. pieces.h describes the workspace.
struct PiecesTiling {
    int64_t n;
    int64_t first_system;
    int64_t systems;
    int64_t matrix_run;
    int64_t matrices;
    int64_t pitch;  // of the workspace's rows
    uint32_t k;
    uint32_t upper;
    uint32_t levels;
    uint32_t piece_rows;
    uint32_t tile_lanes;
    uint32_t first_step;  // the steps that a launch of band_merge takes
    uint32_t steps;
};

}  // namespace ascend_ops
