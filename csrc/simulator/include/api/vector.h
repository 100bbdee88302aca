// Vector instructions, each in its count form and, where kernels need one, its repeat form.
#pragma once

#include "api/parameters.h"
#include "api/tensor.h"

namespace simulator {

template <typename T>
Operand operand(const AscendC::LocalTensor<T>& tensor, int64_t block_stride = 1, int64_t repeat_stride = 8) {
    return {&tensor.place_, type_of<T>(), block_stride, repeat_stride};
}

template <typename T>
Operand bit_operand(const AscendC::LocalTensor<T>& tensor) {
    return {&tensor.place_, Type::kBit};
}

template <typename T>
constexpr Operand kScalar{nullptr, type_of<T>()};

}  // namespace simulator

namespace AscendC {

#define SIMULATOR_BINARY(Name, op)                                                                          \
    template <typename T>                                                                                   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, int32_t count) { \
        using namespace simulator;                                                                          \
        elementwise({#Name, Op::op, count, operand(dst), operand(a), operand(b)});                          \
    }                                                                                                       \
    template <typename T>                                                                                   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b,                  \
              simulator::Mask mask, uint8_t repeats, const BinaryRepeatParams& p) {                         \
        using namespace simulator;                                                                          \
        elementwise({#Name,                                                                                 \
                     Op::op,                                                                                \
                     {mask, repeats},                                                                       \
                     operand(dst, p.dstBlkStride, p.dstRepStride),                                          \
                     operand(a, p.src0BlkStride, p.src0RepStride),                                          \
                     operand(b, p.src1BlkStride, p.src1RepStride)});                                        \
    }

#define SIMULATOR_WITH_SCALAR(Name, op)                                                                  \
    template <typename T>                                                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const T& scalar, int32_t count) {      \
        using namespace simulator;                                                                       \
        elementwise({#Name, Op::op, count, operand(dst), operand(a), kScalar<T>, bits_of(scalar)});      \
    }                                                                                                    \
    template <typename T>                                                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const T& scalar, simulator::Mask mask, \
              uint8_t repeats, const UnaryRepeatParams& p) {                                             \
        using namespace simulator;                                                                       \
        elementwise({#Name,                                                                              \
                     Op::op,                                                                             \
                     {mask, repeats},                                                                    \
                     operand(dst, p.dstBlkStride, p.dstRepStride),                                       \
                     operand(a, p.srcBlkStride, p.srcRepStride),                                         \
                     kScalar<T>,                                                                         \
                     bits_of(scalar)});                                                                  \
    }

#define SIMULATOR_UNARY(Name, op)                                                  \
    template <typename T>                                                          \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, int32_t count) { \
        using namespace simulator;                                                 \
        elementwise({#Name, Op::op, count, operand(dst), operand(a)});             \
    }

SIMULATOR_BINARY(Add, kAdd)
SIMULATOR_BINARY(Sub, kSub)
SIMULATOR_BINARY(Mul, kMul)
SIMULATOR_BINARY(Div, kDiv)
SIMULATOR_BINARY(Max, kMax)
SIMULATOR_BINARY(And, kAnd)
SIMULATOR_BINARY(MulAddDst, kMulAddDst)
SIMULATOR_WITH_SCALAR(Adds, kAdd)
SIMULATOR_WITH_SCALAR(Muls, kMul)
SIMULATOR_WITH_SCALAR(Maxs, kMax)
SIMULATOR_WITH_SCALAR(Mins, kMin)
SIMULATOR_WITH_SCALAR(Axpy, kAxpy)
SIMULATOR_WITH_SCALAR(ShiftLeft, kShiftLeft)
SIMULATOR_WITH_SCALAR(ShiftRight, kShiftRight)
SIMULATOR_UNARY(Abs, kAbs)
SIMULATOR_UNARY(Sqrt, kSqrt)
#undef SIMULATOR_BINARY
#undef SIMULATOR_WITH_SCALAR
#undef SIMULATOR_UNARY

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, int32_t count) {
    using namespace simulator;
    elementwise({"Duplicate", Op::kCopy, count, operand(dst), kScalar<T>, {}, bits_of(scalar)});
}

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, simulator::Mask mask, uint8_t repeats,
               uint16_t block_stride, uint8_t repeat_stride) {
    using namespace simulator;
    elementwise({"Duplicate",
                 Op::kCopy,
                 {mask, repeats},
                 operand(dst, block_stride, repeat_stride),
                 kScalar<T>,
                 {},
                 bits_of(scalar)});
}

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, uint32_t count) {
    using namespace simulator;
    elementwise({"Cast", Op::kCast, count, operand(dst), operand(src), {}, 0, static_cast<uint8_t>(mode)});
}

