// DFTs of up to 16 points, unrolled into registers. Z is a Complex or a Paired vector.
#pragma once

#include "complex.h"

namespace ascend_ops::fft {

// a + factor b
template <class Z>
SIMD_INLINE Z plus(Z a, double factor, Z b) {
    return scale_add(b, broadcast(ElementOf<typename Z::Part>(factor)), a);
}

template <class Z>
SIMD_INLINE void dft_of_3(Z x0, Z x1, Z x2, Z* out) {
    constexpr double kSine = 0.86602540378443864676;
    const Z sum = x1 + x2, gap = x1 - x2, cosines = plus(x0, -0.5, sum);
    out[0] = x0 + sum;
    out[1] = minus_i(cosines, kSine, gap), out[2] = plus_i(cosines, kSine, gap);
}

template <class Z>
SIMD_INLINE void dft_of_5(Z x0, Z x1, Z x2, Z x3, Z x4, Z* out) {
    // The cosines of one and two fifths of a turn, the sine of the first, and the ratio of the sines.
    constexpr double kNear = 0.30901699437494742410, kFar = -0.80901699437494742410;
    constexpr double kSine = 0.95105651629515357212, kRatio = 0.61803398874989484820;
    const Z outer = x1 + x4, inner = x2 + x3, outer_gap = x1 - x4, inner_gap = x2 - x3;
    out[0] = x0 + outer + inner;
    Z cosines = plus(plus(x0, kNear, outer), kFar, inner), sines = plus(outer_gap, kRatio, inner_gap);
    out[1] = minus_i(cosines, kSine, sines), out[4] = plus_i(cosines, kSine, sines);
    cosines = plus(plus(x0, kFar, outer), kNear, inner), sines = plus(inner_gap, -kRatio, outer_gap);
    out[2] = plus_i(cosines, kSine, sines), out[3] = minus_i(cosines, kSine, sines);
}

// Computes out[k] for k < N, which is 3, 5 or a power of two, from the inputs in(First), in(First + Step) and
// so on.
template <int N, int First = 0, int Step = 1, class Z, class In>
SIMD_INLINE void small_dft(const In& in, Z* out) {
    if constexpr (N == 1) {
        out[0] = in(First);
    } else if constexpr (N == 3) {
        dft_of_3(in(0), in(1), in(2), out);
    } else if constexpr (N == 5) {
        dft_of_5(in(0), in(1), in(2), in(3), in(4), out);
    } else {
        // The angles are k sixteenths of a turn. A root is cos * (1 - i tan), which makes every step a
        // multiply-add.
        constexpr double kCosines[] = {1, 0.92387953251128675613, M_SQRT1_2, 0.38268343236508977173};
        constexpr double kTangents[] = {0, M_SQRT2 - 1, 1, M_SQRT2 + 1};
        small_dft<N / 2, First + Step, 2 * Step>(in, out + N / 2);
        small_dft<N / 2, First, 2 * Step>(in, out);
#pragma GCC unroll 8
        for (int k = 0; k < N / 2; ++k) {
            const int angle = k * 16 / N % 4;
            const bool past_quarter = 4 * k >= N;
            const Z even = out[k], odd = out[k + N / 2];
            if (angle == 0) {
                out[k] = past_quarter ? minus_i(even, odd) : even + odd;
                out[k + N / 2] = past_quarter ? plus_i(even, odd) : even - odd;
                continue;
            }
            const double cosine = kCosines[angle];
            const Z turned = minus_i(odd, kTangents[angle], odd);
            out[k] = past_quarter ? minus_i(even, cosine, turned) : plus(even, cosine, turned);
            out[k + N / 2] = past_quarter ? plus_i(even, cosine, turned) : plus(even, -cosine, turned);
        }
    }
}

}  // namespace ascend_ops::fft
