// Vector instructions that move values between lanes.
#pragma once

#include "api/parameters.h"
#include "api/tensor.h"

namespace AscendC {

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
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
             uint8_t repeats, const GatherRepeatParams& p) {
    simulator::gather_blocks(simulator::operand(dst, p.dstBlkStride, p.dstRepStride), src.place_,
                             offsets.place_, repeats);
}

template <typename T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counted,
                uint32_t count, const GatherMaskParams& p, uint64_t& kept) {
    kept =
        simulator::gather_pattern(dst.place_, simulator::operand(src, p.src0BlockStride, p.src0RepeatStride),
                                  {pattern}, counted ? count : 0, p.repeatTimes);
}

template <typename T, typename U>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern,
                bool counted, uint32_t count, const GatherMaskParams& p, uint64_t& kept) {
    kept = simulator::gather_pattern(
        dst.place_, simulator::operand(src, p.src0BlockStride, p.src0RepeatStride),
        {0, &pattern.place_, p.src1RepeatStride}, counted ? count : 0, p.repeatTimes);
}

template <typename T>
void Interleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& a,
                const LocalTensor<T>& b, int32_t count) {
    simulator::interleave(simulator::type_of<T>(), dst0.place_, dst1.place_, a.place_, b.place_, count);
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
    static_assert(sizeof(T) == 2, "this form transposes 16 x 16 elements of 16 bits");
    simulator::transpose_matrices(simulator::operand(dst), src.place_, 1, 16, 16);
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*scratch*/,
               const TransposeParamsExt& p) {
    const int64_t pixels = p.hSize * p.wSize;
    const simulator::Operand target = simulator::operand(dst);
    switch (p.transposeType) {
        case TransposeType::TRANSPOSE_NCHW2NHWC:
            return simulator::transpose_matrices(target, src.place_, p.nSize, p.cSize, pixels);
        case TransposeType::TRANSPOSE_NHWC2NCHW:
            return simulator::transpose_matrices(target, src.place_, p.nSize, pixels, p.cSize);
        default:
            return simulator::transpose_matrices(target, src.place_, 1, 16, 16);
    }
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

template <typename T>
void TransDataTo5HD(const uint64_t dst[16], const uint64_t src[16], const TransDataTo5HDParams& p) {
    LocalTensor<T> targets[16], sources[16];
    for (int i = 0; i < 16; ++i) {
        targets[i].place_ = simulator::locate(dst[i]);
        sources[i].place_ = simulator::locate(src[i]);
    }
    TransDataTo5HD(targets, sources, p);
}

}  // namespace AscendC
