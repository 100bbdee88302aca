// LDL' of one system with a wide band. A panel of columns gathers the updates of those before it, one vector
// of rows at a time, and is then factored in registers.
#pragma once

#include "band/digits.h"
#include "parallel.h"
#include "unroll.h"

namespace ascend_ops::band {

template <class T>
class WideFactorisation {
    using V = Vec<T>;
    static constexpr int L = kLanes<T>, kPanel = std::min(L, 4);

public:
    // The window holds the staged columns, after the k that came before them. A finished one is its pivot and
    // its part of L. Zeros lie between the columns, so a load from any row needs no mask.
    // A panel's weights come after the window.
    static int64_t work_size(int64_t n, int64_t k) { return window_size(n, k) + k * kPanel + L; }

    // Needs room for a vector after factors.lower.
    static NOT_INLINED Watch<T> run(const Systems<T>& system, int64_t n, int64_t k, T* staged, T* window,
                                    Factors<T> factors) {
        const int64_t step = pitch(k);
        T *const columns = window + k * step, *const weights = window + window_size(n, k);
        const T* const sides = staged + (k + 1) * kStagedRows;
        Watch<T> watch;
        std::fill_n(window, window_size(n, k), T(0));
        for (int64_t first = 0; first < n; first += kStagedRows) {
            const int64_t count = std::min(kStagedRows, n - first);
            if (first > 0) std::copy_n(window + kStagedRows * step, k * step, window);
            system.stage(first, count, staged);
            pack(View{staged, kDtypeOf<T>, kStagedRows, 1}, k + 1, count, columns, step);
            for (int64_t j = 0; j < count; j += kPanel) {
                factor_panel(columns + j * step, k, first + j, count - j, sides + j,
                             factors.intermediate + first + j, weights);
            }
            for (int64_t j = 0; j < count; ++j) {
                const T* const column = columns + j * step;
                for (int64_t d = 0; d < k; d += L)
                    store(factors.lower + (first + j) * k + d, load(column + 1 + d));
                if (factors.pivots) factors.pivots[first + j] = *column;
                watch.see(*column, staged[j], sides[j]);
            }
        }
        return watch;
    }

private:
    static int64_t pitch(int64_t k) { return k + L + kPanel; }
    static int64_t window_size(int64_t n, int64_t k) {
        return (k + round_up(std::min(n, kStagedRows), kPanel)) * pitch(k);
    }

    // Factors the columns from `panel` on, which has `before` columns of the matrix before it. Only `left` of
    // them may exist; the others change nothing that is used.
    static SIMD_INLINE void factor_panel(T* panel, int64_t k, int64_t before, int64_t left, const T* sides,
                                         T* intermediate, T* weights) {
        const int64_t skew = pitch(k) - 1;  // from an element to the same row of the next column
        V rows[kPanel], side_updates{}, inverses[kPanel], multiples[kPanel][kPanel];
        UNROLLED for (int c = 0; c < kPanel; ++c) rows[c] = load(panel + c * skew);
        for (int64_t e = std::min(before, k); e > 0; --e) {
            const T* const earlier = panel - e * skew;
            const V terms = load(earlier) * -earlier[-e];
            store(weights + (k - e) * kPanel, terms);
            UNROLLED for (int c = 0; c < kPanel; ++c) rows[c] =
                multiply_add(broadcast(earlier[c]), terms, rows[c]);
            side_updates = multiply_add(broadcast(intermediate[-e]), terms, side_updates);
        }
        UNROLLED for (int c = 0; c < kPanel; ++c) {
            const T pivot = rows[c][c], inverse = 1 / pivot;
            inverses[c] = broadcast(inverse);
            UNROLLED for (int later = c + 1; later < kPanel; ++later) {
                multiples[c][later] = broadcast(-rows[c][later]) * inverses[c];
                rows[later] = multiply_add(multiples[c][later], rows[c], rows[later]);
            }
            const V row = lane_numbers<T>() - T(c);
            store(panel + c * skew, row > 0 ? rows[c] * inverses[c] : row == 0 ? rows[c] : V{});
            if (c >= left) continue;
            intermediate[c] = (sides[c] + side_updates[c]) * inverse;
            side_updates = multiply_add(broadcast(-intermediate[c]), rows[c], side_updates);
        }
        for (int64_t row = L; row < k + kPanel; row += L) {
            UNROLLED for (int c = 0; c < kPanel; ++c) rows[c] = load(panel + c * skew + row);
            for (int64_t e = std::min(before, k - row); e > 0; --e) {
                const V terms = in_register(load(panel - e * skew + row));
                UNROLLED for (int c = 0; c < kPanel; ++c) rows[c] =
                    multiply_add(broadcast(weights[(k - e) * kPanel + c]), terms, rows[c]);
            }
            UNROLLED for (int c = 0; c < kPanel; ++c) {
                UNROLLED for (int later = c + 1; later < kPanel; ++later) rows[later] =
                    multiply_add(multiples[c][later], rows[c], rows[later]);
                store(panel + c * skew + row, rows[c] * inverses[c]);
            }
        }
    }
};

// Returns the largest magnitude in the solution.
template <class T>
NOT_INLINED T finish_wide(int64_t n, int64_t k, Factors<T> factors, T failure) {
    constexpr int L = kLanes<T>, kNear = 4;  // a vector load of values that were just stored would stall
    const int64_t rest = (k - kNear) % L;
    const auto is_inside = lane_numbers<T>() < T(rest);
    T* const x = factors.intermediate;
    x[n - 1] += failure;
    T largest = with_magnitude(T{}, x[n - 1]);
    for (int64_t j = n - 2; j >= 0; --j) {
        const T *const column = factors.lower + j * k, *const later = x + j + 1;
        T sum = x[j];
        if (j + k + L < n) {
            Vec<T> sums{};
            if (rest) sums = is_inside ? load(column + k - rest) * load(later + k - rest) : sums;
            for (int64_t d = k - rest - L; d >= kNear; d -= L)
                sums = multiply_add(load(column + d), load(later + d), sums);
            sum -= horizontal_sum(sums);
            UNROLLED for (int d = kNear - 1; d >= 0; --d) sum = multiply_add(-column[d], later[d], sum);
        } else {
            for (int64_t d = std::min(k, n - 1 - j); d--;) sum = multiply_add(-column[d], later[d], sum);
        }
        x[j] = sum;
        largest = with_magnitude(largest, sum);
    }
    return largest;
}

}  // namespace ascend_ops::band
