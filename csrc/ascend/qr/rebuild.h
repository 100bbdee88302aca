// One step down the tree on the cube: a node's final Q is its own Q times its rows of the parent's final Q.
#pragma once

#include "common/cube.h"
#include "qr/level.h"

namespace ascend_ops::tsqr {

__aicore__ inline Matrix RowMajorMatrix(GM_ADDR address, int64_t row_stride) {
    return {reinterpret_cast<__gm__ float*>(address), row_stride, 1};
}

__aicore__ inline void Rebuild(AscendC::TPipe& pipe, const TsqrRebuildTiling& tiling, GM_ADDR own_q,
                               GM_ADDR parent_q, GM_ADDR final_q) {
    const TsqrLevel& level = tiling.level;
    const uint32_t columns = level.columns;
    const Range share = ShareOfBands(level, tiling.band_rows);
    CubeProduct cube(pipe, tiling.tiles);
    for (int64_t item = share.begin; item < share.end; ++item) {
        const Band band = BandAt(level, tiling.band_rows, item);
        if (band.rows == 0) continue;
        Matrix slice = RowMajorMatrix(parent_q, columns).At(RowInParent(level, band.node, columns), 0);
        slice.row_stride *= level.siblings;
        cube.Multiply(RowMajorMatrix(final_q, columns).At(band.first, 0),
                      RowMajorMatrix(own_q, columns).At(band.first, 0), slice, band.rows, columns, columns);
    }
    cube.Finish();
}

}  // namespace ascend_ops::tsqr
