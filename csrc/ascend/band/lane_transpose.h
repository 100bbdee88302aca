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
        if (!tiling.back) source_.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
        pipe.InitBuffer(inputs_, kQueueBuffers, kLanes * tiling.tile_length * sizeof(float));
        // One buffer is enough, since loads take longest, and it leaves room for longer pieces.
        pipe.InitBuffer(outputs_, 1, kLanes * tiling.tile_length * sizeof(float));
    }

    __aicore__ inline void Run() {
        const int64_t along = DivideUp<int64_t>(tiling_.length, tiling_.tile_length);
        const int64_t across = DivideUp<int64_t>(tiling_.lanes, kLanes);
        const Range share = ShareOfCore(tiling_.groups * across * along);
        for (int64_t task = share.begin; task < share.end; ++task)
            TransposeTile(task / along / across, task / along % across * kLanes,
                          task % along * tiling_.tile_length);
    }

private:
    static constexpr uint32_t kLanes = 32;  // the shortest pieces that copy at full speed

    __aicore__ inline void TransposeTile(int64_t group, int64_t lane, int64_t first) {
        const uint32_t lanes = Smaller<int64_t>(kLanes, tiling_.lanes - lane);
        const uint32_t count = Smaller<int64_t>(tiling_.tile_length, tiling_.length - first);
        const Rows vectors = {lanes, count, tiling_.lane_stride, tiling_.tile_length};
        const Rows transposed = {count, lanes, tiling_.pitch, kLanes};
        const int64_t in_tensor = group * tiling_.group_stride + lane * tiling_.lane_stride + first;
        const int64_t in_workspace = (group * tiling_.length + first) * tiling_.pitch + lane;
        const bool back = tiling_.back;

        Floats input = inputs_.AllocTensor<float>();
        LoadRows(input, source_[back ? in_workspace : in_tensor], back ? transposed : vectors);
        inputs_.EnQue(input);
        input = inputs_.DeQue<float>();
        Floats output = outputs_.AllocTensor<float>();
        const uint32_t pitch = tiling_.tile_length, squares = DivideUp(count, kFloatsPerBlock);
        for (uint32_t half = 0; half < lanes; half += kTransposedBlocks) {
            if (back) {
                TransposeBlocks(InPairs(output[half * pitch], pitch, kFloatsPerBlock * pitch, 1),
                                InHalves(input[half], kLanes, kLanes), squares);
            } else {
                TransposeBlocks(InPairs(output[half], kLanes, kFloatsPerBlock, kLanes),
                                EvenlySpaced(input[half * pitch], pitch, 1), squares);
            }
        }
        inputs_.FreeTensor(input);
        outputs_.EnQue(output);
        output = outputs_.DeQue<float>();
        StoreRows(target_[back ? in_tensor : in_workspace], output, back ? vectors : transposed);
        outputs_.FreeTensor(output);
    }

    const TurnTiling& tiling_;
    GlobalFloats source_, target_;
    InQueue inputs_;
    OutQueue outputs_;
};

}  // namespace ascend_ops
