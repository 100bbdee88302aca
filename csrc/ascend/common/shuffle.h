// Rearranging lanes: by transposes, at the full rate of the vector unit, or by Gather, which is much slower.
//
// Both instructions get their addresses as integers, so the compiler is not trusted to order them.
#pragma once

#include "common/vector.h"

namespace ascend_ops {

constexpr uint32_t kTransposedBlocks = 16;

// Sixteen blocks of UB. Each repeat moves them all on by `repeat_blocks`.
template <typename T>
struct BlockList {
    AscendC::LocalTensor<T> blocks[kTransposedBlocks];
    uint32_t repeat_blocks;
};

// Pairs start `pair_step` elements apart, and the second block of each `odd_step` after the first.
template <typename T>
__aicore__ inline BlockList<T> InPairs(const AscendC::LocalTensor<T>& first, uint32_t pair_step,
                                       uint32_t odd_step, uint32_t repeat_blocks) {
    BlockList<T> list;
    for (uint32_t i = 0; i < kTransposedBlocks; ++i)
        list.blocks[i] = first[i / 2 * pair_step + i % 2 * odd_step];
    list.repeat_blocks = repeat_blocks;
    return list;
}

template <typename T>
__aicore__ inline BlockList<T> EvenlySpaced(const AscendC::LocalTensor<T>& first, uint32_t step,
                                            uint32_t repeat_blocks) {
    return InPairs(first, 2 * step, step, repeat_blocks);
}

// The first blocks of eight rows that are `step` floats apart, then their second blocks.
__aicore__ inline BlockList<float> InHalves(const Floats& first, uint32_t step, uint32_t repeat_blocks) {
    BlockList<float> list;
    for (uint32_t i = 0; i < kTransposedBlocks; ++i)
        list.blocks[i] = first[i % kFloatsPerBlock * step + i / kFloatsPerBlock * kFloatsPerBlock];
    list.repeat_blocks = repeat_blocks;
    return list;
}

// Lane j of the source blocks becomes row j of the destination: one block of 16 bits, or two of 32.
template <typename T>
__aicore__ inline void TransposeBlocks(const BlockList<T>& to, const BlockList<T>& from, uint32_t repeats) {
    const uint32_t moves = repeats > 1 ? 1 : 0;  // a single repeat would add the strides to its addresses
    const AscendC::TransDataTo5HDParams params(false, false, static_cast<uint8_t>(repeats),
                                               static_cast<uint16_t>(moves * to.repeat_blocks),
                                               static_cast<uint16_t>(moves * from.repeat_blocks));
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::TransDataTo5HD(to.blocks, from.blocks, params);
    AscendC::PipeBarrier<PIPE_V>();
}

// to[i] is the element of `from` at byte `base` + offsets[i].
template <typename T>
__aicore__ inline void GatherLanes(const AscendC::LocalTensor<T>& to, const AscendC::LocalTensor<T>& from,
                                   const AscendC::LocalTensor<uint32_t>& offsets, uint32_t base,
                                   uint32_t count) {
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Gather(to, from, offsets, base, count);
    AscendC::PipeBarrier<PIPE_V>();
}

// Interleaving works on whole groups of this many elements, so buffers are rounded up to it.
constexpr uint32_t kInterleaveGroup = 256;

// to[2 i] = even[i] and to[2 i + 1] = odd[i], for 16- or 32-bit T. `scratch` is as long as `to`.
template <typename T>
__aicore__ inline void InterleavePairs(const AscendC::LocalTensor<T>& to, const AscendC::LocalTensor<T>& even,
                                       const AscendC::LocalTensor<T>& odd,
                                       [[maybe_unused]] const AscendC::LocalTensor<T>& scratch,
                                       uint32_t count) {
    const uint32_t padded = RoundUp(count, kInterleaveGroup);
#if __NPU_ARCH__ == 3510
    AscendC::Interleave(to, to[padded], even, odd, static_cast<int32_t>(padded));
#else
    // After a transpose, each lane is a row of its own; transposing back takes rows from the two in turn.
    constexpr uint32_t kLanes = kBlockBytes / sizeof(T);
    constexpr uint32_t kSquare = kTransposedBlocks * kLanes;
    const uint32_t squares = padded / kSquare;
    TransposeBlocks(EvenlySpaced(scratch, kLanes, 16), EvenlySpaced(even, kLanes, 16), squares);
    TransposeBlocks(EvenlySpaced(scratch[padded], kLanes, 16), EvenlySpaced(odd, kLanes, 16), squares);
    for (uint32_t pass = 0; pass < 2; ++pass) {
        if constexpr (sizeof(T) == 2) {
            const BlockList<T> rows = InPairs(scratch[pass * kSquare / 2], kLanes, padded, 16);
            TransposeBlocks(EvenlySpaced(to[pass * kLanes], 2 * kLanes, 32), rows, squares);
        } else {
            const BlockList<T> half_rows = InPairs(scratch[pass * kLanes], 2 * kLanes, padded, 16);
            TransposeBlocks(EvenlySpaced(to[pass * kSquare], kLanes, 32), half_rows, squares);
        }
    }
#endif
}

}  // namespace ascend_ops
