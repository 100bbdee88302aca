// Exact float remainders. For an integer q near a / b, the value a - q * b is representable, so it is exact
// if the product is not rounded. The only rounding is the final addition of b to a remainder of wrong sign.
#pragma once

#include <limits>

#include "floor_mod/rounding.h"
#include "half.h"
#include "simd.h"

namespace ascend_ops {

// Without a fused multiply-add, a product is exact only for factors of half a double's digits.
template <class V>
SIMD_INLINE V leading_26_bits(V value) {
    return V(MaskOf<V>(value) & -(int64_t(1) << 27));
}

// a - q * divisor. Unless fused, for doubles only, and q has at most 26 significant bits.
template <class V>
SIMD_INLINE V subtract_multiple(V a, V q, V divisor) {
    if constexpr (kFusedMultiplyAdd) {
        return multiply_add(-q, divisor, a);
    } else {
        const V leading = leading_26_bits(divisor);
        return (a - q * leading) - q * (divisor - leading);
    }
}

// A value in (-modulus, modulus) that is congruent to a, for any quotient and any special value.
// Each round removes as many bits of the quotient as one exact product can.
template <class V>
__attribute__((noinline)) V reduce_fully(V a, V modulus) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const auto defined = (abs(a) < kInfinity) & (modulus > 0);
    const auto reducible = defined & (modulus < kInfinity);
    const V unit = reducible ? modulus : V{} + 1;
    V r = reducible ? a : V{};
    while (any(abs(r) >= unit)) {
        const V magnitude = abs(r);
        // A multiple of the modulus by which the quotient is finite. Doubles span less than 2^3000.
        V divisor = unit;
        for (int i = 0; i < 2; ++i) divisor = divisor * 0x1p1000 < magnitude ? divisor * 0x1p1000 : divisor;
        // Truncated, so that the product cannot overflow.
        const V ratio = magnitude / divisor, nearest = (ratio + 0x1p52) - 0x1p52;
        V q = ratio >= 0x1p52 ? ratio : nearest > ratio ? nearest - 1 : nearest;
        if constexpr (!kFusedMultiplyAdd) q = leading_26_bits(q);
        r = subtract_multiple(r, copysign(q, r), divisor);
    }
    return reducible ? r : defined ? a : V{} + std::numeric_limits<double>::quiet_NaN();
}

// Floats are exact as doubles, and so is their remainder on the way back.
template <class V, class Reduce>
SIMD_INLINE V in_doubles(V a, V modulus, Reduce reduce) {
    if constexpr (std::is_same_v<ElementOf<V>, double>) {
        return reduce(a, modulus);
    } else {
        using Wide = Vec<double, kLanesOf<V>>;
        const Wide wide_a = __builtin_convertvector(a, Wide),
                   wide_modulus = __builtin_convertvector(modulus, Wide);
        return __builtin_convertvector(concatenate(reduce(low_half(wide_a), low_half(wide_modulus)),
                                                   reduce(high_half(wide_a), high_half(wide_modulus))),
                                       V);
    }
}

// As reduce_fully, in one round when every lane allows it.
template <class V>
SIMD_INLINE V reduce(V a, V modulus) {
    using T = ElementOf<V>;
    if constexpr (!kFusedMultiplyAdd && std::is_same_v<T, float>) {
        return in_doubles(a, modulus,
                          [](auto wide_a, auto wide_modulus) { return reduce(wide_a, wide_modulus); });
    } else {
        constexpr T kLimit = kFusedMultiplyAdd ? kRoundable<T> : T(0x1p26);
        const V ratio = a / modulus;
        const V r = subtract_multiple(a, (ratio + kRounder<T>)-kRounder<T>, modulus);
        // NaN fails both comparisons, so special values need no test of their own.
        if (__builtin_expect(all((abs(ratio) < kLimit) & (abs(r) < modulus)), true)) return r;
        return in_doubles(a, modulus, reduce_fully<Vec<double>>);
    }
}

template <class V>
SIMD_INLINE V float_remainder(V a, V b) {
    using Bits = MaskOf<V>;
    const Bits sign = Bits(b) & Bits(-V{});
    const V modulus = abs(b), r = reduce(V(Bits(a) ^ sign), modulus);
    // Adding +0 also turns -0 into +0.
    return V(Bits(r + V((r < 0) & Bits(modulus))) ^ sign);
}

}  // namespace ascend_ops