template <typename T>
void Compare(const LocalTensor<uint8_t>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, CMPMODE mode,
             uint32_t count) {
    using namespace simulator;
    elementwise({"Compare", Op::kCompare, count, bit_operand(dst), operand(a), operand(b), 0,
                 static_cast<uint8_t>(mode)});
}

template <typename T>
void CompareScalar(const LocalTensor<uint8_t>& dst, const LocalTensor<T>& a, T scalar, CMPMODE mode,
                   uint32_t count) {
    using namespace simulator;
    elementwise({"CompareScalar", Op::kCompare, count, bit_operand(dst), operand(a), kScalar<T>,
                 bits_of(scalar), static_cast<uint8_t>(mode)});
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& a,
            const LocalTensor<T>& b, SELMODE mode, uint32_t count) {
    using namespace simulator;
    elementwise({"Select", Op::kSelect, count, operand(dst), operand(a), operand(b), 0,
                 static_cast<uint8_t>(mode), bit_operand(bits)});
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& a, T scalar,
            SELMODE mode, uint32_t count) {
    using namespace simulator;
    elementwise({"Select", Op::kSelect, count, operand(dst), operand(a), kScalar<T>, bits_of(scalar),
                 static_cast<uint8_t>(mode), bit_operand(bits)});
}

// ---- Reductions. The block forms take the repeats before the mask; the whole-repeat forms after it.

template <typename T>
void BlockReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats,
                    simulator::Mask mask, int32_t dst_stride, int32_t block_stride, int32_t repeat_stride) {
    using namespace simulator;
    reduce_each("BlockReduceSum", Op::kAdd, Span::kBlock, {mask, repeats}, operand(dst, 1, dst_stride),
                operand(src, block_stride, repeat_stride), ReduceOrder::ORDER_ONLY_VALUE);
}

template <typename T>
void BlockReduceMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats,
                    simulator::Mask mask, int32_t dst_stride, int32_t block_stride, int32_t repeat_stride) {
    using namespace simulator;
    reduce_each("BlockReduceMax", Op::kMax, Span::kBlock, {mask, repeats}, operand(dst, 1, dst_stride),
                operand(src, block_stride, repeat_stride), ReduceOrder::ORDER_ONLY_VALUE);
}

template <typename T>
void WholeReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, simulator::Mask mask,
                    int32_t repeats, int32_t dst_stride, int32_t block_stride, int32_t repeat_stride) {
    using namespace simulator;
    reduce_each("WholeReduceSum", Op::kAdd, Span::kRepeat, {mask, repeats}, operand(dst, 1, dst_stride),
                operand(src, block_stride, repeat_stride), ReduceOrder::ORDER_ONLY_VALUE);
}

template <typename T>
void WholeReduceMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, simulator::Mask mask,
                    int32_t repeats, int32_t dst_stride, int32_t block_stride, int32_t repeat_stride,
                    ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
    using namespace simulator;
    reduce_each("WholeReduceMax", Op::kMax, Span::kRepeat, {mask, repeats}, operand(dst, 1, dst_stride),
                operand(src, block_stride, repeat_stride), order);
}

template <typename T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch,
               int32_t count) {
    using namespace simulator;
    reduce_all("ReduceSum", Op::kAdd, operand(dst), operand(src), scratch.place_, count);
}

template <typename T>
void ReduceMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch,
               int32_t count) {
    using namespace simulator;
    reduce_all("ReduceMax", Op::kMax, operand(dst), operand(src), scratch.place_, count);
}

// ---- Moves between lanes

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& first, uint32_t count) {
    simulator::count_up(simulator::operand(dst), simulator::bits_of(first), count);
}

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeats, const BrcbRepeatParams& p) {
    simulator::broadcast_blocks(simulator::operand(dst, p.dstBlkStride, p.dstRepStride), src.place_, repeats);
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
            uint32_t base, uint32_t count) {
    simulator::gather(simulator::operand(dst), src.place_, offsets.place_, base, count);
}

template <typename T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counted,
                uint32_t /*mask*/, const GatherMaskParams& p, uint64_t& kept) {
    kept =
        simulator::gather_pattern(dst.place_, simulator::operand(src, p.src0BlockStride, p.src0RepeatStride),
                                  pattern, counted, p.repeatTimes);
}

template <typename T>
void Interleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& a,
                const LocalTensor<T>& b, int32_t count) {
    simulator::interleave(simulator::type_of<T>(), dst0.place_, dst1.place_, a.place_, b.place_, count);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<T> (&dst)[16], const LocalTensor<T> (&src)[16],
                    const TransDataTo5HDParams& p) {
    simulator::Local targets[16], sources[16];
    for (int i = 0; i < 16; ++i) {
        targets[i] = dst[i].place_;
        sources[i] = src[i].place_;
    }
    simulator::transpose_blocks(simulator::type_of<T>(), targets, sources, p.repeatTimes, p.dstRepStride,
                                p.srcRepStride);
}

}  // namespace AscendC
