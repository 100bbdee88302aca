// Functions between the parts of complex64 numbers and their polar form. Special values follow C99's Annex G.
#pragma once

#include <limits>

#include "elementwise/rounding.h"

namespace ascend_ops::polar_form {

using Floats = Vec<float, kRegisterBytes / sizeof(float)>;
using Words = Vec<uint32_t, kLanesOf<Floats>>;
using Mask = MaskOf<Floats>;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

struct Parts {
    Floats real, imag;
};

SIMD_INLINE Floats all(float value) { return broadcast<float, kLanesOf<Floats>>(value); }

// Returns c0 + x (c1 + x (c2 + ...)), with the highest coefficient first.
template <class... Lower>
SIMD_INLINE Floats polynomial(Floats x, float highest, Lower... lower) {
    Floats sum = all(highest);
    ((sum = multiply_add(sum, x, all(lower))), ...);
    return sum;
}

// ---- To polar form

// A number times a power of two that keeps the square of its larger part in range.
struct Scaled {
    SIMD_INLINE explicit Scaled(Parts z) {
        const Floats size = larger(abs(z.real), abs(z.imag));
        factor = size > 0x1p50f ? all(0x1p-80f) : size < 0x1p-50f ? all(0x1p100f) : all(1);
        real = z.real * factor;
        imag = z.imag * factor;
        length = sqrt(multiply_add(real, real, imag * imag));
    }

    SIMD_INLINE Floats inverse_factor() const { return Floats((254u << 23) - Words(factor)); }

