// Transposes vectors into the lanes and back. There, one instruction of a solve handles one row of many
// systems.
#pragma once

#include "band/tiling.h"
#include "common/rows.h"
#include "common/shuffle.h"

namespace ascend_ops {

class LaneTranspose {
public:
    __aicore__ inline LaneTranspose(AscendC::TPipe& pipe, const TurnTiling& tiling, GM_ADDR source,
                                    GM_ADDR target)
        : tiling_(tiling), source_(Global<float>(source)), target_(Global<float>(target)) {
        if (tiling.bypasses_l2)
            (tiling.back ? target_ : source_).SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
        pipe.InitBuffer(inputs_, kQueueBuffers, tiling.tile_lanes * tiling.tile_length * sizeof(float));
        // One buffer is enough, since loads take longest, and it leaves room for longer pieces.
        pipe.InitBuffer(outputs_, 1, tiling.tile_lanes * tiling.part_length * sizeof(float));
    }

    __aicore__ inline void Run() {
        const int64_t along = DivideUp<int64_t>(tiling_.length, tiling_.tile_length);
        const int64_t across = DivideUp<int64_t>(tiling_.lanes, tiling_.tile_lanes);
        const Range share = ShareOfCore(tiling_.groups * across * along);
        for (int64_t task = share.begin; task < share.end; ++task)
            TransposeTile(task / along / across, task / along % across * tiling_.tile_lanes,
                          task % along * tiling_.tile_length);
    }

private:
    __aicore__ inline void TransposeTile(int64_t group, int64_t lane, int64_t first) {
        const uint32_t lanes = Smaller<int64_t>(tiling_.tile_lanes, tiling_.lanes - lane);
        const uint32_t count = Smaller<int64_t>(tiling_.tile_length, tiling_.length - first);
        const Rows vectors = {lanes, count, tiling_.lane_stride, tiling_.tile_length};
        const Rows transposed = {count, lanes, tiling_.pitch, tiling_.tile_lanes};
        const int64_t in_tensor = group * tiling_.group_stride + lane * tiling_.lane_stride + first;
        const int64_t in_workspace = (group * tiling_.length + first) * tiling_.pitch + lane;
        const bool back = tiling_.back;

        Floats input = inputs_.AllocTensor<float>();
        LoadRows(input, source_[back ? in_workspace : in_tensor], back ? transposed : vectors);
        inputs_.EnQue(input);
        input = inputs_.DeQue<float>();
        for (uint32_t done = 0; done < count; done += tiling_.part_length) {
            const uint32_t part = Smaller(tiling_.part_length, count - done);
            Floats output = outputs_.AllocTensor<float>();
            Transpose(output, input[done], DivideUp(lanes, kTransposedBlocks),
                      DivideUp(part, kFloatsPerBlock));
            outputs_.EnQue(output);
            output = outputs_.DeQue<float>();
            const Rows stored = {part, lanes, tiling_.pitch, tiling_.tile_lanes};
            StoreRows(target_[back ? in_tensor : in_workspace + done * tiling_.pitch], output,
                      back ? vectors : stored);
            outputs_.FreeTensor(output);
        }
        inputs_.FreeTensor(input);
    }

    // A square has 16 lanes of 8 elements. The instruction repeats along the tile's longer side.
    __aicore__ inline void Transpose(const Floats& output, const Floats& input, uint32_t across,
                                     uint32_t along) const {
        const uint32_t pitch = tiling_.tile_length, width = tiling_.tile_lanes;
        const bool repeats_along = along >= across;
        const uint32_t vector_blocks = repeats_along ? 1 : 2 * pitch, lane_blocks = repeats_along ? width : 2;
        for (uint32_t i = 0; i < Smaller(across, along); ++i) {
            const uint32_t in_vectors = i * (repeats_along ? kTransposedBlocks * pitch : kFloatsPerBlock);
            const uint32_t in_lanes = i * (repeats_along ? kTransposedBlocks : kFloatsPerBlock * width);
            if (tiling_.back) {
                TransposeBlocks(InPairs(output[in_vectors], pitch, kFloatsPerBlock * pitch, vector_blocks),
                                InHalves(input[in_lanes], width, lane_blocks), Larger(across, along));
            } else {
                TransposeBlocks(InPairs(output[in_lanes], width, kFloatsPerBlock, lane_blocks),
                                EvenlySpaced(input[in_vectors], pitch, vector_blocks), Larger(across, along));
            }
        }
    }

    const TurnTiling& tiling_;
    GlobalFloats source_, target_;
    InQueue inputs_;
    OutQueue outputs_;
};

}  // namespace ascend_ops
