// Arithmetic on rows of floats in UB (the unified buffer). Lengths and pitches are whole blocks.
#pragma once

#include "common/vector.h"

namespace ascend_ops::svd {

constexpr int32_t kNanBits = 0x7fc00000;

// Addresses this many floats apart lie in the same bank. An instruction reads its two operands in one cycle
// only if they lie in different halves of the banks.
constexpr uint32_t kBankFloats = 2 * kFloatsPerRepeat;

// Allocates a buffer that copies may reach. If all earlier ones came from here, it starts in the first bank.
__aicore__ inline Floats ReserveBanks(AscendC::TPipe& pipe, uint32_t floats) {
    return Reserve<float, AscendC::TPosition::VECIN>(pipe, RoundUp(floats, kBankFloats));
}

// A pitch of 0 repeats one row. It is at most 255 blocks.
struct Grid {
    Floats first;
    uint32_t pitch;

    __aicore__ inline Floats Row(uint32_t row) const { return first[row * pitch]; }
    __aicore__ inline Grid At(uint32_t row, uint32_t lane) const {
        return {first[row * pitch + lane], pitch};
    }
    __aicore__ inline uint8_t Stride() const { return static_cast<uint8_t>(pitch / kFloatsPerBlock); }
};

// kScaleAndAdd is to = to * a + b.
enum class Op { kAdd, kSub, kMul, kDiv, kMax, kScaleAndAdd };

template <Op op, typename... Extent>
__aicore__ inline void Issue(const Floats& to, const Floats& a, const Floats& b, Extent... extent) {
    if constexpr (op == Op::kAdd) AscendC::Add(to, a, b, extent...);
    if constexpr (op == Op::kSub) AscendC::Sub(to, a, b, extent...);
    if constexpr (op == Op::kMul) AscendC::Mul(to, a, b, extent...);
    if constexpr (op == Op::kDiv) AscendC::Div(to, a, b, extent...);
    if constexpr (op == Op::kMax) AscendC::Max(to, a, b, extent...);
    if constexpr (op == Op::kScaleAndAdd) AscendC::FusedMulAdd(to, a, b, extent...);
}

// Works on at most 255 rows of `length` floats: row by row, or in strips of 64 if those are fewer.
template <Op op>
__aicore__ inline void Apply(const Grid& to, const Grid& a, const Grid& b, uint32_t rows, uint32_t length) {
    if (rows * kFloatsPerRepeat <= length) {
        for (uint32_t row = 0; row < rows; ++row)
            Issue<op>(to.Row(row), a.Row(row), b.Row(row), static_cast<int32_t>(length));
        return;
    }
    const AscendC::BinaryRepeatParams strides(1, 1, 1, to.Stride(), a.Stride(), b.Stride());
    for (uint32_t lane = 0; lane < length; lane += kFloatsPerRepeat) {
        const uint64_t mask = Smaller(kFloatsPerRepeat, length - lane);
        Issue<op>(to.first[lane], a.first[lane], b.first[lane], mask, static_cast<uint8_t>(rows), strides);
    }
}

// The larger of a value and itself is that value.
__aicore__ inline void CopyGrid(const Grid& to, const Grid& from, uint32_t rows, uint32_t length) {
    Apply<Op::kMax>(to, from, from, rows, length);
}

// Joins rows that follow each other with no gap, pairwise, into the first of them.
template <Op op>
__aicore__ inline void Fold(const Floats& first, uint32_t rows, uint32_t length) {
    for (; rows > 1; rows -= rows / 2)
        Issue<op>(first, first, first[(rows - rows / 2) * length], static_cast<int32_t>(rows / 2 * length));
}

// Repeats the first `filled` floats of each row until it has `length`.
__aicore__ inline void Spread(const Grid& grid, uint32_t rows, uint32_t filled, uint32_t length) {
    for (; filled < length; filled *= 2)
        CopyGrid(grid.At(0, filled), grid, rows, Smaller(filled, length - filled));
}

// Turns each magnitude into the power of two below it, and finds its inverse. Both are always normal.
__aicore__ inline void ToPowersOfTwo(const Floats& magnitudes, const Floats& inverses, uint32_t count) {
    constexpr uint32_t kMantissaBits = 23;
    constexpr int32_t kInverseSum = 254;  // of the two biased exponents
    const auto bits = As<uint32_t>(magnitudes);
    const Ints exponents = As<int32_t>(magnitudes);
    AscendC::ShiftRight(bits, bits, kMantissaBits, count);
    AscendC::Maxs(exponents, exponents, 1, count);
    AscendC::Mins(exponents, exponents, kInverseSum - 1, count);
    AscendC::ShiftLeft(bits, bits, kMantissaBits, count);
    AscendC::Muls(As<int32_t>(inverses), exponents, -1, count);
    AscendC::Adds(As<int32_t>(inverses), As<int32_t>(inverses), kInverseSum << kMantissaBits, count);
}

}  // namespace ascend_ops::svd
