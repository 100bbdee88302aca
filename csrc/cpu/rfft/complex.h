// Complex numbers with separate parts, for scalars and for vectors of them.
#pragma once

#include "../simd.h"

namespace ascend_ops::fft {

template <class V>
struct Complex {
    V re, im;
};

// One complex number in every lane.
template <class T>
using ComplexVec = Complex<Vec<T>>;

template <class V>
SIMD_INLINE Complex<V> operator+(Complex<V> a, Complex<V> b) {
    return {a.re + b.re, a.im + b.im};
}

template <class V>
SIMD_INLINE Complex<V> operator-(Complex<V> a, Complex<V> b) {
    return {a.re - b.re, a.im - b.im};
}

template <class V>
SIMD_INLINE Complex<V> operator*(Complex<V> a, Complex<V> b) {
    return {multiply_add(-a.im, b.im, a.re * b.re), multiply_add(a.re, b.im, a.im * b.re)};
}

template <class V>
SIMD_INLINE Complex<V> operator*(Complex<V> a, V factor) {
    return {a.re * factor, a.im * factor};
}

// a * factor + b
template <class V>
SIMD_INLINE Complex<V> scale_add(Complex<V> a, V factor, Complex<V> b) {
    return {multiply_add(a.re, factor, b.re), multiply_add(a.im, factor, b.im)};
}

template <class V>
SIMD_INLINE Complex<V> conj(Complex<V> a) {
    return {a.re, -a.im};
}

// conj(a * b), without a negation of its own.
template <class V>
SIMD_INLINE Complex<V> conj_product(Complex<V> a, Complex<V> b) {
    return {multiply_add(-a.im, b.im, a.re * b.re), multiply_add(-a.re, b.im, -(a.im * b.re))};
}

// a + ib
template <class V>
SIMD_INLINE Complex<V> plus_i(Complex<V> a, Complex<V> b) {
    return {a.re - b.im, a.im + b.re};
}

// a - ib
template <class V>
SIMD_INLINE Complex<V> minus_i(Complex<V> a, Complex<V> b) {
    return {a.re + b.im, a.im - b.re};
}

template <class T>
SIMD_INLINE ComplexVec<T> in_all_lanes(const Complex<T>& z) {
    return {broadcast(z.re), broadcast(z.im)};
}

template <class T>
SIMD_INLINE void set_lane(ComplexVec<T>& vector, int lane, Complex<T> z) {
    vector.re[lane] = z.re;
    vector.im[lane] = z.im;
}

// From and to PyTorch's layout, in which the parts alternate.
template <class T>
SIMD_INLINE ComplexVec<T> load_interleaved(const T* from) {
    const auto [re, im] = deinterleave(load(from), load(from + kLanes<T>));
    return {re, im};
}

template <class V>
SIMD_INLINE void store_interleaved(ElementOf<V>* to, Complex<V> z) {
    const auto [first, second] = interleave(z.re, z.im);
    store(to, first);
    store(to + kLanesOf<V>, second);
}

}  // namespace ascend_ops::fft
