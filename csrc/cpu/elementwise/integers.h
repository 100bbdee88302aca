// Integer remainders without an integer division, which no vector unit has. Quotients are estimated in floats
// of the integers' width, and their multiples subtracted in wrapping arithmetic. A divisor of 0 subtracts
// nothing whatever the estimate, and so gives the dividend.
#pragma once

#include <algorithm>

#include "elementwise/rounding.h"
#include "simd.h"

namespace ascend_ops {

// Remainders for int32_t and int64_t.
template <class T>
struct WideRemainder {
    using Operand = T;
    static constexpr int kWidth = kLanes<T>, kOutputs = 1;

    using Real = std::conditional_t<sizeof(T) == 8, double, float>;
    using Reals = Vec<Real>;
    using Signed = Vec<T>;
    using Wrapping = Vec<std::make_unsigned_t<T>>;
    using Words = Vec<uint32_t>;

    // AVX2 cannot convert 64-bit integers. Each half becomes the last bits of a double instead.
    static SIMD_INLINE Reals upper_half(Signed value, double bias) {
        return Reals((Wrapping(value) >> 32) ^ (bit_cast<uint64_t>(0x1p84) | 0x80000000)) -
               (0x1p84 + 0x1p63 + bias);
    }

    // Returns the lower half plus 2^52.
    static SIMD_INLINE Reals lower_half(Signed value) {
        constexpr int kWords = kLanes<uint32_t>;
        return Reals(shuffle<kWords>(Words(value), Words(broadcast(0x1p52)),
                                     [](int i) { return i + i % 2 * kWords; }));
    }

    static SIMD_INLINE Reals to_real(Signed value) {
        if constexpr (sizeof(T) == 4 || kAvx512) {
            return __builtin_convertvector(value, Reals);
        } else {
            return upper_half(value, 0x1p52) + lower_half(value);
        }
    }

    // The error is toward 0: an upper quotient of 1/2 that was rounded up could leave more than T holds.
    static SIMD_INLINE Reals inverse_of(Signed b) {
        return (1 - 4 * std::numeric_limits<Real>::epsilon()) / to_real(b);
    }

    // Leaves a value that is congruent to a and no larger, whose quotient has half as many bits.
    static SIMD_INLINE Signed remove_upper_quotient(Signed a, Signed b, Reals inverse) {
        constexpr int kHalf = 4 * sizeof(T);
        // The sum's last bits are the quotient's upper half, and the shift drops what its others contribute.
        const Words upper =
            Words(multiply_add(to_real(a), inverse, broadcast(kRounder<Real> * Real(T(1) << kHalf))));
        return Signed(Wrapping(a) - (Wrapping(upper * Words(b)) << kHalf));
    }

    // Returns the remainder, if the quotient has at most half of T's bits.
    static SIMD_INLINE Signed finish(Signed a, Signed b, Reals inverse) {
        const Reals rounder = broadcast(kRounder<Real>);
        const Wrapping nearest = Wrapping(multiply_add(to_real(a), inverse, rounder)) - Wrapping(rounder);
        const Wrapping r = Wrapping(a) - nearest * Wrapping(b);
        if constexpr (kAvx512) return Signed(((Signed(r) ^ b) < 0) & (r != 0) ? r + Wrapping(b) : r);
        // r has the wrong sign exactly when r + (b < 0 ? -1 : 0) and b differ in sign.
        const Wrapping wrong = Wrapping((Signed(r + Wrapping(b < 0)) ^ b) < 0);
        return Signed(r + (wrong & Wrapping(b)));
    }

    // Does each step on several vectors, because a core cannot overlap such long dependency chains by itself.
    template <int Count, class A, class B>
    static SIMD_INLINE void of_any_divisor(A a, B b, T* out, int64_t at) {
        Signed rests[Count], divisors[Count];
        Reals inverses[Count];
#pragma GCC unroll 4
        for (int v = 0; v < Count; ++v) {
            divisors[v] = b.vector(at + v * kWidth);
            inverses[v] = inverse_of(divisors[v]);
        }
#pragma GCC unroll 4
        for (int v = 0; v < Count; ++v)
            rests[v] = remove_upper_quotient(a.vector(at + v * kWidth), divisors[v], inverses[v]);
#pragma GCC unroll 4
        for (int v = 0; v < Count; ++v)
            store(out + at + v * kWidth, finish(rests[v], divisors[v], inverses[v]));
    }

