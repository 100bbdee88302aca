// Complex numbers with separate parts, for scalars and for vectors of them.
#pragma once

#include "../simd.h"

namespace ascend_ops::fft {

template <class V>
struct Complex {
    using Part = V;
    V re, im;

    Complex() = default;
    SIMD_INLINE Complex(V real, V imaginary) : re(real), im(imaginary) {}

    // GCC copies a plain struct in 16-byte pieces, and a wider load of those stalls.
    SIMD_INLINE Complex(const Complex& other) : re(other.re), im(other.im) {}
    SIMD_INLINE Complex& operator=(const Complex& other) {
        re = other.re;
        im = other.im;
        return *this;
    }
};

// One complex number in every lane.
template <class T>
using ComplexVec = Complex<Vec<T>>;

template <class T>
SIMD_INLINE ComplexVec<T> zeros() {
    return {Vec<T>{}, Vec<T>{}};
}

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

// Returns conj(a * b), without a negation of its own.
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

// a + i factor b
template <class V>
SIMD_INLINE Complex<V> plus_i(Complex<V> a, double factor, Complex<V> b) {
    const V f = broadcast(ElementOf<V>(factor));
    return {multiply_add(-b.im, f, a.re), multiply_add(b.re, f, a.im)};
}

// a - i factor b
template <class V>
SIMD_INLINE Complex<V> minus_i(Complex<V> a, double factor, Complex<V> b) {
    const V f = broadcast(ElementOf<V>(factor));
    return {multiply_add(b.im, f, a.re), multiply_add(-b.re, f, a.im)};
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

// These load and store PyTorch's layout, in which the parts alternate.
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

// Stores the last lane first. Lanes are reversed inside 16-byte blocks, where it is cheap, and then the
// blocks are reversed.
template <class V>
SIMD_INLINE void store_interleaved_in_reverse(ElementOf<V>* to, Complex<V> z) {
    constexpr int N = kLanesOf<V>, B = 16 / sizeof(ElementOf<V>);
    const V re = shuffle<N>(z.re, z.re, [](int i) { return i ^ (B - 1); });
    const V im = shuffle<N>(z.im, z.im, [](int i) { return i ^ (B - 1); });
    const V low = shuffle<N>(re, im, [](int i) { return i / B * B + i % B / 2 + i % 2 * N; });
    const V high = shuffle<N>(re, im, [](int i) { return i / B * B + (B + i % B) / 2 + i % 2 * N; });
    constexpr auto source = [](int i) { return N - B - i / (2 * B) * B + i / B % 2 * N + i % B; };
    store(to, shuffle<N>(low, high, source));
    store(to + N, shuffle<N>(low, high, [](int i) {
              return N - B - (i + N) / (2 * B) * B + (i + N) / B % 2 * N + i % B;
          }));
}

}  // namespace ascend_ops::fft
