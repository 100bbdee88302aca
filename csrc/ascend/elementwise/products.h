// Complex products and quotients. A tile takes the school formula, and is computed again with care if that
// overflows or meets a special value. Div may flush subnormal numbers, so it never gets one that matters.
#pragma once

#include "elementwise/complex_tile.h"

namespace ascend_ops {

// to = z w, or z conj(w). Nothing is fused, so z conj(z) is exactly real.
__aicore__ inline void Multiply(const ComplexTile& tile, const Parts& to, const Parts& z, const Parts& w,
                                bool conjugate, const Floats& spare) {
    const uint32_t count = tile.count;
    AscendC::Mul(to.imag, z.imag, w.real, count);
    AscendC::Mul(spare, z.real, w.imag, count);
    conjugate ? AscendC::Sub(to.imag, to.imag, spare, count) : AscendC::Add(to.imag, to.imag, spare, count);
    AscendC::Mul(to.real, z.real, w.real, count);
    AscendC::Mul(spare, z.imag, w.imag, count);
    conjugate ? AscendC::Add(to.real, to.real, spare, count) : AscendC::Sub(to.real, to.real, spare, count);
}

// Takes `other` where both parts of `result` are NaN.
__aicore__ inline void ReplaceLost(const ComplexTile& tile, const Parts& result, const Parts& other) {
    const Bytes kept = tile.Mask(6), imag_kept = tile.Mask(7);
    tile.Test(kept, result.real, CMPMODE::EQ, result.real);
    tile.Test(imag_kept, result.imag, CMPMODE::EQ, result.imag);
    tile.Either(kept, kept, imag_kept);
    tile.Choose(result.real, kept, result.real, other.real);
    tile.Choose(result.imag, kept, result.imag, other.imag);
}

// Takes `other` where `result` is not finite, unless `other` is NaN.
__aicore__ inline void ReplaceOverflow(const ComplexTile& tile, const Floats& result, const Floats& other,
                                       const Floats& spare) {
    const Bytes mask = tile.Mask(7);
    tile.Test(mask, other, CMPMODE::EQ, other);
    tile.Choose(other, mask, other, result);
    tile.TestMagnitude(mask, result, CMPMODE::LT, kInfinity, spare);
    tile.Choose(result, mask, result, other);
}

struct Product {
    __aicore__ static inline void Run(const ComplexTile& tile) {
        const Parts result = tile.Planes(0), z = tile.Planes(2), w = tile.Planes(4), other = tile.Planes(6);
        const Floats spare = tile.Plane(8);
        tile.Load(z, kFirst, spare);
        tile.Load(w, kSecond, spare);
        Multiply(tile, result, z, w, false, spare);
        AscendC::Add(spare, result.real, result.imag, tile.count);
        if (SumIsFinite(spare, other.real, other.imag, tile.count)) return;

        // A term may overflow although its sum fits. Both factors are then above 1, and can be scaled down.
        tile.Scale(z, 0x1p-65f);
        tile.Scale(w, 0x1p-65f);
        Multiply(tile, other, z, w, false, spare);
        tile.Scale(other, 0x1p65f);
        tile.Scale(other, 0x1p65f);
        ReplaceOverflow(tile, result.real, other.real, spare);
        ReplaceOverflow(tile, result.imag, other.imag, spare);

        // An infinity times anything but 0 and NaN is an infinity.
        tile.Load(z, kFirst, spare);
        tile.Load(w, kSecond, spare);
        tile.ShrinkInfinities(z, tile.Mask(0), spare);
        tile.ShrinkInfinities(w, tile.Mask(0), spare);
        Multiply(tile, other, z, w, false, spare);
        tile.Scale(other, kInfinity);
        ReplaceLost(tile, result, other);
    }
};

struct ProductByReal {
    __aicore__ static inline void Run(const ComplexTile& tile) {
        tile.Load(tile.Planes(0), kFirst, tile.Plane(3));
        tile.Load(tile.Plane(2), kSecond, kReal, tile.Plane(3));
        tile.Scale(tile.Planes(0), tile.Plane(2));
    }
};

class Quotient {
public:
    __aicore__ static inline void Run(const ComplexTile& tile) {
        const Parts result = tile.Planes(0), z = tile.Planes(2), w = tile.Planes(4);
        const Floats spare = tile.Plane(6), norm = tile.Plane(7);
        tile.Load(z, kFirst, spare);
        tile.Load(w, kSecond, spare);
        // If |w| is above 2^-35, this lifts the numerator of even the smallest z clear of underflow.
        tile.Scale(z, 0x1p60f);
        Divide(tile, result, z, w, norm, spare);
        tile.Scale(result, 0x1p-60f);
        // The root is NaN for a smaller |w|, and infinite if the norm has overflowed.
        AscendC::Adds(norm, norm, -0x1p-70f, tile.count);
        AscendC::Sqrt(norm, norm, tile.count);
        AscendC::Add(spare, result.real, norm, tile.count);
        AscendC::Add(spare, spare, result.imag, tile.count);
        if (SumIsFinite(spare, z.real, z.imag, tile.count)) return;
        DivideNormalized(tile);
        RecoverSpecialValues(tile);
    }

private:
    // Leaves |w|² in `norm`.
    __aicore__ static inline void Divide(const ComplexTile& tile, const Parts& to, const Parts& z,
                                         const Parts& w, const Floats& norm, const Floats& spare) {
        Multiply(tile, to, z, w, true, spare);
        AscendC::Mul(norm, w.real, w.real, tile.count);
        AscendC::Mul(spare, w.imag, w.imag, tile.count);
        AscendC::Add(norm, norm, spare, tile.count);
        AscendC::Div(to.real, to.real, norm, tile.count);
        AscendC::Div(to.imag, to.imag, norm, tile.count);
    }

