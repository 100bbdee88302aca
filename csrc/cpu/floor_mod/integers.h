// Integer remainders without an integer division, which no vector unit has. Quotients are estimated in floats
// of the integers' width, and their multiples subtracted in wrapping arithmetic. A divisor of 0 subtracts
// nothing whatever the estimate, and so gives the dividend.
#pragma once

#include "floor_mod/rounding.h"
#include "simd.h"

namespace ascend_ops {

template <class T>
struct IntegerRemainder {
    static constexpr int kHalfBits = 4 * sizeof(T);
    using Real = std::conditional_t<sizeof(T) == 8, double, float>;
    using Signed = Vec<T>;
    using Wrapping = Vec<std::make_unsigned_t<T>>;
    using Reals = Vec<Real>;

    static SIMD_INLINE Reals to_real(Signed value) {
        if constexpr (sizeof(T) == 4) {
            return __builtin_convertvector(value, Reals);
        } else {
            // AVX2 cannot convert 64-bit integers. Each half becomes the last bits of a double instead.
            const Reals high = Reals((Wrapping(value) >> 32) ^ (bit_cast<uint64_t>(0x1p84) | 0x80000000));
            const Reals low = Reals((Wrapping(value) & 0xffffffff) | bit_cast<uint64_t>(0x1p52));
            return (high - (0x1p84 + 0x1p63 + 0x1p52)) + low;
        }
    }

    // The integer nearest to a * factor, which is below kRoundable.
    static SIMD_INLINE Wrapping nearest(Signed a, Reals factor) {
        const Reals rounder = broadcast(kRounder<Real>);
        return Wrapping(multiply_add(to_real(a), factor, rounder)) - Wrapping(rounder);
    }

    // For quotients that one estimate resolves.
    static SIMD_INLINE Signed of_small_quotient(Signed a, Signed b, Reals inverse) {
        const Signed r = Signed(Wrapping(a) - nearest(a, inverse) * Wrapping(b));
        return r + (((r ^ b) < 0) & (r != 0) & b);
    }

    static SIMD_INLINE Signed of(Signed a, Signed b) {
        const Reals inverse = 1 / to_real(b);
        // The quotient's upper half. It errs toward 0, so that what is left is no larger than a.
        constexpr Real kUpper = (1 - 8 * std::numeric_limits<Real>::epsilon()) / Real(T(1) << kHalfBits);
        using Words = Vec<uint32_t>;
        const Wrapping multiple = Wrapping(Words(nearest(a, inverse * kUpper)) * Words(b)) << kHalfBits;
        return of_small_quotient(Signed(Wrapping(a) - multiple), b, inverse);
    }
};

// Narrow integers are taken out of the 32-bit words that they share, which needs no shuffle.
template <class T>
SIMD_INLINE Vec<T> packed_remainder(Vec<T> a, Vec<T> b) {
    using Remainder = IntegerRemainder<int32_t>;
    using Words = Vec<uint32_t>;
    using Extended = std::conditional_t<std::is_signed_v<T>, Vec<int32_t>, Words>;
    constexpr int kBits = 8 * sizeof(T);
    Words result{};
#pragma GCC unroll 4
    for (int shift = 0; shift < 32; shift += kBits) {
        const auto field = [shift](Vec<T> packed) {
            return Vec<int32_t>(Extended(Words(packed) << (32 - kBits - shift)) >> (32 - kBits));
        };
        const auto r = Remainder::of_small_quotient(field(a), field(b), 1 / Remainder::to_real(field(b)));
        result |= (Words(r) & ((1u << kBits) - 1)) << shift;
    }
    return Vec<T>(result);
}

}  // namespace ascend_ops