    // Returns whether no divisor is 0 or past 2^37. The moduli of hashing are such divisors.
    template <class B>
    static SIMD_INLINE bool are_short(B b, int64_t begin, int64_t end) {
        Wrapping biased{};
        for (int64_t i = begin; i < end; i += kWidth)
            biased |= (Wrapping(b.vector(i)) + (T(1) << 37)) | Wrapping(b.vector(i) == 0);
        return !any(biased >> 38 != 0);
    }

    // With a short divisor, fused multiply-adds keep every step exact in doubles. That halves the
    // instructions where 64-bit integers cannot be multiplied.
    static SIMD_INLINE Signed of_short_divisor(Signed a, Signed b) {
        const Reals rounder = broadcast(kRounder<double>), coarse_rounder = rounder * 0x1p13;
        const Reals divisor = Reals(b + Signed(rounder)) - rounder, inverse = 1 / divisor;
        const Reals upper = upper_half(a, 0),
                    coarse = multiply_add(upper, inverse, coarse_rounder) - coarse_rounder;
        const Reals rest = multiply_add(-coarse, divisor, upper) + (lower_half(a) - 0x1p52);
        // |rest| < 2^50. The offset turns rounding into a floor, with half of 1 / |b| to spare for errors.
        const Reals offset = multiply_add(abs(inverse), broadcast(0.5), broadcast(-0.5));
        const Reals floor = (multiply_add(rest, inverse, offset) + rounder) - rounder;
        return Signed(multiply_add(-floor, divisor, rest + rounder)) - Signed(rounder);
    }

    template <class A, class B>
    static SIMD_INLINE void apply(A a, B b, T* out, int64_t count) {
        constexpr int kTogether = 4;
        constexpr int64_t kChunk = 64 * kWidth, kGroup = kTogether * kWidth;
        for (int64_t begin = 0; begin < count; begin += kChunk) {
            const int64_t end = std::min(begin + kChunk, count);
            int64_t i = begin;
            if constexpr (sizeof(T) == 8 && kFusedMultiplyAdd && !kAvx512) {
                if (are_short(b, begin, B::kStride ? end : begin + kWidth)) {
                    for (; i < end; i += kWidth) {
                        // Without this, the core would wait idle for the next chunk's divisors.
                        prefetch(b.at(i), kChunk * sizeof(T));
                        store(out + i, of_short_divisor(a.vector(i), b.vector(i)));
                    }
                }
            }
            for (; i + kGroup <= end; i += kGroup) of_any_divisor<kTogether>(a, b, out, i);
            for (; i < end; i += kWidth) of_any_divisor<1>(a, b, out, i);
        }
    }
};

// 8- and 16-bit integers are taken out of the 32-bit words that they share, which needs no shuffle.
template <class T>
struct PackedRemainder {
    using Operand = T;
    static constexpr int kWidth = kLanes<T>, kOutputs = 1;

    template <class A, class B>
    static SIMD_INLINE void apply(A a, B b, T* out, int64_t count) {
        using Wide = WideRemainder<int32_t>;
        using Words = Vec<uint32_t>;
        using Extended = std::conditional_t<std::is_signed_v<T>, Vec<int32_t>, Words>;
        constexpr int kBits = 8 * sizeof(T);
        for (int64_t i = 0; i < count; i += kWidth) {
            Words result{};
#pragma GCC unroll 4
            for (int shift = 0; shift < 32; shift += kBits) {
                const auto field = [shift](Vec<T> packed) {
                    return Vec<int32_t>(Extended(Words(packed) << (32 - kBits - shift)) >> (32 - kBits));
                };
                const auto divisor = field(b.vector(i));
                const auto r = Wide::finish(field(a.vector(i)), divisor, Wide::inverse_of(divisor));
                result |= (Words(r) & ((1u << kBits) - 1)) << shift;
            }
            store(out + i, Vec<T>(result));
        }
    }
};

}  // namespace ascend_ops
