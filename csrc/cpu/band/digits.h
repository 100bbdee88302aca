// A solution has no correct digit if eps max(sqrt(d) |x|) > max(|b| / sqrt(d)), with d the matrix's diagonal:
// b is then smaller than the rounding errors of A x. Such a solution becomes NaN.
#pragma once

#include <array>
#include <limits>

#include "band/systems.h"
#include "unroll.h"

namespace ascend_ops::band {

// The largest magnitudes in each system. The sweeps collect them while they wait for their divisions.
template <class V>
struct Largest {
    V diagonal, side, solution;
};

// Returns the larger of `largest` and |value|. Ignores a NaN.
template <class V>
SIMD_INLINE V with_magnitude(V largest, V value) {
    using std::abs, ascend_ops::abs;
    return larger(abs(value), largest);
}

// What a forward sweep learns from its pivots and from the values that it reads.
template <class V, int Margin = 2>
struct Watch {
    V failure{};           // NaN for a system that is not positive definite
    V diagonal{}, side{};  // the largest magnitudes

    // A pivot that is no larger than Margin rounding errors of its diagonal element counts as 0.
    SIMD_INLINE void see(V pivot, V given_diagonal, V given_side) {
        using Limits = std::numeric_limits<ScalarOf<V>>;
        failure = pivot > given_diagonal * (Margin * Limits::epsilon()) ? failure : V{} + Limits::quiet_NaN();
        diagonal = larger(given_diagonal, diagonal);
        side = with_magnitude(side, given_side);
    }
};

// Reads the system and its solution again.
template <class T>
NOT_INLINED void discard_if_no_digit(const Systems<T>& system, int64_t n) {
    using Limits = std::numeric_limits<T>;
    T d[kStagedRows], b[kStagedRows], x[kStagedRows];
    Vec<T> errors{}, sides{};
    for (int64_t first = 0; first < n; first += kStagedRows) {
        const int64_t count = std::min(kStagedRows, n - first);
        system.load(kBand, 0, first, count, d);
        system.load(kSide, 0, first, count, b);
        system.load(kSolution, 0, first, count, x);
        for (int64_t j = count; j % kLanes<T>; ++j) d[j] = 1, b[j] = x[j] = 0;
        for (int64_t j = 0; j < count; j += kLanes<T>) {
            const Vec<T> root = sqrt(load(d + j));
            errors = with_magnitude(errors, Limits::epsilon() * root * load(x + j));
            sides = with_magnitude(sides, load(b + j) / root);
        }
    }
    T error = 0, side = 0;
    for (int i = 0; i < kLanes<T>; ++i) error = larger(errors[i], error), side = larger(sides[i], side);
    if (error <= side && std::isfinite(error)) return;
    std::fill_n(system.lone_solution(), n, Limits::quiet_NaN());
}

// Checks solutions that are already stored. Putting the largest d in place of each d can only make the rule
// stricter, so most systems pass without a square root or a second reading.
template <class V>
void check_digits(const Systems<V>& systems, int64_t n, const Largest<V>& largest) {
    using T = ScalarOf<V>;
    const auto lanes = [](V v) { return bit_cast<std::array<T, Systems<V>::kMost>>(v); };
    const auto solutions = lanes(largest.solution), products = lanes(largest.diagonal * largest.solution);
    const auto limits = lanes(largest.side / std::numeric_limits<T>::epsilon());
    for (int lane = 0; lane < systems.count(); ++lane) {
        // The comparison is strict because both values may have overflowed.
        if (solutions[lane] == 0 || products[lane] < limits[lane]) continue;
        discard_if_no_digit(Systems<T>(systems, lane), n);
    }
}

}  // namespace ascend_ops::band
