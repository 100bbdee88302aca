// DFTs of up to 16 points, unrolled into registers.
#pragma once

#include "complex.h"

namespace ascend_ops::fft {

// Computes out[k] for k < N, a power of two, from the inputs in(First), in(First + Step) and so on.
template <int N, int First = 0, int Step = 1, class V, class In>
SIMD_INLINE void small_dft(const In& in, Complex<V>* out) {
    if constexpr (N == 1) {
        out[0] = in(First);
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
            const Complex<V> even = out[k], odd = out[k + N / 2];
            if (angle == 0) {
                out[k] = past_quarter ? minus_i(even, odd) : even + odd;
                out[k + N / 2] = past_quarter ? plus_i(even, odd) : even - odd;
                continue;
            }
            const V cosine = broadcast(ElementOf<V>(kCosines[angle]));
            const V tangent = broadcast(ElementOf<V>(kTangents[angle]));
            const V re = multiply_add(odd.im, tangent, odd.re), im = multiply_add(-odd.re, tangent, odd.im);
            if (past_quarter) {
                out[k] = {multiply_add(im, cosine, even.re), multiply_add(-re, cosine, even.im)};
                out[k + N / 2] = {multiply_add(-im, cosine, even.re), multiply_add(re, cosine, even.im)};
            } else {
                out[k] = {multiply_add(re, cosine, even.re), multiply_add(im, cosine, even.im)};
                out[k + N / 2] = {multiply_add(-re, cosine, even.re), multiply_add(-im, cosine, even.im)};
            }
        }
    }
}

}  // namespace ascend_ops::fft
