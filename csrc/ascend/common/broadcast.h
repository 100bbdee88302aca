// The pipeline of an elementwise operator of two broadcast operands. Only UB ever holds an expanded operand.
#pragma once

#include "common/boxes.h"
#include "common/copy.h"
#include "common/shuffle.h"

namespace ascend_ops {

// The type in which tiles of T reach an operator: the vector unit cannot move single bytes.
template <typename T, bool = sizeof(T) == 1>
struct Movable {
    using Type = T;
};
template <typename T>
struct Movable<T, true> {
    using Type = half;
};

// Delivers one operand in tiles of `count`. It stays in UB for as long as its footprint does not move.
template <typename T>
class OperandStream {
public:
    using Lane = typename Movable<T>::Type;

    __aicore__ inline OperandStream(AscendC::TPipe& pipe, const BroadcastOperand& operand, GM_ADDR address,
                                    uint64_t value, uint32_t count)
        : operand_(operand), address_(address), value_(value), words_(count * kWordsPerLane) {
        const uint32_t capacity = RoundUp(count, kTileMultiple);
        const uint32_t span = operand.expansion == kStreamed ? capacity : operand.footprint.span;
        pipe.InitBuffer(queue_, kQueueBuffers, span * sizeof(T));
        if constexpr (sizeof(T) == 1) widened_ = Reserve<half>(pipe, span);
        if (operand.expansion != kStreamed) expanded_ = Reserve<Word>(pipe, capacity * kWordsPerLane);
        if (operand.expansion == kGathered) offsets_ = Reserve<int32_t>(pipe, words_);
    }

    __aicore__ inline void BuildTable(const Floats& scratch) const {
        if (operand_.expansion == kGathered)
            BuildOffsets(offsets_, operand_.rule, sizeof(Word), scratch, words_);
    }

    // Starts the copy for the tile after the one last taken.
    __aicore__ inline void Prefetch(const TileCursor& cursor) {
        const Extent extent = cursor.Locate(operand_.footprint);
        arriving_ = extent.offset != extent_.offset || extent.span != extent_.span;
        if (!arriving_) return;
        extent_ = extent;
        const Bytes buffer = queue_.AllocTensor<uint8_t>();
        if (address_ == nullptr) {
            As<BitsOf<T>>(buffer).SetValue(0, static_cast<BitsOf<T>>(value_));
        } else {
            AscendC::GlobalTensor<uint8_t> bytes = Global<uint8_t>(address_ + extent.offset * sizeof(T));
            if (operand_.bypasses_l2) bytes.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
            CopyIn(buffer, bytes, extent.span * sizeof(T));
        }
        queue_.EnQue(buffer);
    }

    // Returns the prefetched tile, for reading only.
    __aicore__ inline AscendC::LocalTensor<Lane> Take() {
        if (arriving_) {
            Release();
            held_ = queue_.DeQue<uint8_t>();
            holding_ = true;
            tile_ = Expand();
        }
        return As<Lane>(tile_);
    }

    __aicore__ inline void Release() {
        if (holding_) queue_.FreeTensor(held_);
        holding_ = false;
    }

private:
    static constexpr uint32_t kWordsPerLane = sizeof(T) == 8 ? 2 : 1;
    using Word = typename Unsigned<sizeof(Lane) / kWordsPerLane>::Type;

    __aicore__ inline AscendC::LocalTensor<Word> Expand() {
        AscendC::LocalTensor<Word> footprint = As<Word>(held_);
        if constexpr (sizeof(T) == 1) {
            AscendC::Cast(widened_, As<T>(held_), AscendC::RoundMode::CAST_NONE, extent_.span);
            footprint = As<Word>(widened_);
        }
        if (operand_.expansion == kStreamed) return footprint;
        if (operand_.expansion == kFilled) {
            AscendC::Duplicate(expanded_, footprint.GetValue(0), words_);
        } else {
            GatherLanes(expanded_, footprint, As<uint32_t>(offsets_), 0, words_);
        }
        return expanded_;
    }

    const BroadcastOperand& operand_;
    GM_ADDR address_;
    uint64_t value_;
    uint32_t words_;
    InQueue queue_;
    Bytes held_;
    AscendC::LocalTensor<half> widened_;
    AscendC::LocalTensor<Word> expanded_;
    AscendC::LocalTensor<Word> tile_;
    Ints offsets_;
    Extent extent_ = {-1, 0};
    bool arriving_ = false;
    bool holding_ = false;
};

// An Operator has types Operand and Result (as wide as an output element), is built from
// (scratch, capacity), and maps tiles by Apply(results, first, second, count).
template <typename Operator>
__aicore__ inline void RunBroadcast(GM_ADDR first_address, GM_ADDR second_address, GM_ADDR out_address,
                                    const BroadcastTiling& tiling) {
    using Stream = OperandStream<typename Operator::Operand>;
    using Result = typename Operator::Result;
    AscendC::TPipe pipe;
    OutQueue results;
    pipe.InitBuffer(results, kQueueBuffers, tiling.capacity * sizeof(Result));
    const Floats scratch = Reserve<float>(pipe, tiling.scratch_bytes / sizeof(float));
    Stream first(pipe, tiling.first, first_address, tiling.first_value, tiling.out.span);
    Stream second(pipe, tiling.second, second_address, tiling.second_value, tiling.out.span);
    TileCursor cursor(tiling.loops);
    first.Prefetch(cursor);
    second.Prefetch(cursor);

    first.BuildTable(scratch);
    second.BuildTable(scratch);
    const Operator operation(scratch, tiling.capacity);
    while (!cursor.Done()) {
        const Extent out = cursor.Locate(tiling.out);
        const auto first_tile = first.Take();
        const auto second_tile = second.Take();
        cursor.Advance();
        if (!cursor.Done()) {
            first.Prefetch(cursor);
            second.Prefetch(cursor);
        }
        Bytes tile = results.AllocTensor<uint8_t>();
        operation.Apply(As<Result>(tile), first_tile, second_tile, out.span);
        results.EnQue(tile);
        tile = results.DeQue<uint8_t>();
        CopyOut(Global<uint8_t>(out_address)[out.offset * sizeof(Result)], tile, out.span * sizeof(Result));
        results.FreeTensor(tile);
    }
    first.Release();
    second.Release();
}

}  // namespace ascend_ops
