// One tile of complex arithmetic. Each part of a number lies in a plane of floats, whatever its stored type.
#pragma once

#include "common/shuffle.h"
#include "elementwise/finite.h"
#include "elementwise/tiling.h"

namespace ascend_ops {

using AscendC::CMPMODE;
using AscendC::RoundMode;

constexpr float kInfinity = __builtin_inff();
constexpr float kNotANumber = __builtin_nanf("");

enum Side : uint32_t { kFirst, kSecond };
enum Part : uint32_t { kReal, kImag };
enum BitField : uint32_t { kSignField = 0, kExponentField = kFloatsPerBlock };

struct Parts {
    Floats real, imag;
};

// The scratch holds one repeat of bit fields, eight masks with a bit for each lane, and then the planes.
class ComplexTile {
public:
    __aicore__ static inline void FillBitFields(const Floats& scratch) {
        AscendC::Duplicate(As<uint32_t>(scratch)[kSignField], 0x80000000u, kFloatsPerBlock);
        AscendC::Duplicate(As<uint32_t>(scratch)[kExponentField], kExponentBits, kFloatsPerBlock);
    }

    __aicore__ inline ComplexTile(const ComplexTiling& tiling, const Floats& scratch, const Floats& out,
                                  const Floats& first, const Floats& second, uint32_t elements)
        : count(elements),
          padded_(RoundUp(elements, kFloatsPerRepeat)),
          capacity_(tiling.broadcast.capacity),
          tiling_(tiling),
          scratch_(scratch),
          out_(out),
          first_(first),
          second_(second) {}

    // Neighbouring planes lie in different bank groups, so an instruction reads one of each in a cycle.
    __aicore__ inline Floats Plane(uint32_t index) const {
        return scratch_[kFloatsPerRepeat + capacity_ / 4 + index * (capacity_ + kFloatsPerRepeat)];
    }

    __aicore__ inline Parts Planes(uint32_t first) const { return {Plane(first), Plane(first + 1)}; }

    __aicore__ inline Bytes Mask(uint32_t index) const {
        return As<uint8_t>(scratch_[kFloatsPerRepeat + index * capacity_ / 32]);
    }

    // ---- Operands and results

    // The imaginary part of a real operand is 0.
    __aicore__ inline void Load(const Floats& to, Side side, Part part, const Floats& spare) const {
        const Floats from = side == kFirst ? first_ : second_;
        const uint32_t type = side == kFirst ? tiling_.broadcast.first.type : tiling_.broadcast.second.type;
        if (type == kComplex64) {
            Separate(to, from, part);
        } else if (type == kComplex32) {
            Separate(As<half>(spare), As<half>(from), part);
            AscendC::Cast(to, As<half>(spare), RoundMode::CAST_NONE, count);
        } else if (part == kImag) {
            return AscendC::Duplicate(to, 0.0f, count);
        } else if (type == kFloat16) {
            AscendC::Cast(to, As<half>(from), RoundMode::CAST_NONE, count);
        } else if (type == kBFloat16) {
            AscendC::Cast(to, As<bfloat16_t>(from), RoundMode::CAST_NONE, count);
        } else {
            return AscendC::Muls(to, from, 1.0f, count);
        }
        if (part == kImag && (tiling_.conjugated >> side & 1)) AscendC::Muls(to, to, -1.0f, count);
    }

    __aicore__ inline void Load(const Parts& to, Side side, const Floats& spare) const {
        Load(to.real, side, kReal, spare);
        Load(to.imag, side, kImag, spare);
    }

    // Stores planes 0 and 1, or plane 0 for a real result.
    __aicore__ inline void Store() const {
        if (tiling_.result_type == kComplex64) {
            InterleavePairs(out_, Plane(0), Plane(1), Plane(2), count);
        } else if (tiling_.result_type == kComplex32) {
            const AscendC::LocalTensor<half> real = As<half>(Plane(2)), imag = As<half>(Plane(3));
            AscendC::Cast(real, Plane(0), RoundMode::CAST_RINT, count);
            AscendC::Cast(imag, Plane(1), RoundMode::CAST_RINT, count);
            InterleavePairs(As<half>(out_), real, imag, As<half>(Plane(0)), count);
        } else if (tiling_.result_type == kFloat16) {
            AscendC::Cast(As<half>(out_), Plane(0), RoundMode::CAST_RINT, count);
        } else {
            AscendC::Muls(out_, Plane(0), 1.0f, count);
        }
    }

    // ---- Masks. None is made by CMPMODE::NE, which on A2 is false for NaN.

    template <typename T>
    __aicore__ inline void Test(const Bytes& mask, const AscendC::LocalTensor<T>& values, CMPMODE relation,
                                T number) const {
        AscendC::CompareScalar(mask, values, number, relation, padded_);
    }

    __aicore__ inline void Test(const Bytes& mask, const Floats& a, CMPMODE relation, const Floats& b) const {
        AscendC::Compare(mask, a, b, relation, padded_);
    }

    __aicore__ inline void TestMagnitude(const Bytes& mask, const Floats& values, CMPMODE relation,
                                         float number, const Floats& spare) const {
        AscendC::Abs(spare, values, count);
        Test(mask, spare, relation, number);
    }

    __aicore__ inline void Both(const Bytes& to, const Bytes& a, const Bytes& b) const {
        AscendC::And(As<uint16_t>(to), As<uint16_t>(a), As<uint16_t>(b), padded_ / 16);
    }

    __aicore__ inline void Either(const Bytes& to, const Bytes& a, const Bytes& b) const {
        AscendC::Or(As<uint16_t>(to), As<uint16_t>(a), As<uint16_t>(b), padded_ / 16);
    }

