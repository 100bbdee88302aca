// Exact float remainders. Nothing here needs a fused multiply-add or a correctly rounded division.
#pragma once

#include "elementwise/finite.h"
#include "elementwise/integers.h"

namespace ascend_ops {

template <typename T>
class FloatRemainder {
public:
    using Operand = T;
    using Result = T;
    using Lanes = AscendC::LocalTensor<T>;

    __aicore__ inline FloatRemainder(const Floats& scratch, uint32_t capacity)
        : pitch_(capacity + kFloatsPerRepeat),
          remainder_(scratch),
          sign_(scratch[pitch_]),
          divisor_(scratch[2 * pitch_]),
          planes_(scratch[3 * pitch_]),
          masks_(As<uint32_t>(scratch[10 * pitch_])) {
        AscendC::Duplicate(masks_[kSign], 0x80000000u, kFloatsPerBlock);
        AscendC::Duplicate(masks_[kExponent], kExponentBits, kFloatsPerBlock);
        AscendC::Duplicate(masks_[kTwelveDigits], 0xfffff000u, kFloatsPerBlock);
    }

    // a mod b = sign(b) * (sign(b) * a mod |b|), so both methods see a positive divisor.
    __aicore__ inline void Apply(const Lanes& out, const Lanes& a, const Lanes& b, uint32_t count) const {
        const Floats signed_divisor = Widened(divisor_, b, count);
        KeepBits(sign_, signed_divisor, kSign, count);
        AscendC::Abs(divisor_, signed_divisor, count);
        LoadDividend(a, count);
        ReduceByProducts(count);
        if (!SumIsFinite(remainder_, Plane(0), Plane(1), count)) {
            LoadDividend(a, count);
            ReduceMantissas(count);
        }

        // The only rounding is in this sum.
        const Floats addend = Plane(0);
        AscendC::ShiftRight(As<int32_t>(addend), As<int32_t>(remainder_), 31, count);
        AscendC::And(As<uint16_t>(addend), As<uint16_t>(addend), As<uint16_t>(divisor_), 2 * count);
        AscendC::Add(remainder_, remainder_, addend, count);
        if constexpr (kIsFloat32) {
            TakeSign(out, remainder_, count);
        } else {
            TakeSign(remainder_, remainder_, count);
            AscendC::Cast(out, remainder_, RoundMode::CAST_RINT, count);
        }
    }

private:
    static constexpr bool kIsFloat32 = sizeof(T) == 4;
    static constexpr int32_t kBitsPerRound = 20;
    enum Mask : uint32_t { kSign = 0, kExponent = kFloatsPerBlock, kTwelveDigits = 2 * kFloatsPerBlock };

    __aicore__ inline Floats Plane(uint32_t index) const { return planes_[index * pitch_]; }

    __aicore__ inline void KeepBits(const Floats& to, const Floats& from, Mask mask, uint32_t count) const {
        AscendC::And(As<uint16_t>(to), As<uint16_t>(from), As<uint16_t>(masks_[mask]),
                     static_cast<uint64_t>(kRepeatBytes / sizeof(uint16_t)),
                     static_cast<uint8_t>(DivideUp(count, kFloatsPerRepeat)),
                     AscendC::BinaryRepeatParams(1, 1, 0, 8, 8, 0));
    }

    // Multiplies by the divisor's sign: a wrapping sum flips the top bit.
    __aicore__ inline void TakeSign(const Floats& to, const Floats& from, uint32_t count) const {
        AscendC::Add(As<int32_t>(to), As<int32_t>(from), As<int32_t>(sign_), count);
    }

    __aicore__ inline void LoadDividend(const Lanes& a, uint32_t count) const {
        TakeSign(remainder_, Widened(remainder_, a, count), count);
    }

    // Leaves remainder - q * divisor for the nearest q: smaller than the divisor, and never -0. Halves of
    // twelve digits make every product exact, and in this order every sum. A quotient of 2^21 or more, an
    // overflow or a special value leaves something that is not finite.
    __aicore__ inline void ReduceByProducts(uint32_t count) const {
        const Floats quotient_high = Plane(0), quotient = Plane(1), high = Plane(2), sum = Plane(4);
        AscendC::Div(quotient, remainder_, divisor_, count);
        AscendC::Cast(quotient, quotient, RoundMode::CAST_RINT, count);
        AscendC::Muls(quotient, quotient, 0x1p107f, count);
        AscendC::Muls(quotient, quotient, -0x1p-107f, count);
        KeepBits(quotient_high, quotient, kTwelveDigits, count);
        AscendC::Sub(quotient, quotient, quotient_high, count);
        if constexpr (kIsFloat32) {
            KeepBits(high, divisor_, kTwelveDigits, count);
            // FusedMulAdd is at least twice as fast as MulAddDst, but overwrites a factor, so each factor is
            // overwritten at its last use.
            const Floats low = remainder_;
            AscendC::Mul(sum, quotient_high, high, count);
            AscendC::Add(sum, sum, remainder_, count);
            AscendC::Sub(low, divisor_, high, count);
            AscendC::FusedMulAdd(quotient_high, low, sum, count);
            AscendC::FusedMulAdd(high, quotient, quotient_high, count);
            AscendC::FusedMulAdd(low, quotient, high, count);
        } else {
            AscendC::FusedMulAdd(quotient_high, divisor_, remainder_, count);
            AscendC::Mul(remainder_, quotient, divisor_, count);
            AscendC::Add(remainder_, remainder_, quotient_high, count);
        }
    }

