// The order of the values, and the signs of the vectors.
#pragma once

#include "svd/matrices.h"

namespace ascend_ops::svd {

template <class V>
SIMD_INLINE void swap_if(MaskOf<V> lanes, V& a, V& b) {
    const V first = a, second = b;
    a = lanes ? second : first;
    b = lanes ? first : second;
}

// Sorts the values so that `direction` times them ascends, and moves the columns of u and v with them.
// Batcher's merge exchange makes the same comparisons in every lane.
template <class V>
NOT_INLINED void sort(V* values, int64_t n, ElementOf<V> direction, Matrix<V> u, Matrix<V> v) {
    const auto order = [&](int64_t j, int64_t k) {
        const auto lanes = direction * values[j] > direction * values[k];
        swap_if(lanes, values[j], values[k]);
        for (const Matrix<V>& vectors : {u, v}) {
            if (!vectors.data || !any(lanes)) continue;
            for (int64_t i = 0; i < vectors.rows; ++i) swap_if(lanes, vectors(i, j), vectors(i, k));
        }
    };
    int64_t top = 1;
    while (2 * top < n) top *= 2;
    for (int64_t bit = top; bit > 0; bit /= 2) {
        for (int64_t span = top, distance = bit, side = 0; distance > 0;
             distance = span - bit, span /= 2, side = bit) {
            for (int64_t j = 0; j + distance < n; ++j) {
                if ((j & bit) == side) order(j, j + distance);
            }
        }
    }
}

// Returns the sign of the first element of largest magnitude in column j.
template <class V>
V leading_sign(Matrix<V> vectors, int64_t j) {
    V largest{}, leader{};
    for (int64_t i = 0; i < vectors.rows; ++i) {
        const V size = abs(vectors(i, j));
        leader = size > largest ? vectors(i, j) : leader;
        largest = larger(size, largest);
    }
    return copysign(V{} + 1, leader);
}

}  // namespace ascend_ops::svd
