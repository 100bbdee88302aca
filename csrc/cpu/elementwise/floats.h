// Exact float remainders. For an integer q near a / b, the value a - q * b is representable, so it is exact
// if the product is not rounded. The only rounding is the final addition of b to a remainder of wrong sign.
// A narrower type may be computed in a wider: each has over twice the digits of the one before, so a sum
// that is rounded through them in turn is rounded correctly.
#pragma once

#include <algorithm>
#include <limits>

#include "elementwise/rounding.h"
#include "half.h"
#include "simd.h"

namespace ascend_ops {

// Without a fused multiply-add, a product is exact only for factors of half a double's digits.
template <class V>
SIMD_INLINE V leading_26_bits(V value) {
    return V(MaskOf<V>(value) & -(int64_t(1) << 27));
}

// Returns a - q * divisor. Without a fused multiply-add, V must hold doubles and q must have at most 26
// significant bits.
template <class V>
SIMD_INLINE V subtract_multiple(V a, V q, V divisor) {
    if constexpr (kFusedMultiplyAdd) {
        return multiply_add(-q, divisor, a);
    } else {
        const V leading = leading_26_bits(divisor);
        return (a - q * leading) - q * (divisor - leading);
    }
}

// Returns `value`, negated where b is negative.
template <class V>
SIMD_INLINE V flip_by(V value, V b) {
    using Bits = MaskOf<V>;
    return V(Bits(value) ^ (Bits(b) & Bits(-V{})));
}

// Turns a remainder of flip_by(a, b) in (-|b|, |b|) into the remainder of a that has the sign of b.
template <class V>
SIMD_INLINE V with_sign_of(V r, V b) {
    // Adding +0 also turns -0 into +0.
    return flip_by(r + V((r < 0) & MaskOf<V>(abs(b))), b);
}

// Removes as many bits of the quotient as one exact product can. The modulus is finite and positive.
SIMD_INLINE Vec<double> reduce_one_round(Vec<double> r, Vec<double> modulus) {
    const Vec<double> magnitude = abs(r);
    // A multiple of the modulus by which the quotient is finite. Doubles span less than 2^3000.
    Vec<double> divisor = modulus;
    for (int i = 0; i < 2; ++i) divisor = divisor * 0x1p1000 < magnitude ? divisor * 0x1p1000 : divisor;
    // The ratio is truncated, so that the product cannot overflow.
    const Vec<double> ratio = magnitude / divisor, nearest = (ratio + 0x1p52) - 0x1p52;
    Vec<double> q = ratio >= 0x1p52 ? ratio : nearest > ratio ? nearest - 1 : nearest;
    if constexpr (!kFusedMultiplyAdd) q = leading_26_bits(q);
    return subtract_multiple(r, copysign(q, r), divisor);
}

// r[i] = r[i] mod b[i] for any quotient and any special value. `count` is a multiple of the lanes.
inline void remainders_of_any(double* r, const double* b, int64_t count) {
    constexpr int N = kLanes<double>;
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const Vec<double> not_a_number = broadcast(std::numeric_limits<double>::quiet_NaN());
    for (int64_t i = 0; i < count; i += N) {
        const Vec<double> dividend = load(r + i), divisor = load(b + i);
        store(r + i,
              (abs(dividend) < kInfinity) & (abs(divisor) > 0) ? flip_by(dividend, divisor) : not_a_number);
    }
    // Each round covers all vectors, so their dependency chains overlap. NaN and an infinite modulus need no
    // round.
    for (bool reducing = true; reducing;) {
        MaskOf<Vec<double>> still_due{};
        for (int64_t i = 0; i < count; i += N) {
            const Vec<double> before = load(r + i), modulus = abs(load(b + i));
            const auto due = abs(before) >= modulus;
            if (!any(due)) continue;
            const Vec<double> after = due ? reduce_one_round(before, modulus) : before;
            still_due |= abs(after) >= modulus;
            store(r + i, after);
        }
        reducing = any(still_due);
    }
    for (int64_t i = 0; i < count; i += N) store(r + i, with_sign_of(load(r + i), load(b + i)));
}

// Computes remainders in one round, without a branch, and records whether one round was enough for all.
template <class Real>
class OneRound {
public:
    template <class V>
    SIMD_INLINE V remainder(V a, V b) {
        if constexpr (kAvx512) {
            const V q = floor_of_quotient(a, b);
            note(q, abs(b));
            return copysign(subtract_multiple(a, q, b), b);
        } else if constexpr (std::is_same_v<ElementOf<V>, Real>) {
            const V dividend = flip_by(a, b), modulus = abs(b), ratio = dividend / modulus;
            note(ratio, modulus);
            const V q = (ratio + kRounder<Real>)-kRounder<Real>;
            return with_sign_of(subtract_multiple(dividend, q, modulus), b);
        } else {
            using Wide = Vec<Real, kLanesOf<V>>;
            const Wide wide_a = __builtin_convertvector(a, Wide), wide_b = __builtin_convertvector(b, Wide);
            const auto low = remainder(low_half(wide_a), low_half(wide_b));
            return __builtin_convertvector(concatenate(low, remainder(high_half(wide_a), high_half(wide_b))),
                                           V);
        }
    }

