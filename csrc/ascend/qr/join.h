// Writes two contiguous matrices side by side. Copies are enough, since they take rows at any pitch.
#pragma once

#include "common/rows.h"
#include "qr/tiling.h"

namespace ascend_ops::tsqr {

__aicore__ inline void Join(GM_ADDR left, GM_ADDR right, GM_ADDR joint, const JoinTiling& tiling) {
    const uint32_t width = tiling.left_columns + tiling.right_columns;
    AscendC::TPipe pipe;
    AscendC::TQueBind<AscendC::TPosition::VECIN, AscendC::TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, kQueueBuffers, tiling.tile_rows * RoundUp(width, kFloatsPerBlock) * sizeof(float));
    const Range share = ShareOfCore(tiling.rows);
    for (int64_t row = share.begin; row < share.end; row += tiling.tile_rows) {
        const uint32_t count = Smaller<int64_t>(tiling.tile_rows, share.end - row);
        for (uint32_t first = 0; first < width;) {
            const uint32_t columns = first == 0 ? tiling.left_columns : tiling.right_columns;
            const uint32_t pitch = RoundUp(columns, kFloatsPerBlock);
            Floats tile = queue.AllocTensor<float>();
            LoadRows(tile, Global<float>(first == 0 ? left : right)[row * columns],
                     {count, columns, columns, pitch});
            queue.EnQue(tile);
            tile = queue.DeQue<float>();
            StoreRows(Global<float>(joint)[row * width + first], tile, {count, columns, width, pitch});
            queue.FreeTensor(tile);
            first += columns;
        }
    }
}

}  // namespace ascend_ops::tsqr
