// Arithmetic on rows of lanes, which both methods of solveh_banded use. Each lane is a problem of its own.
#pragma once

#include "common/vector.h"

namespace ascend_ops {

constexpr float kEpsilon = 0x1p-23f;
// A pivot that is no larger than the rounding error of its diagonal element counts as 0.
constexpr float kLeastPivot = 2 * kEpsilon;

// The 950's Div takes subnormal operands and results as zero, but its Mul does not.
constexpr bool kDivFlushes = ASCEND_ARCH == 3510;
// With this numerator, even the inverse of the largest float is normal.
constexpr float kInverseNumerator = 4.0f;

enum RowOperation { kMultiply, kMultiplyAdd, kDivide };

// `extent` is a count, or a mask with repeats and their strides.
template <RowOperation kProduct, typename... Extent>
__aicore__ inline void Apply(const Floats& to, const Floats& left, const Floats& right, Extent... extent) {
    if constexpr (kProduct == kMultiply) {
        AscendC::Mul(to, left, right, extent...);
    } else if constexpr (kProduct == kMultiplyAdd) {
        AscendC::MulAddDst(to, left, right, extent...);
    } else {
        AscendC::Div(to, left, right, extent...);
    }
}

// Rows that lie `step` floats apart.
struct SpacedRows {
    Floats first;
    uint32_t step;
};

// Applies the product to many[i] and `one`, into to[i], for `count` rows of `lanes` floats.
template <RowOperation kProduct>
__aicore__ inline void WithOneRow(const SpacedRows& to, const SpacedRows& many, const Floats& one,
                                  uint32_t count, uint32_t lanes) {
    if (to.step == kFloatsPerBlock && many.step == kFloatsPerBlock) {  // a repeat takes eight rows
        const AscendC::BinaryRepeatParams strides(1, 1, 0, 8, 8, 0);
        const uint32_t repeats = count * lanes / kFloatsPerRepeat, done = repeats * kFloatsPerRepeat;
        if (repeats > 0) Apply<kProduct>(to.first, many.first, one, kFloatsPerRepeat, repeats, strides);
        if (done < count * lanes)
            Apply<kProduct>(to.first[done], many.first[done], one, count * lanes - done, 1, strides);
    } else if (count > 1 && lanes <= kFloatsPerRepeat) {  // the plan keeps the steps within a repeat's stride
        const AscendC::BinaryRepeatParams strides(1, 1, 1, to.step / kFloatsPerBlock,
                                                  many.step / kFloatsPerBlock, 0);
        Apply<kProduct>(to.first, many.first, one, lanes, count, strides);
    } else {
        for (uint32_t i = 0; i < count; ++i)
            Apply<kProduct>(to.first[i * to.step], many.first[i * many.step], one, lanes);
    }
}

enum Fold { kSum, kMinimum, kMaximum };

template <Fold kFold>
__aicore__ inline void Combine(const Floats& to, const Floats& left, const Floats& right, uint32_t count) {
    if constexpr (kFold == kSum) {
        AscendC::Add(to, left, right, count);
    } else if constexpr (kFold == kMinimum) {
        AscendC::Min(to, left, right, count);
    } else {
        AscendC::Max(to, left, right, count);
    }
}

// Combines `count` rows of `width` floats in pairs, until only the first `left` remain.
template <Fold kFold>
__aicore__ inline void FoldRows(const Floats& rows, uint32_t count, uint32_t width, uint32_t left = 1) {
    for (; count > left; count -= count / 2)
        Combine<kFold>(rows, rows[(count - count / 2) * width], rows, count / 2 * width);
}

// Leaves each lane's result in `to`, and overwrites `rows`, of which there are at least two.
template <Fold kFold>
__aicore__ inline void FoldRowsInto(const Floats& to, const Floats& rows, uint32_t count, uint32_t width) {
    FoldRows<kFold>(rows, count, width, 2);
    Combine<kFold>(to, rows, rows[width], width);
}

}  // namespace ascend_ops
