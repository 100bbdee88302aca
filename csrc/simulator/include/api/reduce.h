// Sums, maxima and minima of pairs, blocks, repeats and whole tensors.
#pragma once

#include "api/tensor.h"

namespace AscendC {

#define SIMULATOR_REDUCTION(Name, span)                                                                    \
    template <ReduceType kind, typename T, typename U = T, bool isSetMask = true>                          \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, simulator::Mask mask, int32_t repeats, \
              int32_t dst_stride, int32_t block_stride, int32_t repeat_stride,                             \
              ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, const char* name = #Name) {              \
        using namespace simulator;                                                                         \
        reduce_each(name, kind, Span::span, {mask, repeats, isSetMask}, operand(dst, 1, dst_stride),       \
                    operand(src, block_stride, repeat_stride), order);                                     \
    }

SIMULATOR_REDUCTION(ReducePairElem, kPair)
SIMULATOR_REDUCTION(ReduceDataBlock, kBlock)
SIMULATOR_REDUCTION(ReduceRepeat, kRepeat)

// The older names: those for blocks take the repeats before the mask.
#define SIMULATOR_REDUCTIONS(Kind, kind)                                                                     \
    template <typename T, bool isSetMask = true>                                                             \
    void BlockReduce##Kind(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats,            \
                           simulator::Mask mask, int32_t dst_stride, int32_t block_stride,                   \
                           int32_t repeat_stride) {                                                          \
        ReduceDataBlock<kind, T, T, isSetMask>(dst, src, mask, repeats, dst_stride, block_stride,            \
                                               repeat_stride, {}, "BlockReduce" #Kind);                      \
    }                                                                                                        \
    template <typename T, bool isSetMask = true>                                                             \
    void WholeReduce##Kind(const LocalTensor<T>& dst, const LocalTensor<T>& src, simulator::Mask mask,       \
                           int32_t repeats, int32_t dst_stride, int32_t block_stride, int32_t repeat_stride, \
                           ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {                             \
        ReduceRepeat<kind, T, T, isSetMask>(dst, src, mask, repeats, dst_stride, block_stride,               \
                                            repeat_stride, order, "WholeReduce" #Kind);                      \
    }                                                                                                        \
    template <typename T, bool isSetMask = true>                                                             \
    void Reduce##Kind(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch,   \
                      int32_t count, bool with_index = false) {                                              \
        simulator::reduce_all("Reduce" #Kind, kind, count, dst.place_, simulator::operand(src),              \
                              scratch.place_, with_index);                                                   \
    }                                                                                                        \
    template <typename T>                                                                                    \
    void Reduce##Kind(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch,   \
                      simulator::Mask mask, int32_t repeats, int32_t repeat_stride,                          \
                      bool with_index = false) {                                                             \
        simulator::reduce_all("Reduce" #Kind, kind, {mask, repeats}, dst.place_,                             \
                              simulator::operand(src, 1, repeat_stride), scratch.place_, with_index);        \
    }

SIMULATOR_REDUCTIONS(Sum, ReduceType::SUM)
SIMULATOR_REDUCTIONS(Max, ReduceType::MAX)
SIMULATOR_REDUCTIONS(Min, ReduceType::MIN)

template <typename T, bool isSetMask = true>
void PairReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats,
                   simulator::Mask mask, int32_t dst_stride, int32_t block_stride, int32_t repeat_stride) {
    ReducePairElem<ReduceType::SUM, T, T, isSetMask>(dst, src, mask, repeats, dst_stride, block_stride,
                                                     repeat_stride, {}, "PairReduceSum");
}

template <typename T>
T GetReduceRepeatSumSpr() {
    return simulator::from_bits<T>(simulator::last_sum());
}

}  // namespace AscendC
