// Elementwise vector instructions, each in its count form and its repeat form, and the mask.
#pragma once

#include "api/parameters.h"
#include "api/tensor.h"
#include "api/utilities.h"

namespace simulator {

template <typename T>
Operand bit_operand(const AscendC::LocalTensor<T>& tensor) {
    return {&tensor.place_, Type::kBit};
}

template <typename T>
constexpr Operand kScalar{nullptr, type_of<T>()};

}  // namespace simulator

namespace AscendC {

inline void SetMaskCount() { simulator::set_mask_mode(MaskMode::COUNTER); }
inline void SetMaskNorm() { simulator::set_mask_mode(MaskMode::NORMAL); }
inline void ResetMask() { simulator::set_mask(UINT64_MAX, UINT64_MAX); }

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
    simulator::set_mask(high, low);
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t count) {
    mode == MaskMode::COUNTER ? simulator::set_mask(0, count) : simulator::set_mask(count);
}

// Axpy and MulAddDst name the target's type and the sources' apart.
#define SIMULATOR_FORMS(Name, parameters, Strides, count_operands, repeat_operands)                        \
    template <typename T, bool isSetMask = true>                                                           \
    void Name(const LocalTensor<T>& dst, SIMULATOR_LIST parameters, int32_t count) {                       \
        using namespace simulator;                                                                         \
        elementwise({#Name, Op::k##Name, count, operand(dst), SIMULATOR_LIST count_operands});             \
    }                                                                                                      \
    template <typename T, typename U, typename = std::enable_if_t<std::is_same_v<T, U>>>                   \
    void Name(const LocalTensor<T>& dst, SIMULATOR_LIST parameters, int32_t count) {                       \
        using namespace simulator;                                                                         \
        elementwise({#Name, Op::k##Name, count, operand(dst), SIMULATOR_LIST count_operands});             \
    }                                                                                                      \
    template <typename T, bool isSetMask = true>                                                           \
    void Name(const LocalTensor<T>& dst, SIMULATOR_LIST parameters, simulator::Mask mask, uint8_t repeats, \
              const Strides& p) {                                                                          \
        using namespace simulator;                                                                         \
        elementwise({#Name,                                                                                \
                     Op::k##Name,                                                                          \
                     {mask, repeats, isSetMask},                                                           \
                     operand(dst, p.dstBlkStride, p.dstRepStride),                                         \
                     SIMULATOR_LIST repeat_operands});                                                     \
    }
#define SIMULATOR_LIST(...) __VA_ARGS__

#define SIMULATOR_BINARY(Name)                                                        \
    SIMULATOR_FORMS(                                                                  \
        Name, (const LocalTensor<T>& a, const LocalTensor<T>& b), BinaryRepeatParams, \
        (operand(a), operand(b)),                                                     \
        (operand(a, p.src0BlkStride, p.src0RepStride), operand(b, p.src1BlkStride, p.src1RepStride)))
#define SIMULATOR_SCALAR(Name)                                                           \
    SIMULATOR_FORMS(Name, (const LocalTensor<T>& a, const T& scalar), UnaryRepeatParams, \
                    (operand(a), kScalar<T>, bits_of(scalar)),                           \
                    (operand(a, p.srcBlkStride, p.srcRepStride), kScalar<T>, bits_of(scalar)))
#define SIMULATOR_UNARY(Name)                                                         \
    SIMULATOR_FORMS(Name, (const LocalTensor<T>& a), UnaryRepeatParams, (operand(a)), \
                    (operand(a, p.srcBlkStride, p.srcRepStride)))

// A routine of the math library has only a count form. For half it may work in the scratch space.
#define SIMULATOR_LIBRARY(Name)                                                                          \
    template <typename T, bool isReuseSource = false>                                                    \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {                    \
        using namespace simulator;                                                                       \
        elementwise({#Name, Op::k##Name, count, operand(dst), operand(src)});                            \
    }                                                                                                    \
    template <typename T, bool isReuseSource = false>                                                    \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch, \
              uint32_t count) {                                                                          \
        Name(dst, src, count);                                                                           \
        if constexpr (sizeof(T) == 2)                                                                    \
            simulator::poison_scratch(scratch.place_, ::min(scratch.GetSize(), 4 * count));              \
    }

#define ROW(Name, form, ...) SIMULATOR_##form(Name)
#include "api/instructions.inc"
#undef ROW

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, int32_t count) {
    using namespace simulator;
    elementwise({"Duplicate", Op::kCopy, count, operand(dst), kScalar<T>, {}, bits_of(scalar)});
}

template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, simulator::Mask mask, uint8_t repeats,
               uint16_t block_stride, uint8_t repeat_stride) {
    using namespace simulator;
    const Operand target = operand(dst, block_stride, repeat_stride);
    elementwise(
        {"Duplicate", Op::kCopy, {mask, repeats, isSetMask}, target, kScalar<T>, {}, bits_of(scalar)});
}

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, simulator::Mask mask, uint8_t repeats,
          const CopyRepeatParams& p) {
    using namespace simulator;
    const Operand target = operand(dst, p.dstStride, p.dstRepeatSize);
    elementwise(
        {"Copy", Op::kCopy, {mask, repeats, isSetMask}, target, operand(src, p.srcStride, p.srcRepeatSize)});
}

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, uint32_t count) {
    using namespace simulator;
    elementwise({"Cast", Op::kCast, count, operand(dst), operand(src), {}, 0, static_cast<uint8_t>(mode)});
}

template <typename T, typename U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, simulator::Mask mask,
          uint8_t repeats, const UnaryRepeatParams& p) {
    using namespace simulator;
    const Operand target = operand(dst, p.dstBlkStride, p.dstRepStride),
                  source = operand(src, p.srcBlkStride, p.srcRepStride);
    elementwise(
        {"Cast", Op::kCast, {mask, repeats, isSetMask}, target, source, {}, 0, static_cast<uint8_t>(mode)});
}

template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, CMPMODE mode,
             uint32_t count) {
    using namespace simulator;
    elementwise({"Compare", Op::kCompare, count, bit_operand(dst), operand(a), operand(b), 0,
                 static_cast<uint8_t>(mode)});
}

template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T>& a, const LocalTensor<T>& b, CMPMODE mode, simulator::Mask mask,
             const BinaryRepeatParams& p) {
    using namespace simulator;
    const Operand first = operand(a, p.src0BlkStride), second = operand(b, p.src1BlkStride);
    elementwise(
        {"Compare", Op::kCompare, {mask, 1, isSetMask}, {}, first, second, 0, static_cast<uint8_t>(mode)});
}

template <typename T>
void GetCmpMask(const LocalTensor<T>& dst) {
    simulator::store_comparison(dst.place_);
}

template <typename T, typename U>
void CompareScalar(const LocalTensor<U>& dst, const LocalTensor<T>& a, T scalar, CMPMODE mode,
                   uint32_t count) {
    using namespace simulator;
    elementwise({"CompareScalar", Op::kCompare, count, bit_operand(dst), operand(a), kScalar<T>,
                 bits_of(scalar), static_cast<uint8_t>(mode)});
}

template <typename T, typename U>
void Compares(const LocalTensor<U>& dst, const LocalTensor<T>& a, T scalar, CMPMODE mode, uint32_t count) {
    CompareScalar(dst, a, scalar, mode, count);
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

}  // namespace AscendC
