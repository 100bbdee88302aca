// Mirrors torch_ascend_ops/tiling/{boxes,broadcast}.py. Sizes, steps and offsets count elements.
#pragma once

#include <stdint.h>

namespace ascend_ops {

constexpr uint32_t kMostLoops = 16;
constexpr uint32_t kMostTerms = 14;
constexpr uint32_t kTileMultiple = 256;  // buffers hold whole vectors, and whole groups of the interleave

enum ElementType : uint32_t {
    kFloat32,
    kFloat16,
    kBFloat16,
    kInt8,
    kUInt8,
    kInt16,
    kInt32,
    kInt64,
    kComplex32,
    kComplex64
};

// A tile is a box of the output; nested loops, innermost first, visit all tiles.
struct TileLoops {
    int64_t tiles;
    uint32_t depth;
    uint32_t ragged;  // the loop whose last tile may be smaller
    uint32_t counts[kMostLoops];
};

// The position of one tensor's part of each tile.
struct Footprint {
    int64_t steps[kMostLoops];
    uint32_t span;  // the distance from the first element to the last
    uint32_t ragged_span;
};

// Element j of a tile lies at the sum of factors[i] * floor(j / divisors[i]).
struct OffsetRule {
    uint32_t terms;
    int32_t divisors[kMostTerms];
    int32_t factors[kMostTerms];
};

enum Expansion : uint32_t {
    kStreamed,  // the footprint is the tile
    kFilled,    // the footprint is one element
    kGathered,  // an offset table spreads the footprint over the tile
    kAbsent,    // the operator has no second operand
};

// A footprint with wide gaps is copied in pieces along one axis. Its spans are then those of one piece.
struct Pieces {
    int64_t pitch;
    uint32_t ub_pitch;
    uint32_t whole;  // the number of pieces in a tile
    uint32_t ragged;
};

struct BroadcastOperand {
    Footprint footprint;
    Pieces pieces;
    OffsetRule rule;
    uint32_t expansion;
    uint32_t type;
    uint32_t size;  // the bytes of one element
    uint32_t bypasses_l2;
};

struct BroadcastTiling {
    TileLoops loops;
    BroadcastOperand first;
    BroadcastOperand second;
    Footprint out;
    uint32_t result_bytes;
    uint32_t capacity;  // the size of a tile's buffer
    uint32_t scratch_bytes;
    uint64_t first_value;  // the bits of an operand whose address is null
    uint64_t second_value;
};

}  // namespace ascend_ops