    // values = mantissa * 2^(exponent - 150), with a whole mantissa and the exponent of a subnormal as 1.
    __aicore__ inline void Unpack(const Floats& mantissa, const Ints& exponent, const Floats& values,
                                  uint32_t count) const {
        const Ints power = As<int32_t>(mantissa);
        KeepBits(As<float>(exponent), values, kExponent, count);
        AscendC::Maxs(exponent, exponent, kExponentUnit, count);
        AscendC::Muls(power, exponent, -1, count);
        AscendC::Adds(power, power, 255 * kExponentUnit, count);
        AscendC::Mul(mantissa, mantissa, values, count);
        AscendC::Muls(mantissa, mantissa, 0x1p22f, count);
    }

    // Gives the same result, but works for any values. The dividend's mantissa is shifted up to its exponent
    // modulo the divisor's mantissa. Exponents stay in their bit field, where they also read as powers of
    // two.
    __aicore__ inline void ReduceMantissas(uint32_t count) const {
        const Floats inverse = Plane(0), quotient = Plane(1), power = Plane(2);
        const Ints residue = As<int32_t>(Plane(3)), modulus = As<int32_t>(Plane(4));
        const Ints gap = As<int32_t>(Plane(5)), exponent = As<int32_t>(Plane(6));
        Unpack(quotient, gap, remainder_, count);
        AscendC::Cast(residue, quotient, RoundMode::CAST_RINT, count);
        Unpack(quotient, exponent, divisor_, count);
        AscendC::Cast(modulus, quotient, RoundMode::CAST_RINT, count);
        Invert(inverse, quotient, count);
        AscendC::Sub(gap, gap, exponent, count);
        AscendC::Maxs(gap, gap, 0, count);
        AscendC::ReduceMax(power, As<float>(gap), quotient, count);
        const int32_t widest_gap = As<int32_t>(power).GetValue(0) / kExponentUnit;

        Reduce(residue, modulus, inverse, quotient, RoundMode::CAST_RINT, count);
        for (int32_t shifted = 0; shifted < widest_gap; shifted += kBitsPerRound) {
            const Ints shift = As<int32_t>(power);
            AscendC::Mins(shift, gap, kBitsPerRound * kExponentUnit, count);
            AscendC::Sub(gap, gap, shift, count);
            AscendC::Adds(shift, shift, 127 * kExponentUnit, count);
            AscendC::Cast(quotient, residue, RoundMode::CAST_RINT, count);
            AscendC::Mul(quotient, quotient, inverse, count);
            AscendC::Mul(quotient, quotient, power, count);
            AscendC::Cast(shift, power, RoundMode::CAST_RINT, count);
            AscendC::Mul(residue, residue, shift, count);
            SubtractMultiple(residue, modulus, quotient, RoundMode::CAST_RINT, count);
        }
        Reduce(residue, modulus, inverse, quotient, RoundMode::CAST_RINT, count);

        const Floats reduced = quotient;
        AscendC::Cast(reduced, residue, RoundMode::CAST_RINT, count);
        AscendC::Muls(reduced, reduced, 0x1p-23f, count);
        AscendC::Mul(reduced, reduced, As<float>(exponent), count);
        AscendC::Axpy(reduced, remainder_, 0.0f, count);  // NaN for a dividend that is not finite
        AscendC::Axpy(reduced, inverse, 0.0f, count);     // NaN for a divisor of 0 or NaN
        const Bytes already_smaller = As<uint8_t>(residue);
        AscendC::Abs(power, remainder_, count);
        AscendC::Compare(already_smaller, power, divisor_, AscendC::CMPMODE::LT,
                         RoundUp(count, kFloatsPerRepeat));
        AscendC::Select(remainder_, already_smaller, remainder_, reduced,
                        AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE, count);
        AscendC::Adds(remainder_, remainder_, 0.0f, count);  // -0 becomes +0
    }

    // Neighbouring planes lie in different bank groups, so an instruction reads one of each in a cycle.
    uint32_t pitch_;
    Floats remainder_, sign_, divisor_, planes_;
    AscendC::LocalTensor<uint32_t> masks_;
};

}  // namespace ascend_ops
