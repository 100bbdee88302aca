// The modulus, angle and direction of a complex number. Each scales it by a power of two first, so that no
// square leaves the range, and so that Div and Sqrt get no subnormal number.
#pragma once

#include "elementwise/complex_tile.h"

namespace ascend_ops {

// Puts the larger magnitude into sorted.real, and the smaller into sorted.imag. NaN is the largest.
__aicore__ inline void SortMagnitudes(const ComplexTile& tile, const Parts& sorted, const Parts& magnitudes) {
    const Ints real = As<int32_t>(magnitudes.real), imag = As<int32_t>(magnitudes.imag);
    AscendC::Max(As<int32_t>(sorted.real), real, imag, tile.count);
    AscendC::Min(As<int32_t>(sorted.imag), real, imag, tile.count);
}

__aicore__ inline void Length(const ComplexTile& tile, const Floats& to, const Parts& z,
                              const Floats& spare) {
    AscendC::Mul(to, z.real, z.real, tile.count);
    AscendC::Mul(spare, z.imag, z.imag, tile.count);
    AscendC::Add(to, to, spare, tile.count);
    AscendC::Sqrt(to, to, tile.count);
}

struct Modulus {
    __aicore__ static inline void Run(const ComplexTile& tile) {
        const uint32_t count = tile.count;
        const Parts z = tile.Planes(0), sorted = tile.Planes(3);
        const Floats result = tile.Plane(0), spare = tile.Plane(1), exponent = tile.Plane(2);
        const Bytes infinite = tile.Mask(0), imag_infinite = tile.Mask(1);
        tile.Load(z, kFirst, exponent);
        AscendC::Abs(z.real, z.real, count);
        AscendC::Abs(z.imag, z.imag, count);
        tile.Test(infinite, z.real, CMPMODE::EQ, kInfinity);
        tile.Test(imag_infinite, z.imag, CMPMODE::EQ, kInfinity);
        tile.Either(infinite, infinite, imag_infinite);
        SortMagnitudes(tile, sorted, z);
        tile.KeepBits(exponent, sorted.real, kExponentField);
        tile.ScaleDown(sorted, exponent, spare);
        Length(tile, result, sorted, spare);
        // Sqrt may be inexact. These bounds make the modulus of a real or an imaginary number exact.
        AscendC::Add(spare, sorted.real, sorted.imag, count);
        AscendC::Min(result, result, spare, count);
        AscendC::Max(result, result, sorted.real, count);
        AscendC::Muls(spare, exponent, 0.5f, count);
        AscendC::Mul(result, result, spare, count);
        // An infinite part wins over NaN.
        tile.Invert(infinite);
        tile.Choose(result, infinite, result, kInfinity);
    }
};

struct Angle {
    __aicore__ static inline void Run(const ComplexTile& tile) {
        constexpr float kPi = 3.14159265f;
        const uint32_t count = tile.count;
        const Parts z = tile.Planes(0), sorted = tile.Planes(2);
        const Floats angle = tile.Plane(0), spare = tile.Plane(1), sign = tile.Plane(5);
        const Bytes right = tile.Mask(0), steep = tile.Mask(1), off_diagonal = tile.Mask(2);
        tile.Load(z, kFirst, sign);
        // The sign bits decide, so that -0 counts as negative.
        AscendC::ShiftRight(As<int32_t>(sign), As<int32_t>(z.real), 31, count);
        tile.Test(right, As<int32_t>(sign), CMPMODE::EQ, 0);
        tile.KeepBits(sign, z.imag, kSignField);
        AscendC::Abs(z.real, z.real, count);
        AscendC::Abs(z.imag, z.imag, count);
        tile.Test(steep, z.real, CMPMODE::LT, z.imag);
        SortMagnitudes(tile, sorted, z);
        tile.KeepBits(angle, sorted.real, kExponentField);
        tile.ScaleDown(sorted, angle, spare);

        // The slope is 0 at the origin, and 1 if both parts are infinite. Div gets a tiny one lifted.
        const Floats slope = sorted.imag, square = sorted.real;
        AscendC::Maxs(sorted.real, sorted.real, 0x1p-30f, count);
        tile.Test(off_diagonal, sorted.real, CMPMODE::EQ, sorted.imag);
        tile.Invert(off_diagonal);
        AscendC::Muls(slope, sorted.imag, 0x1p32f, count);
        AscendC::Div(slope, slope, sorted.real, count);
        AscendC::Muls(slope, slope, 0x1p-32f, count);
        tile.Choose(slope, off_diagonal, slope, 1.0f);

        // A minimax fit of atan(t) / t - 1 in t², for t up to 1.
        AscendC::Mul(square, slope, slope, count);
        tile.Polynomial(spare, square, 0.0029203598f, -0.01636652f, 0.043209426f, -0.075519934f, 0.10665893f,
                        -0.14211024f, 0.19993769f, -0.33333153f);
        AscendC::Mul(angle, spare, slope, count);
        AscendC::Add(angle, angle, slope, count);

        AscendC::Muls(spare, angle, -1.0f, count);
        AscendC::Adds(spare, spare, kPi / 2, count);
        tile.Choose(angle, steep, spare, angle);
        AscendC::Muls(spare, angle, -1.0f, count);
        AscendC::Adds(spare, spare, kPi, count);
        tile.Choose(angle, right, angle, spare);
        tile.FlipSigns(angle, sign);
    }
};

// z / |z|, as NumPy's sign: 0 for 0, and NaN if both parts are infinite.
struct Direction {
    __aicore__ static inline void Run(const ComplexTile& tile) {
        const Parts z = tile.Planes(0);
        const Floats length = tile.Plane(2), spare = tile.Plane(3);
        const Bytes mask = tile.Mask(0), defined = tile.Mask(1);
        tile.Load(z, kFirst, spare);
        tile.Normalize(z, length, spare);
        Length(tile, length, z, spare);
        if (!SumIsFinite(length, spare, tile.Plane(4), tile.count)) {
            tile.ShrinkInfinities(z, mask, spare);
            Length(tile, length, z, spare);
            tile.Invert(mask);
            tile.Test(defined, length, CMPMODE::LT, 1.25f);
            tile.Either(defined, defined, mask);
            tile.Choose(length, defined, length, kNotANumber);
        }
        tile.Test(mask, length, CMPMODE::EQ, 0.0f);
        tile.Invert(mask);
        AscendC::Div(z.real, z.real, length, tile.count);
        AscendC::Div(z.imag, z.imag, length, tile.count);
        tile.Choose(z.real, mask, z.real, 0.0f);
        tile.Choose(z.imag, mask, z.imag, 0.0f);
    }
};

}  // namespace ascend_ops
