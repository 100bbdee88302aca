// A DFT stage: vectors times a table, on the cube.
#pragma once

#include "common/cube.h"
#include "fft/tiling.h"

namespace ascend_ops::rfft {

__aicore__ inline Matrix MatrixOf(GM_ADDR data, const MatrixStrides& strides, int64_t outer, int64_t inner) {
    return {reinterpret_cast<__gm__ float*>(data) + outer * strides.outer + inner * strides.inner,
            strides.row, strides.column};
}

// Tiles that share a slab of the table follow each other, so that the slab stays in L1.
__aicore__ inline void MultiplyByTable(GM_ADDR source, GM_ADDR table, GM_ADDR target,
                                       const ProductTiling& tiling) {
    AscendC::TPipe pipe;
    CubeProduct cube(pipe, tiling.tiles);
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
        const Panel data = {MatrixOf(source, tiling.source, outer, inner).At(vector, 0),
                            static_cast<uint32_t>(Smaller(tile, tiling.vectors - vector)),
                            tiling.inputs,
                            static_cast<uint32_t>(Smaller<int64_t>(tiling.pack, tiling.inner - inner)),
                            tiling.source.inner,
                            tiling.skips_column_one != 0};
        const Panel weights = {MatrixOf(table, tiling.table, outer, inner).At(output, 0),
                               Smaller(slab, tiling.outputs - output), tiling.inputs};
        const Matrix result = MatrixOf(target, tiling.target, outer, inner).At(vector, output);
        if (tiling.table_first) {
            cube.MultiplyTile(result.Transposed(), tiling.target.inner, weights, data);
        } else {
            cube.MultiplyTile(result, 0, data, weights);
        }
    }
    cube.Finish();
}

}  // namespace ascend_ops::rfft
