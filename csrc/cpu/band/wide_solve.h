// LDL' of one system with a wide band: each column gathers the updates of those before it, in vectors.
#pragma once

#include "band/digits.h"
#include "unroll.h"

namespace ascend_ops::band {

// Needs factors.pivots, room for a vector after factors.lower, and k + 1 `weights`.
template <class T>
T factor_wide(const Systems<T>& system, int64_t n, int64_t k, T* staged, T* weights, Factors<T> factors,
              Largest<T>& largest) {
    using V = Vec<T>;
    const auto [lower, pivots, intermediate] = factors;
    T failure = 0;
    for (int64_t first = 0; first < n; first += kStagedRows) {
        const int64_t count = std::min(kStagedRows, n - first);
        system.stage(first, count, staged);
        pack(View{staged + kStagedRows, kDtypeOf<T>, kStagedRows, 1}, k, count, lower + first * k, k);
        for (int64_t j = first; j < first + count; ++j) {
            T* const column = lower + j * k;
            // Points at column j - e from row j on.
            const auto earlier = [&](int64_t e) { return column - 1 - e * (k - 1); };
            T pivot = staged[j - first], y = staged[(k + 1) * kStagedRows + j - first];
            largest.diagonal = larger(pivot, largest.diagonal);
            largest.side = with_magnitude(largest.side, y);
            for (int64_t e = std::min(k, j); e > 0; --e) {
                const T element = *earlier(e), weight = weights[e] = -element * pivots[j - e];
                pivot = multiply_add(weight, element, pivot);
                y = multiply_add(weight, intermediate[j - e], y);
            }
            const T inverse = 1 / pivot;
            for (int64_t d = 0; d < k; d += kLanes<T>) {
                const V rows = lane_numbers<T>() + T(d), given = load(column + d);
                V sum = given, other{};
                int64_t e = std::min(k - 1 - d, j);
                for (V room = T(k - e) - rows; e > 0; --e, room += 1) {
                    const V terms = room > 0 ? load(earlier(e) + 1 + d) : V{};
                    sum = std::exchange(other, multiply_add(broadcast(weights[e]), terms, sum));
                }
                store(column + d, rows < T(k) ? (sum + other) * inverse : given);
            }
            failure = with_failure(failure, pivot, staged[j - first]);
            pivots[j] = pivot;
            intermediate[j] = y * inverse;
        }
    }
    return failure;
}

// Returns the largest magnitude in the solution.
template <class T>
T finish_wide(int64_t n, int64_t k, Factors<T> factors, T failure) {
    constexpr int kNear = 4;  // a vector load of values that were just stored would stall
    T* const x = factors.intermediate;
    x[n - 1] += failure;
    T largest = with_magnitude(T{}, x[n - 1]);
    for (int64_t j = n - 2; j >= 0; --j) {
        const T *const column = factors.lower + j * k, *const later = x + j + 1;
        int64_t d = std::min(k, n - 1 - j);
        T sum = x[j];
        if (d >= kNear + kLanes<T>) {
            Vec<T> sums{};
            for (; d >= kNear + kLanes<T>; d -= kLanes<T>)
                sums = multiply_add(load(column + d - kLanes<T>), load(later + d - kLanes<T>), sums);
            sum -= horizontal_sum(sums);
        }
        while (d--) sum = multiply_add(-column[d], later[d], sum);
        x[j] = sum;
        largest = with_magnitude(largest, sum);
    }
    return largest;
}

}  // namespace ascend_ops::band