    SIMD_INLINE bool sufficed() const {
        constexpr Real kRatio = kFusedMultiplyAdd ? kRoundable<Real> : Real(0x1p26);
        // A product that is not fused must not overflow either.
        constexpr Real kModulus = std::numeric_limits<Real>::max() / (kFusedMultiplyAdd ? 1 : 2 * kRatio);
        return !any((largest_ratio_ >= kRatio) | (largest_modulus_ > kModulus));
    }

private:
    // NaN is ignored here, and reaches the result by itself.
    SIMD_INLINE void note(Vec<Real> ratio, Vec<Real> modulus) {
        largest_ratio_ = larger(abs(ratio), largest_ratio_);
        largest_modulus_ = larger(modulus, largest_modulus_);
    }

    Vec<Real> largest_ratio_{}, largest_modulus_{};
};

template <class T>
struct FloatRemainder {
    using Operand = std::conditional_t<kIsHalf<T>, uint16_t, T>;
    static constexpr bool kPaired = std::is_same_v<T, BFloat16>;
    static constexpr int kWidth = kPaired ? kLanes<uint16_t> : kLanes<Computed<T>>, kOutputs = 1;
    static constexpr int64_t kChunk = 512;
    using Operands = Vec<Operand, kWidth>;
    using Round = OneRound<std::conditional_t<kFusedMultiplyAdd, Computed<T>, double>>;

    static SIMD_INLINE Operands of(Operands a, Operands b, Round& round) {
        if constexpr (kPaired) {
            // A bfloat16 is the upper half of a float, so the two in a word come apart without a shuffle.
            using Words = Vec<uint32_t>;
            const auto of_upper = [&](Words a_bits, Words b_bits) __attribute__((always_inline)) {
                // No NaN here has low bits that could carry.
                const Words r = Words(round.remainder(Vec<float>(a_bits), Vec<float>(b_bits)));
                return r + 0x7fff + ((r >> 16) & 1);
            };
            const Words even = of_upper(Words(a) << 16, Words(b) << 16);
            const Words odd = of_upper(Words(a) & 0xffff0000, Words(b) & 0xffff0000);
            return Operands((even >> 16) | (odd & 0xffff0000));
        } else if constexpr (kIsHalf<T>) {
            return T::narrow(round.remainder(T::widen(a), T::widen(b)));
        } else {
            return round.remainder(a, b);
        }
    }

    __attribute__((noinline)) static void redo(const Operand* a, int64_t a_stride, const Operand* b,
                                               int64_t b_stride, Operand* out, int64_t count) {
        double r[kChunk], divisors[kChunk];
        convert_run(reinterpret_cast<const T*>(a), a_stride, count, r);
        convert_run(reinterpret_cast<const T*>(b), b_stride, count, divisors);
        remainders_of_any(r, divisors, count);
        convert_run(r, 1, count, reinterpret_cast<T*>(out));
    }

    template <class A, class B>
    static SIMD_INLINE void apply(A a, B b, Operand* out, int64_t count) {
        for (int64_t begin = 0; begin < count; begin += kChunk) {
            const int64_t end = std::min(begin + kChunk, count);
            Round round;
            for (int64_t i = begin; i < end; i += kWidth) store(out + i, of(a.vector(i), b.vector(i), round));
            if (!round.sufficed())
                redo(a.at(begin), A::kStride, b.at(begin), B::kStride, out + begin, end - begin);
        }
    }
};

}  // namespace ascend_ops