    Floats factor, real, imag, length;
};

SIMD_INLINE Floats modulus(Parts z) {
    const Scaled scaled(z);
    const Floats length = scaled.length * scaled.inverse_factor();
    // An infinite part wins over NaN.
    return abs(z.real) == kInfinity ? all(kInfinity) : abs(z.imag) == kInfinity ? all(kInfinity) : length;
}

// z / |z|, as NumPy's sign: 0 for 0, and NaN if both parts are infinite.
SIMD_INLINE Parts direction(Parts z) {
    const Scaled scaled(z);
    const Floats length = scaled.length;
    const Parts unit{length == 0 ? Floats{} : scaled.real / length,
                     length == 0 ? Floats{} : scaled.imag / length};
    if (!any(~(length < kInfinity))) return unit;
    const Mask real_infinite = abs(z.real) == kInfinity, imag_infinite = abs(z.imag) == kInfinity;
    const Mask on_axis = real_infinite ^ imag_infinite;
    return {on_axis ? copysign(real_infinite ? all(1) : Floats{}, z.real) : unit.real,
            on_axis ? copysign(imag_infinite ? all(1) : Floats{}, z.imag) : unit.imag};
}

SIMD_INLINE Floats angle(Parts z) {
    constexpr float kPi = 3.14159265f;
    const Floats x = abs(z.real), y = abs(z.imag);
    const Mask steep = x < y;
    // The slope is 0 at the origin, and 1 if both parts are infinite.
    const Floats slope = x == y ? (x == 0 ? Floats{} : all(1)) : (steep ? x : y) / (steep ? y : x);
    const Floats square = slope * slope;
    // A minimax fit of (atan(t) / t - 1) / t² in t², for t up to 1.
    const Floats series = polynomial(square, 0.0029203598f, -0.01636652f, 0.043209426f, -0.075519934f,
                                     0.10665893f, -0.14211024f, 0.19993769f, -0.33333153f);
    const Floats in_octant = multiply_add(series * square, slope, slope);
    const Floats in_quadrant = steep ? kPi / 2 - in_octant : in_octant;
    // The sign bit decides, so that -0 counts as negative.
    return copysign(Mask(z.real) < 0 ? kPi - in_quadrant : in_quadrant, z.imag);
}

// ---- From polar form

constexpr float kHugeAngle = 0x1p28f;

// Removes whole turns from a huge angle, by Payne and Hanek's method. The angle is an integer times 2^shift,
// so only the bits of 1 / 2π after the first `shift` matter, and a wrapping product drops the turns.
SIMD_INLINE double within_a_turn(float angle) {
    static constexpr uint64_t kInverse[] = {0x28be60db9391054a, 0x7f09d5f47d4d3770, 0x36d8a5664f10e410};
    const uint32_t bits = bit_cast<uint32_t>(angle), shift = (bits >> 23 & 0xff) - 150;
    const uint64_t* const words = kInverse + shift / 64;
    const uint64_t window = words[0] << shift % 64 | words[1] >> 1 >> (63 - shift % 64);
    const uint64_t turns = ((bits & 0x7fffff) | 0x800000) * window;  // a turn is 2^64
    return double(int64_t(turns)) * std::copysign(0x1.921fb54442d18p-62, double(angle));
}

__attribute__((noinline)) inline void widen_huge_angles(Floats angles, double* wide) {
    for (int lane = 0; lane < kLanesOf<Floats>; ++lane) {
        const float angle = angles[lane];
        wide[lane] = std::abs(angle) >= kHugeAngle && std::isfinite(angle) ? within_a_turn(angle) : angle;
    }
}

// Returns the cosine and the sine.
SIMD_INLINE Parts unit_circle(Floats angle) {
    // angle = quarters π/2 + rest. The head of π/2 has 24 bits, so its product is exact in double.
    constexpr int kHalf = kLanesOf<Floats> / 2;
    using Doubles = Vec<double, kHalf>;
    constexpr double kInverse = 0x1.45f306dc9c883p-1, kHead = 0x1.921fb6p0, kTail = -0x1.777a5cf72cecep-25;
    Doubles halves[2] = {__builtin_convertvector(low_half(angle), Doubles),
                         __builtin_convertvector(high_half(angle), Doubles)};
    if (any(abs(angle) >= kHugeAngle)) {
        double lanes[2 * kHalf];
        widen_huge_angles(angle, lanes);
        for (int i = 0; i < 2; ++i) halves[i] = load<double, kHalf>(lanes + i * kHalf);
    }
    Doubles rounded[2];
    for (int i = 0; i < 2; ++i) {
        rounded[i] = halves[i] * kInverse + kRounder<double>;
        const Doubles count = rounded[i] - kRounder<double>;
        halves[i] = halves[i] - count * kHead - count * kTail;
    }
    const Floats rest = concatenate(__builtin_convertvector(halves[0], Vec<float, kHalf>),
                                    __builtin_convertvector(halves[1], Vec<float, kHalf>));
    const Words quarters = deinterleave(Words(rounded[0]), Words(rounded[1])).first;

    // Minimax fits of cos(r) and (sin(r) / r - 1) / r² in r², for |r| up to 0.79.
    const Floats square = rest * rest;
    const Floats even = polynomial(square, 2.4430661e-05f, -0.0013887301f, 0.041666646f, -0.5f, 1.0f);
    const Floats series = polynomial(square, -0.00019516832f, 0.008332183f, -0.16666655f);
    const Floats odd = angle == 0 ? angle : multiply_add(series * square, rest, rest);

    // An odd quarter turn swaps the two. The sine is negated in quarters 2 and 3, the cosine in 1 and 2.
    const Mask swapped = Mask(quarters << 31) < 0;
    return {Floats(Words(swapped ? odd : even) ^ ((quarters + 1) >> 1 << 31)),
            Floats(Words(swapped ? even : odd) ^ (quarters >> 1 << 31))};
}

// Returns 2^n for a sum kRounder + n, with n from -126 to 127.
SIMD_INLINE Floats power_of_two(Floats rounded) { return Floats((Words(rounded) + 127) << 23); }

SIMD_INLINE Parts exponential(Parts z) {
    Parts unit = unit_circle(z.imag);
    if (const Mask no_angle = unit.real != unit.real; any(no_angle)) {
        // At an angle that is not finite, a real part of -∞ gives 0, and +∞ gives ∞ + NaN i.
        unit.real = no_angle & (abs(z.real) == kInfinity) ? all(1) : unit.real;
        unit.imag = no_angle & (z.real == -kInfinity) ? Floats{} : unit.imag;
    }

    // x = n log 2 + r. Beyond the bounds, each part of the result is 0 or infinite at any angle.
    const Floats x = -larger(all(-200), -larger(all(-110), z.real));
    const Floats n = multiply_add(x, all(1.442695f), all(kRounder<float>)) - kRounder<float>;
    const Floats r = multiply_add(n, all(-0x1.0bfbe8p-15f), multiply_add(n, all(-0x1.62ep-1f), x));
    // A minimax fit of exp(r), for |r| up to 0.347.
    const Floats series =
        polynomial(r, 0.0013819512f, 0.0083686905f, 0.04166828f, 0.16666521f, 0.49999994f, 1.0f, 1.0f);

    // A part may fit although 2^n does not, so 2^n comes in three factors.
    const Floats rounded_third = multiply_add(n, all(1.0f / 3), all(kRounder<float>));
    const Floats third = power_of_two(rounded_third);
    const Floats rest = power_of_two(n - 2 * (rounded_third - kRounder<float>)+kRounder<float>);
    const Floats first = series * third;
    return {unit.real * first * third * rest, z.imag == 0 ? z.imag : unit.imag * first * third * rest};
}

}  // namespace ascend_ops::polar_form
