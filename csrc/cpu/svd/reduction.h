// Householder reductions to a diagonal d and one neighbouring diagonal e, and the products of their
// reflectors.
#pragma once

#include "svd/matrices.h"

namespace ascend_ops::svd {

// Reduces a tall or square a to an upper bidiagonal. Its columns then hold the left reflectors, and its rows
// the right ones.
template <class V>
void bidiagonalise(Matrix<V> a, V* d, V* e, V* left_taus, V* right_taus) {
    for (int64_t j = 0; j < a.columns; ++j) {
        make_reflector(a.from(j, j), d[j], left_taus[j]);
        if (j + 1 == a.columns) break;
        if (j + 1 < a.rows) reflect(a.from(j, j), left_taus[j], a.from(j, j + 1));
        const Matrix<V> row = a.from(j, j + 1).transposed();
        make_reflector(row, e[j], right_taus[j]);
        if (row.rows > 1) reflect(row, right_taus[j], row.from(0, 1));
    }
}

// Multiplies the symmetric matrix in the lower triangle of a by a reflector from both sides. That is
// a - v w' - w v', where w = p - (tau p'v / 2) v and p = tau a v. The columns of a and v are contiguous.
template <class V>
void reflect_both_sides(const V* v, V tau, Matrix<V> a, V* w) {
    const int64_t n = a.rows;
    V overlap{};
    for (int64_t j = n - 1; j >= 0; --j) {
        const V* const column = &a(0, j);
        const V factor = v[j];
        V sums[2] = {};
        for (int64_t i = n - 1; i > j; --i) {
            w[i] = multiply_add(column[i], factor, w[i]);
            sums[0] = std::exchange(sums[1], multiply_add(column[i], v[i], sums[0]));
        }
        w[j] = multiply_add(column[j], factor, sums[0] + sums[1]);
    }
    for (int64_t i = n - 1; i >= 0; --i) overlap = multiply_add(w[i] *= tau, v[i], overlap);
    for (int64_t i = 0; i < n; ++i) w[i] = multiply_add(overlap * tau / -2, v[i], w[i]);
    for (int64_t j = 0; j < n; ++j) {
        V* const column = &a(0, j);
        const V of_v = -w[j], of_w = -v[j];
        for (int64_t i = j; i < n; ++i) column[i] += multiply_add(of_v, v[i], of_w * w[i]);
    }
}

// Reduces the symmetric matrix in the lower triangle of a to a tridiagonal. The reflectors replace it.
template <class V>
void tridiagonalise(Matrix<V> a, V* d, V* e, V* taus, V* scratch) {
    for (int64_t j = 0; j < a.rows; ++j) {
        d[j] = a(j, j);
        if (j + 1 == a.rows) break;
        make_reflector(a.from(j + 1, j), e[j], taus[j]);
        if (j + 2 < a.rows) reflect_both_sides(&a(j + 1, j), taus[j], a.from(j + 1, j + 1), scratch);
    }
}

// Sets q to the leading columns of the product of the reflectors that start on the diagonal of `reflectors`.
// The two may be the same matrix.
template <class V>
NOT_INLINED void multiply_out(Matrix<V> reflectors, const V* taus, Matrix<V> q) {
    for (int64_t j = q.columns - 1; j >= 0; --j) {
        for (int64_t k = j + 1; k < q.columns; ++k) q(j, k) = V{};
        if (j + 1 < q.columns) reflect(reflectors.from(j, j), taus[j], q.from(j, j + 1));
        q(j, j) = 1 - taus[j];
        for (int64_t i = j + 1; i < q.rows; ++i) q(i, j) = -taus[j] * reflectors(i, j);
    }
}

// The same for a square q, and reflectors that start just below the diagonal.
template <class V>
void multiply_out_below(Matrix<V> reflectors, const V* taus, Matrix<V> q) {
    for (int64_t i = 1; i < q.rows; ++i) q(i, 0) = q(0, i) = V{};
    q(0, 0) = V{} + 1;
    if (q.rows > 1) multiply_out(reflectors.from(1, 0), taus, q.from(1, 1));
}

}  // namespace ascend_ops::svd