    __aicore__ static inline void DivideNormalized(const ComplexTile& tile) {
        const Parts result = tile.Planes(0), z = tile.Planes(2), w = tile.Planes(4);
        const Floats spare = tile.Plane(6), norm = tile.Plane(7), power = tile.Plane(8);
        const Ints gap = As<int32_t>(power);
        tile.Load(z, kFirst, spare);
        tile.Load(w, kSecond, spare);
        tile.Normalize(z, power, spare);
        tile.Normalize(w, norm, spare);
        AscendC::Sub(gap, gap, As<int32_t>(norm), tile.count);
        AscendC::ShiftRight(gap, gap, 23, tile.count);
        Divide(tile, result, z, w, norm, spare);
        // 2^gap may not fit a float, but its halves do.
        AscendC::ShiftRight(As<int32_t>(spare), gap, 1, tile.count);
        AscendC::Sub(gap, gap, As<int32_t>(spare), tile.count);
        tile.RaiseTwo(spare);
        tile.RaiseTwo(power);
        tile.Scale(result, spare);
        tile.Scale(result, power);
    }

    // A number over 0 and an infinity over a number are infinities, and a number over an infinity is 0.
    __aicore__ static inline void RecoverSpecialValues(const ComplexTile& tile) {
        const Parts result = tile.Planes(0), z = tile.Planes(2), w = tile.Planes(4), other = tile.Planes(6);
        const Floats spare = tile.Plane(8);
        const Bytes mask = tile.Mask(0), z_infinite = tile.Mask(1), w_infinite = tile.Mask(2);
        tile.Load(z, kFirst, spare);
        tile.Load(w, kSecond, spare);
        tile.Test(mask, w.real, CMPMODE::EQ, 0.0f);
        tile.Test(w_infinite, w.imag, CMPMODE::EQ, 0.0f);
        tile.Both(mask, mask, w_infinite);
        AscendC::Duplicate(spare, kInfinity, tile.count);
        tile.Choose(spare, mask, spare, kNotANumber);
        AscendC::Mul(other.real, z.real, spare, tile.count);
        AscendC::Mul(other.imag, z.imag, spare, tile.count);
        ReplaceLost(tile, result, other);

        tile.ShrinkInfinities(z, z_infinite, spare);
        tile.ShrinkInfinities(w, w_infinite, spare);
        tile.Normalize(z, other.real, spare);
        Multiply(tile, other, z, w, true, spare);
        // The factor is infinite for an infinite z, and 0 for an infinite w. So it is NaN for both.
        AscendC::Duplicate(z.real, kInfinity, tile.count);
        tile.Choose(z.real, z_infinite, z.real, 1.0f);
        AscendC::Duplicate(z.imag, 0.0f, tile.count);
        tile.Choose(z.imag, w_infinite, z.imag, 1.0f);
        AscendC::Mul(spare, z.real, z.imag, tile.count);
        tile.Either(mask, z_infinite, w_infinite);
        tile.Choose(spare, mask, spare, kNotANumber);
        tile.Scale(other, spare);
        ReplaceLost(tile, result, other);
    }
};

// Each part is divided twice. Lifting the dividend keeps small numbers normal. Where that overflows, or the
// divisor is subnormal, the second division holds: it lifts both numbers, and only for a small divisor.
struct QuotientByReal {
    __aicore__ static inline void Run(const ComplexTile& tile) {
        const uint32_t count = tile.count;
        const Floats lift = tile.Plane(2), divisor = tile.Plane(3), other = tile.Plane(4);
        const Floats lifted_divisor = tile.Plane(5), spare = tile.Plane(6);
        const Bytes mask = tile.Mask(0);
        tile.Load(divisor, kSecond, kReal, spare);
        tile.TestMagnitude(mask, divisor, CMPMODE::LT, 0x1p-100f, spare);
        AscendC::Duplicate(lift, 0x1p30f, count);
        tile.Choose(lift, mask, lift, 1.0f);
        AscendC::Mul(lifted_divisor, divisor, lift, count);
        for (uint32_t part = kReal; part <= kImag; ++part) {
            const Floats result = tile.Plane(part);
            tile.Load(result, kFirst, static_cast<Part>(part), spare);
            AscendC::Mul(other, result, lift, count);
            AscendC::Div(other, other, lifted_divisor, count);
            AscendC::Muls(result, result, 0x1p30f, count);
            AscendC::Div(result, result, divisor, count);
            AscendC::Muls(result, result, 0x1p-30f, count);
            tile.TestMagnitude(mask, result, CMPMODE::LT, kInfinity, spare);
            tile.Choose(result, mask, result, other);
        }
    }
};

}  // namespace ascend_ops
