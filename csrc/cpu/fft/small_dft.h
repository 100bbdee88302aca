// DFTs of up to 8 points, unrolled into registers.
#pragma once

#include "complex.h"

namespace ascend_ops::fft {

// Sets `plus` and `minus` to a + i factor b and a - i factor b.
template <class V>
SIMD_INLINE void add_turned(Complex<V> a, double factor, Complex<V> b, Complex<V>& plus, Complex<V>& minus) {
    const V f = broadcast(ElementOf<V>(factor));
    plus = {multiply_add(-b.im, f, a.re), multiply_add(b.re, f, a.im)};
    minus = {multiply_add(b.im, f, a.re), multiply_add(-b.re, f, a.im)};
}

template <class V>
SIMD_INLINE void dft_of_3(Complex<V> x0, Complex<V> x1, Complex<V> x2, Complex<V>* out) {
    const Complex<V> sum = x1 + x2;
    out[0] = x0 + sum;
    add_turned(scale_add(sum, broadcast(ElementOf<V>(-0.5)), x0), 0.86602540378443864676, x1 - x2, out[2],
               out[1]);
}

template <class V>
SIMD_INLINE void dft_of_5(Complex<V> x0, Complex<V> x1, Complex<V> x2, Complex<V> x3, Complex<V> x4,
                          Complex<V>* out) {
    using T = ElementOf<V>;
    // The cosines of one and two fifths of a turn, the sine of the first, and the ratio of the sines.
    const V near = broadcast(T(0.30901699437494742410)), far = broadcast(T(-0.80901699437494742410));
    constexpr double kSine = 0.95105651629515357212;
    const V ratio = broadcast(T(0.61803398874989484820));
    const Complex<V> outer = x1 + x4, inner = x2 + x3, outer_gap = x1 - x4, inner_gap = x2 - x3;
    out[0] = x0 + outer + inner;
    add_turned(scale_add(inner, far, scale_add(outer, near, x0)), kSine,
               scale_add(inner_gap, ratio, outer_gap), out[4], out[1]);
    add_turned(scale_add(inner, near, scale_add(outer, far, x0)), kSine,
               scale_add(outer_gap, -ratio, inner_gap), out[2], out[3]);
}

// Computes out[k] for k < N, which is at most 5, or 8, from the inputs in(First), in(First + Step) and so on.
template <int N, int First = 0, int Step = 1, class V, class In>
SIMD_INLINE void small_dft(const In& in, Complex<V>* out) {
    if constexpr (N == 1) {
        out[0] = in(First);
    } else if constexpr (N == 3) {
        dft_of_3(in(0), in(1), in(2), out);
    } else if constexpr (N == 5) {
        dft_of_5(in(0), in(1), in(2), in(3), in(4), out);
    } else {
        static_assert(N == 2 || N == 4 || N == 8);
        small_dft<N / 2, First + Step, 2 * Step>(in, out + N / 2);
        small_dft<N / 2, First, 2 * Step>(in, out);
#pragma GCC unroll 4
        for (int k = 0; k < N / 2; ++k) {
            const Complex<V> even = out[k], odd = out[k + N / 2];
            const int eighths = 8 * k / N;
            if (eighths == 0) out[k] = even + odd, out[k + N / 2] = even - odd;
            if (eighths == 2) out[k] = minus_i(even, odd), out[k + N / 2] = plus_i(even, odd);
            if (eighths % 2 == 0) continue;
            // These roots are -i (1 + i) / sqrt 2 and -i (1 - i) / sqrt 2, so the last step is a
            // multiply-add.
            const Complex<V> turned = eighths == 1 ? plus_i(odd, odd) : minus_i(odd, odd);
            add_turned(even, M_SQRT1_2, turned, out[k + N / 2], out[k]);
        }
    }
}

}  // namespace ascend_ops::fft
