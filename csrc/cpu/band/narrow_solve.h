// LDL' with a window that slides down the band: in registers if K, the bandwidth, is a constant.
#pragma once

#include "band/digits.h"
#include "unroll.h"

namespace ascend_ops::band {

constexpr int kMostInRegisters = 4, kMostInWindow = 16;

template <class K>
constexpr int kWindow = std::is_integral_v<K> ? kMostInWindow : kMostInRegisters;

// A column's updates are subtracted last from the next one, so that only a division and a multiply-add lie
// between two pivots.
template <class V, class K>
class Elimination {
    static constexpr int W = kWindow<K>;

public:
    explicit Elimination(K bandwidth) : bandwidth_(bandwidth) {}

    // Takes the next column from given(0) to given(k), and its element of b from given(k + 1). Stores its
    // part of the factors, and returns its pivot.
    template <class Given>
    SIMD_INLINE V step(const Given& given, V* lower, V& intermediate) {
        const int k = bandwidth_;
        V next[W + 1];
        next[k] = given(k);
        next[k - 1] = multiply_add(-lower_[1], column_[k], given(k - 1));
        const V side = k > 1 ? given(k + 1) - pending_side_[0] : given(k + 1);
        UNROLLED for (int e = 0; e < k - 1; ++e) next[e] =
            multiply_add(-lower_[1], column_[1 + e], given(e) - pending_[0][e]);
        UNROLLED for (int e = 0; e < k - 1; ++e) {
            const int last = k - 2 - e;
            for (int d = 0; d < last; ++d)
                pending_[e][d] = multiply_add(lower_[e + 2], column_[e + 2 + d], pending_[e + 1][d]);
            pending_[e][last] = lower_[e + 2] * column_[k];
            pending_side_[e] =
                last ? multiply_add(lower_[e + 2], y_, pending_side_[e + 1]) : lower_[e + 2] * y_;
        }
        y_ = multiply_add(-lower_[1], y_, side);
        lower_[1] = next[1] / next[0];
        const V inverse = 1 / next[0];
        UNROLLED for (int d = 1; d <= k; ++d) {
            column_[d] = next[d];
            if (d > 1) lower_[d] = next[d] * inverse;
            lower[d - 1] = lower_[d];
        }
        intermediate = y_ * inverse;
        return next[0];
    }

    // These return what the steps so far take from the column e places after the next one, for e + d < k.
    SIMD_INLINE V update(int e, int d) const {
        return multiply_add(lower_[e + 1], column_[e + 1 + d], pending_[e][d]);
    }
    SIMD_INLINE V side_update(int e) const { return multiply_add(lower_[e + 1], y_, pending_side_[e]); }

private:
    K bandwidth_;
    V lower_[W + 1] = {}, column_[W + 2] = {}, y_{};  // these belong to the last column
    V pending_[W][W] = {}, pending_side_[W] = {};     // the earlier columns' updates of the next ones
};

template <class V, class K>
class BackSubstitution {
public:
    // A failure of NaN reaches every element.
    SIMD_INLINE BackSubstitution(K bandwidth, V failure) : bandwidth_(bandwidth) {
        UNROLLED for (V& x : later_) x = failure;
    }

    // Turns an intermediate result into the solution's element.
    SIMD_INLINE void step(const V* lower, V& element) {
        V x = element;
        UNROLLED for (int d = bandwidth_ - 1; d >= 0; --d) x = multiply_add(-lower[d], later_[d], x);
        add_known(element = x);
    }

    SIMD_INLINE void add_known(V x) {
        UNROLLED for (int d = bandwidth_ - 1; d > 0; --d) later_[d] = later_[d - 1];
        later_[0] = x;
        largest_ = with_magnitude(largest_, x);
    }

    V largest() const { return largest_; }

private:
    K bandwidth_;
    V later_[kWindow<K>], largest_{};
};

template <class V, class K>
NOT_INLINED Watch<V> factor_narrow(const Systems<V>& systems, int64_t n, K bandwidth, V* staged,
                                   Factors<V> factors) {
    const int k = bandwidth;
    Elimination<V, K> elimination(bandwidth);
    Watch<V> watch;
    for (int64_t first = 0; first < n; first += kStagedRows) {
        const int64_t count = std::min(kStagedRows, n - first);
        systems.stage(first, count, staged);
        for (int64_t j = 0; j < count; ++j, factors.lower += k) {
            const auto given = [&](int d) { return staged[d * kStagedRows + j]; };
            const V pivot = elimination.step(given, factors.lower, *factors.intermediate++);
            watch.see(pivot, given(0), given(k + 1));
            if (factors.pivots) *factors.pivots++ = pivot;
        }
    }
    return watch;
}

// Returns the largest magnitude in each solution.
template <class V, class K>
NOT_INLINED V finish_narrow(int64_t n, K bandwidth, Factors<V> factors, V failure) {
    BackSubstitution<V, K> substitution(bandwidth, failure);
    for (int64_t j = n - 1; j >= 0; --j)
        substitution.step(factors.lower + j * bandwidth, factors.intermediate[j]);
    return substitution.largest();
}

}  // namespace ascend_ops::band
