// Integer remainders on a unit with no integer division: the quotient is estimated in float, and its multiple
// is subtracted in wrapping arithmetic, which is exact whatever the estimate, until the remainder is below
// the divisor.
#pragma once

#include "common/broadcast.h"
#include "common/shuffle.h"

namespace ascend_ops {

using AscendC::RoundMode;

__aicore__ inline void Invert(const Floats& inverse, const Floats& values, uint32_t count) {
    AscendC::Duplicate(inverse, 1.0f, count);
    AscendC::Div(inverse, inverse, values, count);
}

// remainder -= round(quotient) * divisor; `quotient` is overwritten.
__aicore__ inline void SubtractMultiple(const Ints& remainder, const Ints& divisor, const Floats& quotient,
                                        RoundMode mode, uint32_t count) {
    const Ints multiple = As<int32_t>(quotient);
    AscendC::Cast(multiple, quotient, mode, count);
    AscendC::Mul(multiple, multiple, divisor, count);
    AscendC::Sub(remainder, remainder, multiple, count);
}

// With CAST_RINT, leaves half the divisor plus 2^-21 of what there was. With CAST_FLOOR, moves a
// remainder that is well below the divisor to the divisor's side of zero. A divisor of 0 changes nothing.
__aicore__ inline void Reduce(const Ints& remainder, const Ints& divisor, const Floats& inverse,
                              const Floats& scratch, RoundMode mode, uint32_t count) {
    AscendC::Cast(scratch, remainder, RoundMode::CAST_RINT, count);
    AscendC::Mul(scratch, scratch, inverse, count);
    SubtractMultiple(remainder, divisor, scratch, mode, count);
}

class Int32Remainder {
public:
    using Operand = int32_t;
    using Result = int32_t;

    __aicore__ inline Int32Remainder(const Floats& scratch, uint32_t capacity)
        : inverse_(scratch), quotient_(scratch[capacity]) {}

    __aicore__ inline void Apply(const Ints& out, const Ints& a, const Ints& b, uint32_t count) const {
        AscendC::Cast(quotient_, b, RoundMode::CAST_RINT, count);
        Invert(inverse_, quotient_, count);
        AscendC::Adds(out, a, 0, count);
        Reduce(out, b, inverse_, quotient_, RoundMode::CAST_RINT, count);
        Reduce(out, b, inverse_, quotient_, RoundMode::CAST_RINT, count);
        Reduce(out, b, inverse_, quotient_, RoundMode::CAST_FLOOR, count);
    }

private:
    Floats inverse_, quotient_;
};

// 8 and 16 bits: one estimate is enough, and its product with the divisor is exact in float.
template <typename T>
class ShortRemainder {
public:
    using Operand = T;
    using Result = T;
    using Lanes = AscendC::LocalTensor<typename Movable<T>::Type>;

    __aicore__ inline ShortRemainder(const Floats& scratch, uint32_t capacity)
        : remainder_(scratch), divisor_(scratch[capacity]), quotient_(scratch[2 * capacity]) {}

    __aicore__ inline void Apply(const AscendC::LocalTensor<T>& out, const Lanes& a, const Lanes& b,
                                 uint32_t count) const {
        AscendC::Cast(remainder_, a, RoundMode::CAST_NONE, count);
        AscendC::Cast(divisor_, b, RoundMode::CAST_NONE, count);
        // Half a unit towards the divisor keeps the quotient off the integers, and does not move its floor.
        AscendC::Mins(quotient_, divisor_, 0.5f, count);
        AscendC::Maxs(quotient_, quotient_, -0.5f, count);
        AscendC::Add(quotient_, quotient_, remainder_, count);
        AscendC::Div(quotient_, quotient_, divisor_, count);
        // The cast goes through int32, where the quotient of a division by 0 is finite and so subtracts
        // nothing.
        AscendC::Cast(As<int32_t>(quotient_), quotient_, RoundMode::CAST_FLOOR, count);
        AscendC::Cast(quotient_, As<int32_t>(quotient_), RoundMode::CAST_RINT, count);
        AscendC::Mul(quotient_, quotient_, divisor_, count);
        AscendC::Sub(remainder_, remainder_, quotient_, count);
        if constexpr (sizeof(T) == 1) {
            AscendC::Cast(As<half>(quotient_), remainder_, RoundMode::CAST_RINT, count);
            AscendC::Cast(out, As<half>(quotient_), RoundMode::CAST_RINT, count);
        } else {
            AscendC::Cast(out, remainder_, RoundMode::CAST_RINT, count);
        }
    }

private:
    Floats remainder_, divisor_, quotient_;
};

// Long division on pairs of 32-bit words: the high word alone, then two digits of 16 bits. A tile whose
// values all fit int32 takes that type's method.
class Int64Remainder {
public:
    using Operand = int64_t;
    using Result = int64_t;
    using Longs = AscendC::LocalTensor<int64_t>;

