// Batched products on the cube, with long sums cut into blocks.
#pragma once

#include "common/cube.h"
#include "qr/columns.h"

namespace ascend_ops::tsqr {

// The cube sums term by term. Over more terms, the errors of a constant column would exceed the bounds.
constexpr uint32_t kSummedTerms = 256;

__aicore__ inline Matrix RowMajorAt(GM_ADDR address, int64_t offset, int64_t pitch) {
    return {reinterpret_cast<__gm__ float*>(address) + offset, pitch, 1};
}

// Makes later products add to their targets. One core adds in order, so the sum is the same in every run.
__aicore__ inline void AddToTargets() {
    AscendC::PipeBarrier<PIPE_FIX>();
    AscendC::SetAtomicAdd<float>();
}

// Computes one tile of C. Call SetAtomicNone afterwards.
__aicore__ inline void SumInBlocks(CubeProduct& cube, const Matrix& c, const Matrix& a, const Matrix& b,
                                   uint32_t rows, uint32_t columns, Range depth) {
    for (int64_t first = depth.begin; first < depth.end; first += kSummedTerms) {
        if (first > depth.begin) AddToTargets();
        cube.Multiply(c, a.At(0, first), b.At(first, 0), rows, columns,
                      Smaller<int64_t>(kSummedTerms, depth.end - first));
    }
}

__aicore__ inline Matrix MatrixOf(GM_ADDR address, const BatchStrides& strides, int64_t matrix) {
    return {reinterpret_cast<__gm__ float*>(address) + matrix * strides.matrix, strides.row, strides.column};
}

__aicore__ inline void MultiplyBatch(const BatchProductTiling& tiling, GM_ADDR first, GM_ADDR second,
                                     GM_ADDR c) {
    GM_ADDR a = tiling.swaps_operands ? second : first;
    GM_ADDR b = tiling.swaps_operands ? first : second;
    AscendC::TPipe pipe;
    CubeProduct cube(pipe, tiling.tiles);
    const int64_t down = DivideUp<int64_t>(tiling.rows, tiling.tiles.m);
    const int64_t tiles = down * DivideUp<int64_t>(tiling.columns, tiling.tiles.n);
    const Range share = ShareOfCore(tiling.matrices * tiling.parts * tiles);
    for (int64_t item = share.begin; item < share.end; ++item) {
        const int64_t part = item / tiles, matrix = part / tiling.parts;
        const int64_t row = item % down * tiling.tiles.m, column = item % tiles / down * tiling.tiles.n;
        if (tiling.adds_to_c) AddToTargets();
        SumInBlocks(cube, MatrixOf(c, tiling.c, part).At(row, column),
                    MatrixOf(a, tiling.a, matrix).At(row, 0), MatrixOf(b, tiling.b, matrix).At(0, column),
                    Smaller<int64_t>(tiling.tiles.m, tiling.rows - row),
                    Smaller<int64_t>(tiling.tiles.n, tiling.columns - column),
                    PartOf(tiling.depth, tiling.parts, part % tiling.parts));
        AscendC::SetAtomicNone();
    }
    cube.Finish();
}

}  // namespace ascend_ops::tsqr
