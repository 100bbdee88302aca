// A matrix in each vector lane, and the orthogonal transformations of it.
#pragma once

#include <algorithm>

#include "qr/reflector.h"
#include "unroll.h"

namespace ascend_ops::svd {

constexpr int64_t kRun = 32;  // the longest sum taken term by term
constexpr int kChains = 4;    // independent sums, which hide each other's latency

// Each matrix is scaled by a power of two, so that its largest element is near kPeak. The squares of all
// numbers from kFloor to far above kPeak are then normal.
template <class T>
constexpr T kPeak = sizeof(T) == 4 ? 0x1p32 : 0x1p256;
template <class T>
constexpr T kFloor = sizeof(T) == 4 ? 0x1p-50 : 0x1p-400;

template <class V>
struct Matrix {
    V* data;  // null for a factor that is not wanted
    int64_t rows, columns, row_stride, column_stride;

    V& operator()(int64_t row, int64_t column) const {
        return data[row * row_stride + column * column_stride];
    }
    Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
    Matrix from(int64_t row, int64_t column) const {
        return {&(*this)(row, column), rows - row, columns - column, row_stride, column_stride};
    }
};

// Sets `totals` to the products of the first column of v with Count columns of a, from row `top` down.
// It starts at the last row: a reflector's leading 1 would round away all small elements after it.
template <int Count, class V>
SIMD_INLINE void column_products(Matrix<V> v, Matrix<V> a, int64_t top, V* totals) {
    UNROLLED for (int k = 0; k < Count; ++k) totals[k] = V{};
    for (int64_t i = v.rows - 1; i >= top;) {
        V sums[Count] = {};
        for (const int64_t last = std::max(i + 1 - kRun, top); i >= last; --i) {
            UNROLLED for (int k = 0; k < Count; ++k) sums[k] = multiply_add(v(i, 0), a(i, k), sums[k]);
        }
        UNROLLED for (int k = 0; k < Count; ++k) totals[k] += sums[k];
    }
}

// Replaces the first column of a by the v of the reflector I - tau v v' that maps it to (beta, 0, ...).
template <class V>
NOT_INLINED void make_reflector(const Matrix<V>& matrix, V& beta, V& tau) {
    const Matrix<V> a = matrix;
    V tail_squared;
    column_products<1>(a, a, 1, &tail_squared);
    const auto reflector =
        a.rows > 1 ? tsqr::make_reflector(a(0, 0), tail_squared) : tsqr::Reflector<V>{a(0, 0), {}, {}};
    beta = reflector.beta, tau = reflector.tau;
    a(0, 0) = V{} + 1;
    for (int64_t i = 1; i < a.rows; ++i) a(i, 0) *= reflector.tail_scale;
}

// Multiplies a matrix from the left by the reflector in the first column of `reflector`.
template <class V>
NOT_INLINED void reflect(const Matrix<V>& reflector, V tau, const Matrix<V>& matrix) {
    const Matrix<V> v = reflector, whole = matrix;
    in_runs_of<kChains>(0, whole.columns, [&](int64_t first, auto run) INLINED {
        constexpr int count = run;
        const Matrix<V> a = whole.from(0, first);
        V w[count];
        column_products<count>(v, a, 0, w);
        UNROLLED for (int k = 0; k < count; ++k) w[k] *= -tau;
        for (int64_t i = 0; i < v.rows; ++i) {
            const V factor = v(i, 0);
            UNROLLED for (int k = 0; k < count; ++k) a(i, k) = multiply_add(factor, w[k], a(i, k));
        }
    });
}

// It maps (x, y) to (c x + s y, c y - s x).
template <class V>
struct Rotation {
    V c, s;
};

// Returns the rotation that maps (x, y) to (r, 0), and leaves r in x. If y is zero it is exactly the
// identity, so a lane that only waits for its neighbours keeps its values.
template <class V>
SIMD_INLINE Rotation<V> make_rotation(V& x, V y) {
    constexpr auto kLeast = kFloor<ElementOf<V>>;
    const V squared = multiply_add(x, x, y * y), r = sqrt(squared);
    const auto skipped = (y == 0) | (squared < kLeast * kLeast);
    const Rotation<V> rotation{skipped ? V{} + 1 : x / r, skipped ? V{} : y / r};
    x = skipped ? x : r;
    return rotation;
}

// Applies rotation k to columns k and k + 1, for each k in [first, end) in turn. The shared column stays in
// registers.
template <class V>
NOT_INLINED void rotate_columns(const Matrix<V>& matrix, const Rotation<V>* rotations, int64_t first,
                                int64_t end) {
    const Matrix<V> a = matrix;
    in_runs_of<kChains>(0, a.rows, [&](int64_t row, auto run) INLINED {
        constexpr int count = run;
        V x[count];
        UNROLLED for (int i = 0; i < count; ++i) x[i] = a(row + i, first);
        for (int64_t k = first; k < end; ++k) {
            const auto [c, s] = rotations[k];
            UNROLLED for (int i = 0; i < count; ++i) {
                const V y = in_register(a(row + i, k + 1));
                a(row + i, k) = multiply_add(c, x[i], s * y);
                x[i] = multiply_add(-s, x[i], c * y);
            }
        }
        UNROLLED for (int i = 0; i < count; ++i) a(row + i, end) = x[i];
    });
}

}  // namespace ascend_ops::svd