    __aicore__ inline Int64Remainder(const Floats& scratch, uint32_t capacity)
        : remainder_(NumberAt(scratch, capacity, 0)),
          divisor_(NumberAt(scratch, capacity, 3)),
          shifted_(NumberAt(scratch, capacity, 6)),
          inverse_(scratch[9 * capacity]),
          estimate_(scratch[10 * capacity]),
          temporary_(scratch[11 * capacity]),
          narrow_(inverse_, capacity) {}

    __aicore__ inline void Apply(const Longs& out, const Longs& a, const Longs& b, uint32_t count) const {
        SplitWords(remainder_, a, count);
        SplitWords(divisor_, b, count);
        if (unchecked_tiles_ > 0) {
            --unchecked_tiles_;
        } else if (AllFitOneWord(count)) {
            narrow_.Apply(shifted_.low, remainder_.low, divisor_.low, count);
            AscendC::Cast(out, shifted_.low, RoundMode::CAST_NONE, count);
            return;
        } else {
            unchecked_tiles_ = kTilesBetweenChecks;
        }
        ShiftByDigit(shifted_, divisor_, count);
        Balance(shifted_, count);
        Balance(divisor_, count);
        Invert(inverse_, estimate_, count);

        ReduceHighWord(count);
        // Truncation never lets the remainder grow, so it cannot leave the range of int64.
        SubtractDigit(shifted_, 1.0f / (1 << kDigitBits), RoundMode::CAST_TRUNC, count);
        SubtractDigit(divisor_, 1.0f, RoundMode::CAST_RINT, count);
        SubtractDigit(divisor_, 1.0f, RoundMode::CAST_FLOOR, count);
        InterleavePairs(As<int32_t>(out), remainder_.low, remainder_.high, As<int32_t>(estimate_), count);
    }

private:
    static constexpr uint32_t kDigitBits = 16;
    static constexpr uint32_t kTilesBetweenChecks = 3;  // after a wide value, as more are likely to follow
    static constexpr float kWordRange = 0x1p32f;

    // Two's complement words; once balanced, the number is high * 2^32 + low with a signed low word.
    struct Number {
        Ints low, high;
        Floats low_value;
    };

    __aicore__ static inline Number NumberAt(const Floats& scratch, uint32_t capacity, uint32_t plane) {
        return {As<int32_t>(scratch[plane * capacity]), As<int32_t>(scratch[(plane + 1) * capacity]),
                scratch[(plane + 2) * capacity]};
    }

    __aicore__ static inline void SplitWords(const Number& to, const Longs& from, uint32_t count) {
        constexpr uint8_t kEvenLanes = 1;
        constexpr uint8_t kOddLanes = 2;
        const AscendC::GatherMaskParams params(
            1, static_cast<uint16_t>(DivideUp(2 * count, kFloatsPerRepeat)), 8, 0);
        uint64_t kept = 0;
        AscendC::GatherMask(to.low, As<int32_t>(from), kEvenLanes, false, 0, params, kept);
        AscendC::GatherMask(to.high, As<int32_t>(from), kOddLanes, false, 0, params, kept);
    }

    // A value fits if its high word only repeats the sign of its low word. Squares keep differences from
    // cancelling.
    __aicore__ inline bool AllFitOneWord(uint32_t count) const {
        SquaredExcess(estimate_, remainder_, count);
        SquaredExcess(temporary_, divisor_, count);
        AscendC::Add(estimate_, estimate_, temporary_, count);
        AscendC::ReduceSum(temporary_, estimate_, inverse_, count);
        return temporary_.GetValue(0) == 0.0f;
    }

    __aicore__ static inline void SquaredExcess(const Floats& to, const Number& number, uint32_t count) {
        const Ints excess = As<int32_t>(to);
        AscendC::ShiftRight(excess, number.low, 31, count);
        AscendC::Sub(excess, number.high, excess, count);
        AscendC::Cast(to, excess, RoundMode::CAST_RINT, count);
        AscendC::Mul(to, to, to, count);
    }

