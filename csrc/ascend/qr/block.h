// Blocks of up to 64 x 64 floats in UB. A row is one repeat, so one instruction can treat a whole block.
//
// Lanes past a block's columns hold anything, and are never stored.
#pragma once

#include "common/rows.h"
#include "common/shuffle.h"

namespace ascend_ops::tsqr {

constexpr uint32_t kSide = kFloatsPerRepeat;
constexpr uint32_t kBlockFloats = kSide * kSide;
constexpr uint8_t kRowStride = kRepeatBytes / kBlockBytes;

// A row-major matrix in device memory.
struct GlobalMatrix {
    GlobalFloats data;
    int64_t pitch;

    __aicore__ inline GlobalMatrix At(int64_t row, int64_t column) const {
        return {data[row * pitch + column], pitch};
    }
};

// Returns how many of `count` rows or columns are in the block that starts at `first`.
__aicore__ inline uint32_t SideAt(int64_t first, int64_t count) {
    return Smaller<int64_t>(kSide, count - first);
}

// These kernels go from loading to computing to storing and back, with little that could overlap.
__aicore__ inline void Drain() { AscendC::PipeBarrier<PIPE_ALL>(); }

// Allocates a buffer that copies may read and write.
__aicore__ inline Floats Room(AscendC::TPipe& pipe, uint32_t floats) {
    return Reserve<float, AscendC::TPosition::VECIN>(pipe, floats);
}

__aicore__ inline void LoadBlock(const Floats& to, const GlobalMatrix& from, uint32_t rows,
                                 uint32_t columns) {
    LoadRows(to, from.data, {rows, columns, from.pitch, kSide});
}

__aicore__ inline void StoreBlock(const GlobalMatrix& to, const Floats& from, uint32_t rows,
                                  uint32_t columns) {
    StoreRows(to.data, from, {rows, columns, to.pitch, kSide});
}

// Fills 32 bytes with each value. A stride of zero then spreads them over a row.
__aicore__ inline void Spread(const Floats& spread, const Floats& values, uint32_t count) {
    AscendC::Brcb(spread, values, DivideUp(count, kFloatsPerBlock), AscendC::BrcbRepeatParams(1, kRowStride));
}

__aicore__ inline void ScaleRows(const Floats& block, const Floats& spread, uint32_t rows) {
    AscendC::Mul(block, block, spread, kSide, rows,
                 AscendC::BinaryRepeatParams(1, 1, 0, kRowStride, kRowStride, 1));
}

__aicore__ inline void ScaleColumns(const Floats& block, const Floats& factors, uint32_t rows) {
    AscendC::Mul(block, block, factors, kSide, rows,
                 AscendC::BinaryRepeatParams(1, 1, 1, kRowStride, kRowStride, 0));
}

// Adds a multiple of `row` to each row of the block.
__aicore__ inline void AddMultiples(const Floats& block, const Floats& row, const Floats& spread,
                                    uint32_t rows) {
    AscendC::MulAddDst(block, row, spread, kSide, rows,
                       AscendC::BinaryRepeatParams(1, 1, 0, kRowStride, 0, 1));
}

// Leaves the sum of the rows in the first. It adds them pairwise.
__aicore__ inline void SumRows(const Floats& block, uint32_t rows, uint32_t pitch = kSide) {
    while (rows > 1) {
        const uint32_t kept = DivideUp(rows, 2U);
        AscendC::Add(block, block, block[kept * pitch], (rows - kept) * pitch);
        rows = kept;
    }
}

// Returns the sum of up to 4096 values. `scratch` holds two rows.
__aicore__ inline float SumOf(const Floats& values, const Floats& scratch, uint32_t count) {
    AscendC::ReduceSum(scratch, values, scratch[kSide], count);
    return scratch.GetValue(0);
}

// Takes a column or the diagonal out of a block.
class Picker {
public:
    // `stride` is kSide for columns, and kSide + 1 for the diagonal.
    __aicore__ inline Picker(AscendC::TPipe& pipe, uint32_t stride)
        : offsets_(Reserve<int32_t>(pipe, kSide)) {
        AscendC::CreateVecIndex(offsets_, 0, kSide);
        AscendC::Muls(offsets_, offsets_, static_cast<int32_t>(stride * sizeof(float)), kSide);
    }

    __aicore__ inline void Pick(const Floats& to, const Floats& block, uint32_t first, uint32_t count) const {
        GatherLanes(to, block, As<uint32_t>(offsets_), first * sizeof(float), count);
    }

private:
    const Ints offsets_;
};

// Loads blocks one ahead of the vector unit.
class BlockQueue {
public:
    __aicore__ inline explicit BlockQueue(AscendC::TPipe& pipe) {
        pipe.InitBuffer(queue_, kQueueBuffers, kBlockFloats * sizeof(float));
    }

    __aicore__ inline Floats Load(const GlobalMatrix& from, uint32_t rows, uint32_t columns) {
        const Floats block = queue_.AllocTensor<float>();
        LoadBlock(block, from, rows, columns);
        queue_.EnQue(block);
        return queue_.DeQue<float>();
    }

    __aicore__ inline Floats Load(const GlobalFloats& from, uint32_t count) {
        const Floats tile = queue_.AllocTensor<float>();
        CopyIn(tile, from, count);
        queue_.EnQue(tile);
        return queue_.DeQue<float>();
    }

    __aicore__ inline void Free(Floats& block) { queue_.FreeTensor(block); }

private:
    InQueue queue_;
};

__aicore__ inline bool IsFinite(float value) { return value - value == 0.0f; }

}  // namespace ascend_ops::tsqr
