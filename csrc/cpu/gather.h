// Brings strided or differently typed data into dense scratch, where kernels can load it as vectors.
#pragma once

#include <cstdint>

#include "abi.h"

namespace ascend_ops {

// to[i] = from[i * stride], converted as by Tensor.to.
using Converter = void (*)(const void* from, int64_t stride, int64_t count, void* to);

// Returns null for a conversion from a float to an integer, which no type promotion needs.
Converter converter(Dtype from, Dtype to);

struct Tile {
    int64_t rows, columns, row_stride, column_stride;
};

// Copies a tile into rows that are `pitch` elements apart. May write up to a vector past the end of a row,
// but not over a row that it has copied.
void gather_tile(int64_t item_bytes, const void* from, const Tile& tile, void* to, int64_t pitch);

constexpr int64_t kShortestRunBytes = 16;

// to[i * run + j] = from[offsets[i] + j]. A run of several items has at least kShortestRunBytes.
void gather_offsets(int64_t item_bytes, int64_t run, const void* from, const int64_t* offsets, int64_t count,
                    void* to);

}  // namespace ascend_ops
