// The pipeline of an elementwise operator of one or two broadcast operands. Only UB ever holds an expanded
// operand.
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
class OperandStream {
public:
    __aicore__ inline OperandStream(AscendC::TPipe& pipe, const BroadcastOperand& operand, GM_ADDR address,
                                    uint64_t value, uint32_t count)
        : operand_(operand), address_(address), value_(value), words_(operand.size == 8 ? 2 * count : count) {
        if (operand.expansion == kAbsent) return;
        const uint32_t capacity = RoundUp(count, kTileMultiple);
        const uint32_t span = operand.expansion == kStreamed
                                  ? capacity
                                  : SpanInUb(operand.pieces.whole, operand.footprint.span);
        pipe.InitBuffer(queue_, kQueueBuffers, span * operand.size);
        if (operand.size == 1) widened_ = Reserve<half>(pipe, span);
        if (operand.expansion != kStreamed)
            expanded_ = Reserve<uint8_t>(pipe, capacity * Larger<uint32_t>(operand.size, sizeof(half)));
        if (operand.expansion == kGathered) offsets_ = Reserve<int32_t>(pipe, words_);
    }

    __aicore__ inline void BuildTable(const Floats& scratch) const {
        if (operand_.expansion == kGathered)
            BuildOffsets(offsets_, operand_.rule, operand_.size < 4 ? 2 : 4, scratch, words_);
    }

    // Starts the copy for the tile after the one last taken.
    __aicore__ inline void Prefetch(const TileCursor& cursor) {
        if (operand_.expansion == kAbsent) return;
        const Extent extent = cursor.Locate(operand_.footprint);
        const uint32_t pieces = cursor.IsRagged() ? operand_.pieces.ragged : operand_.pieces.whole;
        arriving_ = extent.offset != extent_.offset || extent.span != extent_.span || pieces != pieces_;
        if (!arriving_) return;
        extent_ = extent;
        pieces_ = pieces;
        const Bytes buffer = queue_.AllocTensor<uint8_t>();
        if (address_ == nullptr) {
            As<uint64_t>(buffer).SetValue(0, value_);
        } else {
            AscendC::GlobalTensor<uint8_t> bytes = Global<uint8_t>(address_ + extent.offset * operand_.size);
            if (operand_.bypasses_l2) bytes.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
            const uint32_t size = operand_.size;
            if (pieces == 1) {
                CopyIn(buffer, bytes, extent.span * size);
            } else {
                CopyPiecesIn(buffer, operand_.pieces.ub_pitch * size, bytes, operand_.pieces.pitch * size,
                             pieces, extent.span * size);
            }
        }
        queue_.EnQue(buffer);
    }

    // Returns the prefetched tile, for reading only.
    template <typename Lane>
    __aicore__ inline AscendC::LocalTensor<Lane> Take() {
        if (arriving_) {
            Release();
            held_ = queue_.DeQue<uint8_t>();
            holding_ = true;
            tile_ = operand_.size == 1 ? Widen() : held_;
            if (operand_.expansion != kStreamed) operand_.size < 4 ? Expand<uint16_t>() : Expand<uint32_t>();
        }
        return As<Lane>(tile_);
    }

    __aicore__ inline void Release() {
        if (holding_) queue_.FreeTensor(held_);
        holding_ = false;
    }

private:
    __aicore__ inline uint32_t SpanInUb(uint32_t pieces, uint32_t span) const {
        return (pieces - 1) * operand_.pieces.ub_pitch + span;
    }

    __aicore__ inline Bytes Widen() const {
        const uint32_t span = SpanInUb(pieces_, extent_.span);
        if (operand_.type == kInt8) {
            AscendC::Cast(widened_, As<int8_t>(held_), AscendC::RoundMode::CAST_NONE, span);
        } else {
            AscendC::Cast(widened_, held_, AscendC::RoundMode::CAST_NONE, span);
        }
        return As<uint8_t>(widened_);
    }

    template <typename Word>
    __aicore__ inline void Expand() {
        if (operand_.expansion == kFilled) {
            AscendC::Duplicate(As<Word>(expanded_), As<Word>(tile_).GetValue(0), words_);
        } else {
            GatherLanes(As<Word>(expanded_), As<Word>(tile_), As<uint32_t>(offsets_), 0, words_);
        }
        tile_ = expanded_;
    }

    const BroadcastOperand& operand_;
    GM_ADDR address_;
    uint64_t value_;
    uint32_t words_;  // an element of 8 bytes moves as two words
    InQueue queue_;
    Bytes held_, expanded_, tile_;
    AscendC::LocalTensor<half> widened_;
    Ints offsets_;
    Extent extent_ = {-1, 0};
    uint32_t pieces_ = 0;
    bool arriving_ = false;
    bool holding_ = false;
};

// An Operator is built from (scratch, capacity, options...), and maps tiles by Apply(results, first, second,
// count). Its types Operand and Result are those of the tiles.
template <typename Operator, typename... Options>
__aicore__ inline void RunBroadcast(GM_ADDR first_address, GM_ADDR second_address, GM_ADDR out_address,
                                    const BroadcastTiling& tiling, const Options&... options) {
    using Lane = typename Movable<typename Operator::Operand>::Type;
    AscendC::TPipe pipe;
    OutQueue results;
    pipe.InitBuffer(results, kQueueBuffers, tiling.capacity * tiling.result_bytes);
    const Floats scratch = Reserve<float>(pipe, tiling.scratch_bytes / sizeof(float));
    OperandStream first(pipe, tiling.first, first_address, tiling.first_value, tiling.out.span);
    OperandStream second(pipe, tiling.second, second_address, tiling.second_value, tiling.out.span);
    TileCursor cursor(tiling.loops);
    first.Prefetch(cursor);
    second.Prefetch(cursor);

    first.BuildTable(scratch);
    second.BuildTable(scratch);
    const Operator operation(scratch, tiling.capacity, options...);
    while (!cursor.Done()) {
        const Extent out = cursor.Locate(tiling.out);
        const auto first_tile = first.Take<Lane>();
        const auto second_tile = tiling.second.expansion == kAbsent ? first_tile : second.Take<Lane>();
        cursor.Advance();
        if (!cursor.Done()) {
            first.Prefetch(cursor);
            second.Prefetch(cursor);
        }
        Bytes tile = results.AllocTensor<uint8_t>();
        operation.Apply(As<typename Operator::Result>(tile), first_tile, second_tile, out.span);
        results.EnQue(tile);
        tile = results.DeQue<uint8_t>();
        CopyOut(Global<uint8_t>(out_address)[out.offset * tiling.result_bytes], tile,
                out.span * tiling.result_bytes);
        results.FreeTensor(tile);
    }
    first.Release();
    second.Release();
}

}  // namespace ascend_ops
