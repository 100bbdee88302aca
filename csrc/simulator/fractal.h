// The cube's operands lie in fractals: 16 rows of one block each.
#pragma once

#include "core.h"
#include "types.h"

namespace simulator {

constexpr int64_t kFractal = 512;  // bytes
constexpr int64_t kTile = 16;      // rows of a fractal, and the side of a tile of C
constexpr int64_t kTileRow = 64;   // bytes
constexpr int64_t kTileBytes = 1024;

constexpr int64_t fractal_columns(Type type) { return 8 * kBlock / bit_width(type); }

}  // namespace simulator
