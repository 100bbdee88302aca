// Complex numbers whose parts stay side by side in the lanes, as they do in memory.
#pragma once

#include "../simd.h"

namespace ascend_ops::fft {

template <class V>
struct Paired {
    using Part = V;
    V values;

    SIMD_INLINE V swapped() const {
        return shuffle<kLanesOf<V>>(values, values, [](int i) { return i ^ 1; });
    }

    // Returns the factor that turns swapped parts into a product with `imaginary` times i.
    static SIMD_INLINE V times_i(ElementOf<V> imaginary) {
        return interleave(broadcast(-imaginary), broadcast(imaginary)).first;
    }
};

template <class V>
SIMD_INLINE Paired<V> operator+(Paired<V> a, Paired<V> b) {
    return {a.values + b.values};
}

template <class V>
SIMD_INLINE Paired<V> operator-(Paired<V> a, Paired<V> b) {
    return {a.values - b.values};
}

// a * factor + b
template <class V>
SIMD_INLINE Paired<V> scale_add(Paired<V> a, V factor, Paired<V> b) {
    return {multiply_add(a.values, factor, b.values)};
}

// a + i factor b
template <class V>
SIMD_INLINE Paired<V> plus_i(Paired<V> a, double factor, Paired<V> b) {
    return {multiply_add(b.swapped(), a.times_i(factor), a.values)};
}

// a - i factor b
template <class V>
SIMD_INLINE Paired<V> minus_i(Paired<V> a, double factor, Paired<V> b) {
    return {multiply_add(-b.swapped(), a.times_i(factor), a.values)};
}

template <class V>
SIMD_INLINE Paired<V> plus_i(Paired<V> a, Paired<V> b) {
    return plus_i(a, 1, b);
}

template <class V>
SIMD_INLINE Paired<V> minus_i(Paired<V> a, Paired<V> b) {
    return minus_i(a, 1, b);
}

}  // namespace ascend_ops::fft
