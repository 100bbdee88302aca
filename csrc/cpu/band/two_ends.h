// One narrow system, eliminated from both ends towards the middle. Each row waits for a division, and two
// sweeps wait together. This is LDL' with the rows in another order, and has the same error.
#pragma once

#include "band/narrow_solve.h"

namespace ascend_ops::band {

// A pivot below this many epsilons of its diagonal element may be the rounding error of a singular matrix. It
// gives NaN here, so that such a matrix does not get a chance in each of two orders.
constexpr int kDoubtfulPivot = 256;

// `staged` has room for two blocks. Returns the magnitudes for check_digits.
template <class T, class K>
NOT_INLINED Largest<T> solve_from_both_ends(const Systems<T>& system, int64_t n, K bandwidth, T* staged,
                                            T* lower) {
    constexpr int k = K::value;
    const int64_t outer = (n - k) / 2, middle = n - 2 * outer;  // the middle has k or k + 1 rows
    T *const x = system.lone_solution(), *const staged_below = staged + (k + 2) * kStagedRows;

    Elimination<T, K> down(bandwidth), up(bandwidth);
    Watch<T, kDoubtfulPivot> watch;
    for (int64_t first = 0; first < outer; first += kStagedRows) {
        const int64_t count = std::min(kStagedRows, outer - first);
        system.stage(first, count, staged);
        system.stage_upwards(n - first - count, count, staged_below);
        for (int64_t j = 0; j < count; ++j) {
            const int64_t top = first + j, bottom = n - 1 - top;
            const auto above = [&](int d) { return staged[d * kStagedRows + j]; };
            const auto below = [&](int d) { return staged_below[d * kStagedRows + count - 1 - j]; };
            watch.see(down.step(above, lower + top * k, x[top]), above(0), above(k + 1));
            watch.see(up.step(below, lower + bottom * k, x[bottom]), below(0), below(k + 1));
        }
    }

    // The upward sweep has reached the last k rows of the middle, and has used their elements further down.
    T updates[k + 2][k + 1] = {};  // by diagonal, and by the distance from the middle's last row
    UNROLLED for (int e = 0; e < k; ++e) {
        UNROLLED for (int d = 0; e + d < k; ++d) updates[d][e + d] = up.update(e, d);
        updates[k + 1][e] = up.side_update(e);
    }
    system.stage(outer, middle, staged);
    for (int64_t j = 0; j < middle; ++j) {
        const int64_t after = middle - 1 - j;
        const auto given = [&](int d) { return staged[d * kStagedRows + j]; };
        const auto reduced = [&](int d) { return after < d && d <= k ? 0 : given(d) - updates[d][after]; };
        watch.see(down.step(reduced, lower + (outer + j) * k, x[outer + j]), given(0), given(k + 1));
    }

    BackSubstitution<T, K> to_top(bandwidth, watch.failure), to_bottom(bandwidth, 0);
    for (int64_t j = outer + middle - 1; j >= outer; --j) to_top.step(lower + j * k, x[j]);
    for (int64_t j = outer; j < outer + middle; ++j) to_bottom.add_known(x[j]);
    for (int64_t top = outer - 1, bottom = n - outer; top >= 0; --top, ++bottom) {
        to_top.step(lower + top * k, x[top]);
        to_bottom.step(lower + bottom * k, x[bottom]);
    }
    return {watch.diagonal, watch.side, larger(to_top.largest(), to_bottom.largest())};
}

}  // namespace ascend_ops::band