    // The shift is unsigned, because a signed shift to the left keeps the sign bit.
    __aicore__ static inline void ShiftByDigit(const Number& to, const Number& from, uint32_t count) {
        AscendC::ShiftRight(As<uint32_t>(to.low), As<uint32_t>(from.low), 32 - kDigitBits, count);
        AscendC::ShiftLeft(As<uint32_t>(to.high), As<uint32_t>(from.high), kDigitBits, count);
        AscendC::Add(to.high, to.high, to.low, count);
        AscendC::ShiftLeft(As<uint32_t>(to.low), As<uint32_t>(from.low), kDigitBits, count);
    }

    // Also leaves the number's value in estimate_. The borrow is added in float, where it cannot wrap.
    __aicore__ inline void Balance(const Number& number, uint32_t count) const {
        const Ints borrow = As<int32_t>(temporary_);
        AscendC::Cast(estimate_, number.high, RoundMode::CAST_RINT, count);
        AscendC::ShiftRight(borrow, number.low, 31, count);
        AscendC::Sub(number.high, number.high, borrow, count);
        AscendC::Cast(temporary_, borrow, RoundMode::CAST_RINT, count);
        AscendC::Sub(estimate_, estimate_, temporary_, count);
        AscendC::Cast(number.low_value, number.low, RoundMode::CAST_RINT, count);
        AscendC::Muls(estimate_, estimate_, kWordRange, count);
        AscendC::Add(estimate_, estimate_, number.low_value, count);
    }

    // Leaves a quotient below 2^33: a divisor that does not fit one word has that already.
    __aicore__ inline void ReduceHighWord(uint32_t count) const {
        const Bytes fits = As<uint8_t>(temporary_);
        AscendC::CompareScalar(fits, divisor_.high, 0, AscendC::CMPMODE::EQ,
                               RoundUp(count, kFloatsPerRepeat));
        AscendC::Select(estimate_, fits, As<float>(divisor_.low), 0.0f,
                        AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE, count);
        Reduce(remainder_.high, As<int32_t>(estimate_), inverse_, temporary_, RoundMode::CAST_RINT, count);
        Reduce(remainder_.high, As<int32_t>(estimate_), inverse_, temporary_, RoundMode::CAST_RINT, count);
    }

    // remainder -= round(remainder / divisor * scale) * multiple, for a digit below 2^18.
    __aicore__ inline void SubtractDigit(const Number& multiple, float scale, RoundMode mode,
                                         uint32_t count) const {
        const Ints digit = As<int32_t>(estimate_);
        const Ints product = As<int32_t>(temporary_);
        Balance(remainder_, count);
        AscendC::Mul(estimate_, estimate_, inverse_, count);
        if (scale != 1.0f) AscendC::Muls(estimate_, estimate_, scale, count);
        AscendC::Cast(digit, estimate_, mode, count);
        AscendC::Mul(product, digit, multiple.low, count);
        AscendC::Sub(remainder_.low, remainder_.low, product, count);
        AscendC::Mul(product, digit, multiple.high, count);
        AscendC::Sub(remainder_.high, remainder_.high, product, count);

        // What the low word lost by wrapping is a small multiple of 2^32, which float finds exactly.
        const Floats lost = remainder_.low_value;
        AscendC::Cast(temporary_, digit, RoundMode::CAST_RINT, count);
        AscendC::Mul(temporary_, temporary_, multiple.low_value, count);
        AscendC::Sub(lost, lost, temporary_, count);
        AscendC::Cast(temporary_, remainder_.low, RoundMode::CAST_RINT, count);
        AscendC::Sub(lost, lost, temporary_, count);
        AscendC::Muls(lost, lost, 1.0f / kWordRange, count);
        const Ints carry = As<int32_t>(temporary_);
        AscendC::Cast(carry, lost, RoundMode::CAST_RINT, count);
        AscendC::Add(remainder_.high, remainder_.high, carry, count);
        AscendC::ShiftRight(carry, remainder_.low, 31, count);  // back to two's complement
        AscendC::Add(remainder_.high, remainder_.high, carry, count);
    }

    Number remainder_, divisor_, shifted_;
    Floats inverse_;
    Floats estimate_, temporary_;  // adjacent: together they are the interleave's scratch
    Int32Remainder narrow_;
    mutable uint32_t unchecked_tiles_ = 0;
};

}  // namespace ascend_ops
