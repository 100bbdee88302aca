// A DFT stage: vectors times a table, on the cube.
#pragma once

#include "common/cube.h"
#include "fft/tiling.h"

namespace ascend_ops::rfft {

__aicore__ inline Matrix MatrixOf(GM_ADDR data, const MatrixStrides& strides, int64_t outer, int64_t inner) {
    return {reinterpret_cast<__gm__ float*>(data) + outer * strides.outer + inner * strides.inner,
            strides.row, strides.column};
}

// Multiplies the inputs from `first` on, as many as a panel holds. Tiles that share a slab of the table
// follow each other, so that the slab stays in L1.
__aicore__ inline void MultiplyBlock(CubeProduct& cube, GM_ADDR source, GM_ADDR table, GM_ADDR target,
                                     const ProductTiling& tiling, uint32_t first) {
    const uint32_t depth = Smaller(tiling.tiles.k, tiling.inputs - first);
    const bool skips_now = tiling.skips_column_one && first == 0;
    // The first 8 inputs stood for 2 columns.
    const uint32_t column = tiling.skips_column_one && first > 0 ? first - (kFractalDepth - 2) : first;
    const uint32_t slab = tiling.table_first ? tiling.tiles.m : tiling.tiles.n;
    const int64_t tile = tiling.table_first ? tiling.tiles.n : tiling.tiles.m;
    const int64_t tiles = DivideUp(tiling.vectors, tile);
    const int64_t packs = DivideUp<int64_t>(tiling.inner, tiling.pack);
    const Range share = ShareOfCore(DivideUp(tiling.outputs, slab) * tiling.outer * packs * tiles);
    for (int64_t task = share.begin; task < share.end; ++task) {
        const int64_t vector = task % tiles * tile;
        const int64_t inner = task / tiles % packs * tiling.pack;
        const int64_t outer = task / tiles / packs % tiling.outer;
        const uint32_t output = task / tiles / packs / tiling.outer * slab;
        const Panel data = {MatrixOf(source, tiling.source, outer, inner).At(vector, column),
                            static_cast<uint32_t>(Smaller(tile, tiling.vectors - vector)),
                            depth,
                            static_cast<uint32_t>(Smaller<int64_t>(tiling.pack, tiling.inner - inner)),
                            tiling.source.inner,
                            skips_now};
        const Panel weights = {MatrixOf(table, tiling.table, outer, inner).At(output, first),
                               Smaller(slab, tiling.outputs - output), depth};
        const Matrix result = MatrixOf(target, tiling.target, outer, inner).At(vector, output);
        if (tiling.table_first) {
            cube.MultiplyTile(result.Transposed(), tiling.target.inner, weights, data);
        } else {
            cube.MultiplyTile(result, 0, data, weights);
        }
    }
}

// One long sum would break the error bound, so each further block of inputs is summed apart and added to the
// target. A core adds only to what it has written itself, so the order of the additions is fixed.
__aicore__ inline void MultiplyByTable(GM_ADDR source, GM_ADDR table, GM_ADDR target,
                                       const ProductTiling& tiling) {
    AscendC::TPipe pipe;
    CubeProduct cube(pipe, tiling.tiles);
    for (uint32_t first = 0; first < tiling.inputs; first += tiling.tiles.k) {
        if (first > 0) {
            AscendC::PipeBarrier<PIPE_FIX>();
            AscendC::SetAtomicAdd<float>();
        }
        MultiplyBlock(cube, source, table, target, tiling, first);
    }
    if (tiling.inputs > tiling.tiles.k) AscendC::DisableDmaAtomic();
    cube.Finish();
}

}  // namespace ascend_ops::rfft