    __aicore__ inline void Invert(const Bytes& mask) const {
        AscendC::Not(As<uint16_t>(mask), As<uint16_t>(mask), padded_ / 16);
    }

    // to = mask ? a : b
    __aicore__ inline void Choose(const Floats& to, const Bytes& mask, const Floats& a,
                                  const Floats& b) const {
        AscendC::Select(to, mask, a, b, AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE, count);
    }

    __aicore__ inline void Choose(const Floats& to, const Bytes& mask, const Floats& a, float b) const {
        AscendC::Select(to, mask, a, b, AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE, count);
    }

    // ---- Bits and exponents

    __aicore__ inline void KeepBits(const Floats& to, const Floats& from, BitField field) const {
        AscendC::And(As<uint16_t>(to), As<uint16_t>(from), As<uint16_t>(scratch_[field]),
                     static_cast<uint64_t>(kRepeatBytes / sizeof(uint16_t)),
                     static_cast<uint8_t>(padded_ / kFloatsPerRepeat),
                     AscendC::BinaryRepeatParams(1, 1, 0, 8, 8, 0));
    }

    // `signs` holds only sign bits. A wrapping sum flips the top bit.
    __aicore__ inline void FlipSigns(const Floats& values, const Floats& signs) const {
        AscendC::Add(As<int32_t>(values), As<int32_t>(values), As<int32_t>(signs), count);
    }

    // Divides z by the power of two that brings its larger part to [2, 4), or a subnormal one above 2^-24.
    // `exponent` comes with that part's exponent field, and is left at twice that power.
    __aicore__ inline void ScaleDown(const Parts& z, const Floats& exponent, const Floats& spare) const {
        const Ints field = As<int32_t>(exponent), inverse = As<int32_t>(spare);
        AscendC::Maxs(field, field, 2 * kExponentUnit, count);
        AscendC::Mins(field, field, 254 * kExponentUnit, count);
        AscendC::Muls(inverse, field, -1, count);
        AscendC::Adds(inverse, inverse, 255 * kExponentUnit, count);
        AscendC::Mul(z.real, z.real, spare, count);
        AscendC::Mul(z.imag, z.imag, spare, count);
    }

    // The same, for when the larger part is not known.
    __aicore__ inline void Normalize(const Parts& z, const Floats& exponent, const Floats& spare) const {
        KeepBits(exponent, z.real, kExponentField);
        KeepBits(spare, z.imag, kExponentField);
        AscendC::Max(As<int32_t>(exponent), As<int32_t>(exponent), As<int32_t>(spare), count);
        ScaleDown(z, exponent, spare);
    }

    // Turns integers n from -126 to 127 into the floats 2^n.
    __aicore__ inline void RaiseTwo(const Floats& powers) const {
        AscendC::Adds(As<int32_t>(powers), As<int32_t>(powers), 127, count);
        AscendC::ShiftLeft(As<uint32_t>(powers), As<uint32_t>(powers), 23u, count);
    }

    __aicore__ inline void Scale(const Parts& z, const Floats& factor) const {
        AscendC::Mul(z.real, z.real, factor, count);
        AscendC::Mul(z.imag, z.imag, factor, count);
    }

    __aicore__ inline void Scale(const Parts& z, float factor) const {
        AscendC::Muls(z.real, z.real, factor, count);
        AscendC::Muls(z.imag, z.imag, factor, count);
    }

    // Replaces each infinity by its direction, as C99's Annex G does: an infinite part by ±1, and the other
    // part by ±0. Marks the infinities in `infinite`, and overwrites masks 6 and 7.
    __aicore__ inline void ShrinkInfinities(const Parts& z, const Bytes& infinite,
                                            const Floats& spare) const {
        TestMagnitude(Mask(6), z.real, CMPMODE::EQ, kInfinity, spare);
        TestMagnitude(Mask(7), z.imag, CMPMODE::EQ, kInfinity, spare);
        Either(infinite, Mask(6), Mask(7));
        for (uint32_t part = kReal; part <= kImag; ++part) {
            const Floats values = part == kReal ? z.real : z.imag;
            AscendC::Mins(spare, values, 1.0f, count);
            AscendC::Maxs(spare, spare, -1.0f, count);
            Choose(spare, Mask(6 + part), spare, values);
            KeepBits(values, values, kSignField);
            Invert(Mask(6 + part));
            Both(Mask(6 + part), Mask(6 + part), infinite);
            Choose(values, Mask(6 + part), values, spare);
        }
    }

    // to = x (c1 + x (c2 + ...)), with the highest coefficient first.
    template <typename... Lower>
    __aicore__ inline void Polynomial(const Floats& to, const Floats& x, float highest,
                                      Lower... lower) const {
        AscendC::Muls(to, x, highest, count);
        ((AscendC::Adds(to, to, lower, count), AscendC::Mul(to, to, x, count)), ...);
    }

    const uint32_t count;

private:
    template <typename T>
    __aicore__ inline void Separate(const AscendC::LocalTensor<T>& to, const AscendC::LocalTensor<T>& pairs,
                                    Part part) const {
        const uint8_t pattern = part == kReal ? 1 : 2;  // the even lanes or the odd ones
        const uint16_t repeats = DivideUp<uint32_t>(2 * count * sizeof(T), kRepeatBytes);
        uint64_t kept = 0;
        AscendC::GatherMask(to, pairs, pattern, false, 0, AscendC::GatherMaskParams(1, repeats, 8, 0), kept);
    }

    const uint32_t padded_, capacity_;
    const ComplexTiling& tiling_;
    const Floats scratch_, out_, first_, second_;
};

}  // namespace ascend_ops
