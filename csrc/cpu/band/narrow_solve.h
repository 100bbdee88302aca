// LDL' with a window that slides down the band: in registers if K, the bandwidth, is a constant.
#pragma once

#include "band/digits.h"
#include "unroll.h"

namespace ascend_ops::band {

constexpr int kMostInRegisters = 4, kMostInWindow = 16;

template <class K>
constexpr int kWindow = std::is_integral_v<K> ? kMostInWindow : kMostInRegisters;

// A column's updates are subtracted last from the next one, so that only a division and a multiply-add lie
// between two pivots. Returns NaN for a system that is not positive definite, and 0 for the others.
template <class V, class K>
NOT_INLINED V factor_narrow(const Systems<V>& systems, int64_t n, K bandwidth, V* staged, Factors<V> factors,
                            Largest<V>& largest) {
    constexpr int W = kWindow<K>;
    const int k = bandwidth;
    V lower[W + 1] = {}, column[W + 2] = {}, y{}, failure{};  // these belong to the last column
    V pending[W][W] = {}, pending_rhs[W] = {};                // pending updates of the next columns
    V largest_diagonal{}, largest_side{};
    for (int64_t first = 0; first < n; first += kStagedRows) {
        const int64_t count = std::min(kStagedRows, n - first);
        systems.stage(first, count, staged);
        for (int64_t j = 0; j < count; ++j) {
            const auto given = [&](int d) { return staged[d * kStagedRows + j]; };
            V next[W + 1];
            next[k] = given(k);
            next[k - 1] = multiply_add(-lower[1], column[k], given(k - 1));
            const V side = k > 1 ? given(k + 1) - pending_rhs[0] : given(k + 1);
            UNROLLED for (int e = 0; e < k - 1; ++e) next[e] =
                multiply_add(-lower[1], column[1 + e], given(e) - pending[0][e]);
            UNROLLED for (int e = 0; e < k - 1; ++e) {
                const int last = k - 2 - e;
                for (int d = 0; d < last; ++d)
                    pending[e][d] = multiply_add(lower[e + 2], column[e + 2 + d], pending[e + 1][d]);
                pending[e][last] = lower[e + 2] * column[k];
                pending_rhs[e] = last ? multiply_add(lower[e + 2], y, pending_rhs[e + 1]) : lower[e + 2] * y;
            }
            y = multiply_add(-lower[1], y, side);
            lower[1] = next[1] / next[0];
            const V inverse = 1 / next[0];
            UNROLLED for (int d = 1; d <= k; ++d) {
                column[d] = next[d];
                if (d > 1) lower[d] = next[d] * inverse;
                *factors.lower++ = lower[d];
            }
            failure = with_failure(failure, next[0], given(0));
            largest_diagonal = larger(given(0), largest_diagonal);
            largest_side = with_magnitude(largest_side, given(k + 1));
            *factors.intermediate++ = y * inverse;
            if (factors.pivots) *factors.pivots++ = next[0];
        }
    }
    largest = {largest_diagonal, largest_side, V{}};
    return failure;
}

// Returns the largest magnitude in each solution.
template <class V, class K>
NOT_INLINED V finish_narrow(int64_t n, K bandwidth, Factors<V> factors, V failure) {
    const int k = bandwidth;
    V later[kWindow<K> + 1], largest{};
    UNROLLED for (int d = 0; d < k; ++d) later[d] = failure;
    for (int64_t j = n - 1; j >= 0; --j) {
        V x = factors.intermediate[j];
        UNROLLED for (int d = k - 1; d >= 0; --d) {
            x = multiply_add(-factors.lower[j * k + d], later[d], x);
            later[d + 1] = later[d];
        }
        factors.intermediate[j] = later[0] = x;
        largest = with_magnitude(largest, x);
    }
    return largest;
}

}  // namespace ascend_ops::band
