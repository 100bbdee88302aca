// Transposes matrices of real or complex numbers, so that signals along an outer axis become rows, and back.
#pragma once

#include "common/rows.h"
#include "common/shuffle.h"
#include "fft/tiling.h"

namespace ascend_ops::rfft {

// A tile's rows that follow each other in memory move as one piece, so they need no padding in UB.
class Transposer {
public:
    __aicore__ inline Transposer(AscendC::TPipe& pipe, GM_ADDR source, GM_ADDR offsets, GM_ADDR target,
                                 const TransposeTiling& tiling)
        : tiling_(tiling), source_(Global<float>(source)), target_(Global<float>(target)) {
        const uint32_t apart = tiling.adjacent ? 1 : tiling.pack;
        pipe.InitBuffer(inputs_, kQueueBuffers, apart * tiling.tile_floats * sizeof(float));
        pipe.InitBuffer(outputs_, kQueueBuffers, apart * tiling.tile_floats * sizeof(float));
        pipe.InitBuffer(offset_queue_, 1, tiling.tile_floats * sizeof(uint32_t));
        offsets_ = offset_queue_.AllocTensor<uint32_t>();
        CopyIn(offsets_, Global<uint32_t>(offsets),
               tiling.pack / apart * tiling.tile_rows * tiling.tile_columns * tiling.parts);
        offset_queue_.EnQue(offsets_);
        offsets_ = offset_queue_.DeQue<uint32_t>();
    }

    __aicore__ inline void Run() {
        const int64_t across = DivideUp<int64_t>(tiling_.columns, tiling_.tile_columns);
        const int64_t down = DivideUp<int64_t>(tiling_.rows, tiling_.tile_rows);
        const Range share = ShareOfCore(DivideUp<int64_t>(tiling_.matrices, tiling_.pack) * down * across);
        for (int64_t task = share.begin; task < share.end; ++task) {
            Process(task / across / down * tiling_.pack, task / across % down * tiling_.tile_rows,
                    task % across * tiling_.tile_columns);
        }
        offset_queue_.FreeTensor(offsets_);
    }

private:
    __aicore__ inline void Process(int64_t matrix, int64_t row, int64_t column) {
        uint32_t members = Smaller<int64_t>(tiling_.pack, tiling_.matrices - matrix);
        const uint32_t rows = Smaller<int64_t>(tiling_.tile_rows, tiling_.rows - row);
        const uint32_t columns = Smaller<int64_t>(tiling_.tile_columns, tiling_.columns - column);
        const uint32_t parts = tiling_.parts;
        Rows from = {rows, columns * parts, tiling_.row_stride, tiling_.pitch};
        Rows to = {columns, rows * parts, tiling_.rows * parts, tiling_.tile_rows * parts};
        if (tiling_.adjacent) from.count *= members, to.count *= members, members = 1;

        Floats input = inputs_.AllocTensor<float>();
        for (uint32_t member = 0; member < members; ++member) {
            const int64_t start = (matrix + member) * tiling_.matrix_stride + row * from.global_pitch;
            LoadRows(input[member * tiling_.tile_floats], source_[start + column * parts], Joined(from));
        }
        inputs_.EnQue(input);
        input = inputs_.DeQue<float>();
        Floats output = outputs_.AllocTensor<float>();
        for (uint32_t start = 0; start < members * tiling_.tile_floats; start += tiling_.tile_floats) {
            GatherLanes(output[start], input[start], offsets_, 0, to.count * to.local_pitch);
        }
        inputs_.FreeTensor(input);
        outputs_.EnQue(output);
        output = outputs_.DeQue<float>();
        for (uint32_t member = 0; member < members; ++member) {
            const int64_t start = ((matrix + member) * tiling_.columns + column) * to.global_pitch;
            StoreRows(target_[start + row * parts], output[member * tiling_.tile_floats], Joined(to));
        }
        outputs_.FreeTensor(output);
    }

    __aicore__ static inline Rows Joined(const Rows& rows) {
        if (rows.length != rows.global_pitch || rows.length != rows.local_pitch) return rows;
        return {1, rows.count * rows.length, 0, RoundUp(rows.count * rows.length, kFloatsPerBlock)};
    }

    const TransposeTiling tiling_;
    GlobalFloats source_;
    GlobalFloats target_;
    InQueue inputs_;
    InQueue offset_queue_;
    OutQueue outputs_;
    AscendC::LocalTensor<uint32_t> offsets_;
};

}  // namespace ascend_ops::rfft
