// The micro-kernels. A panel is four Householder reflectors in compact WY form, I - V T V'.
// Vectors run down the columns of a block of rows.
#pragma once

#include <algorithm>

#include "prefetch.h"
#include "reflector.h"
#include "unroll.h"

namespace ascend_ops::tsqr {

constexpr int kPanel = 4;

// Columns that stay in the L1 cache while panels stream past them.
constexpr int kGroup = 12;

// The number of columns to which a panel is applied in registers.
constexpr int kTile = kRegisters >= 32 ? 6 : 3;

// The longest sum taken term by term. The rounding errors of a constant column all point the same way.
// One past a power of two, since blocks are rounded up to an odd number of cache lines.
constexpr int kRun = 17;

// A group and a panel of this height fit the L1 cache.
constexpr int kBlockVectors = std::clamp(2048 / kVectorBytes, 32, 64);

template <class T>
struct Columns {
    T* data;
    int64_t stride;

    T* operator[](int64_t column) const { return data + column * stride; }
    Columns operator+(int64_t columns) const { return {(*this)[columns], stride}; }
};

// One value for each reflector, or for each column, of a panel.
template <class T>
using Quad = Vec<T, kPanel>;

template <class T>
struct Square {
    Quad<T> columns[kPanel];

    SIMD_INLINE Quad<T> times(Quad<T> x) const {
        const auto term = [&](int k) { return broadcast<T, kPanel>(x[k]); };
        return multiply_add(columns[0], term(0), columns[1] * term(1)) +
               multiply_add(columns[2], term(2), columns[3] * term(3));
    }

    SIMD_INLINE Square transposed() const {
        Square result = *this;
        transpose(result.columns);
        return result;
    }
};

// V is kept without the factors that give it a unit diagonal, which saves a pass and the stores of others.
template <class T>
struct Coefficients {
    Square<T> t;
    Quad<T> scales;  // the factors of V's columns

    SIMD_INLINE Coefficients transposed() const { return {t.transposed(), scales}; }
};

// The rows outside which a panel's V is zero. Both ends are multiples of the vector length.
struct Rows {
    int64_t begin, end;
};

// Lanes in 16 bytes, inside which shuffles are cheap.
template <class V>
constexpr int kPiece = 16 / sizeof(ElementOf<V>);

// Interleaves the low halves of the pieces of a and b, and combines that with their high halves.
template <class V, class Combine>
SIMD_INLINE V zip_and_combine(V a, V b, Combine combine) {
    constexpr int N = kLanesOf<V>, P = kPiece<V>;
    return combine(shuffle<N>(a, b, [](int i) { return i / P * P + i % P / 2 + i % 2 * N; }),
                   shuffle<N>(a, b, [](int i) { return i / P * P + (P + i % P) / 2 + i % 2 * N; }));
}

template <class V, class Combine>
SIMD_INLINE auto combine_pieces(V v, Combine combine) {
    if constexpr (sizeof(V) == 16) {
        return v;
    } else {
        return combine_pieces(combine(low_half(v), high_half(v)), combine);
    }
}

// Reduces each of four vectors to one lane.
template <class V, class Combine>
SIMD_INLINE auto reduce_each(const V (&v)[kPanel], Combine combine) {
    if constexpr (kPiece<V> == kPanel) {
        const V even = zip_and_combine(v[0], v[2], combine), odd = zip_and_combine(v[1], v[3], combine);
        return combine_pieces(zip_and_combine(even, odd, combine), combine);
    } else {
        return concatenate(combine_pieces(zip_and_combine(v[0], v[1], combine), combine),
                           combine_pieces(zip_and_combine(v[2], v[3], combine), combine));
    }
}

template <class V>
SIMD_INLINE auto sum_each(const V (&v)[kPanel]) {
    return reduce_each(v, [](auto a, auto b) { return a + b; });
}

// Returns the largest magnitude in each of Width columns.
template <int Width, class T>
SIMD_INLINE Quad<T> find_peaks(Columns<T> c, int64_t rows) {
    Vec<T> peaks[kPanel] = {};
    for (int64_t i = 0; i < rows; i += kLanes<T>) {
        UNROLLED for (int k = 0; k < Width; ++k) peaks[k] = larger(peaks[k], abs(load(c[k] + i)));
    }
    return reduce_each(peaks, [](auto a, auto b) { return larger(a, b); });
}

// products = V' C
template <int Count, class T>
SIMD_INLINE void project(Columns<T> v, Columns<T> c, Rows rows, Quad<T>* products, Prefetcher& ahead) {
    UNROLLED for (int j = 0; j < Count; ++j) products[j] = Quad<T>{};
    for (int64_t i = rows.begin; i < rows.end;) {
        Vec<T> sums[Count][kPanel] = {};
        const int64_t run_end = std::min(i + kRun * kLanes<T>, rows.end);
        do {
            ahead.step();
            Vec<T> x[Count];
            UNROLLED for (int j = 0; j < Count; ++j) x[j] = load(c[j] + i);
            UNROLLED for (int k = 0; k < kPanel; ++k) {
                const Vec<T> y = load(v[k] + i);
                UNROLLED for (int j = 0; j < Count; ++j) sums[j][k] = multiply_add(x[j], y, sums[j][k]);
            }
        } while ((i += kLanes<T>) < run_end);
        UNROLLED for (int j = 0; j < Count; ++j) products[j] += sum_each(sums[j]);
    }
}

// C += V W. The product is summed first: slight changes to a large element would all round the same way.
template <int Count, class T>
SIMD_INLINE void accumulate(Columns<T> v, const Quad<T>* w, Rows rows, Columns<T> c, Prefetcher& ahead) {
    Vec<T> weights[Count][kPanel];
    UNROLLED for (int j = 0; j < Count; ++j) {
        UNROLLED for (int k = 0; k < kPanel; ++k) weights[j][k] = broadcast<T>(w[j][k]);
    }
    for (int64_t i = rows.begin; i < rows.end; i += kLanes<T>) {
        ahead.step();
        Vec<T> x[Count];
        UNROLLED for (int k = 0; k < kPanel; ++k) {
            const Vec<T> y = load(v[k] + i);
            UNROLLED for (int j = 0; j < Count; ++j) x[j] =
                k == 0 ? y * weights[j][k] : multiply_add(y, weights[j][k], x[j]);
        }
        UNROLLED for (int j = 0; j < Count; ++j) store(c[j] + i, load(c[j] + i) + x[j]);
    }
}

// Multiplies up to kGroup columns by I - V t V'. If `top` is given, V has an identity above it, and the four
// rows that the identity changes are at top + column * top_stride.
template <class T>
void apply_panel(Columns<T> v, const Coefficients<T>& panel, Rows rows, Columns<T> c, int64_t columns, T* top,
                 int64_t top_stride, Prefetcher& prefetcher) {
    Prefetcher ahead = prefetcher;
    Quad<T> w[kGroup];
    in_runs_of<kTile>(0, columns,
                      [&](int64_t j, auto count) INLINED { project<count>(v, c + j, rows, w + j, ahead); });
    const auto [t, scales] = panel;
    for (int64_t j = 0; j < columns; ++j) {
        const Quad<T> above = top ? load<T, kPanel>(top + j * top_stride) : Quad<T>{};
        const Quad<T> change = t.times(multiply_add(scales, w[j], above));
        if (top) store(top + j * top_stride, above - change);
        w[j] = -scales * change;
    }
    in_runs_of<kTile>(
        0, columns, [&](int64_t j, auto count) INLINED { accumulate<count>(v, w + j, rows, c + j, ahead); });
    prefetcher = ahead;
}

// C = -V W, for an upper triangular W.
template <int Width, class T>
SIMD_INLINE void expand_panel(Columns<T> v, const Square<T>& w, Rows rows, Columns<T> c,
                              Prefetcher& prefetcher) {
    Prefetcher ahead = prefetcher;
    Vec<T> weights[Width][Width];
    UNROLLED for (int j = 0; j < Width; ++j) {
        UNROLLED for (int k = 0; k <= j; ++k) weights[j][k] = broadcast<T>(-w.columns[j][k]);
    }
    for (int64_t i = rows.begin; i < rows.end; i += kLanes<T>) {
        ahead.step();
        Vec<T> y[Width];
        UNROLLED for (int k = 0; k < Width; ++k) y[k] = load(v[k] + i);
        UNROLLED for (int j = 0; j < Width; ++j) {
            Vec<T> x = y[0] * weights[j][0];
            UNROLLED for (int k = 1; k <= j; ++k) x = multiply_add(y[k], weights[j][k], x);
            store(c[j] + i, x);
        }
    }
    prefetcher = ahead;
}

// One pass over a panel that does two jobs. It finishes reflector Next - 1: adds w times its column to the
// later ones. And it returns the products of column Next with all columns. If inlined, it would spill its
// sums.
template <int Next, int Width, class T>
NOT_INLINED Quad<T> sweep_panel(Columns<T> c, Rows rows, Quad<T> w, Prefetcher& prefetcher) {
    Prefetcher ahead = prefetcher;
    const auto step = [&](int64_t i, Vec<T>* sums) INLINED {
        ahead.step();
        Vec<T> x[Width];
        UNROLLED for (int k = 0; k < Width; ++k) x[k] = load(c[k] + i);
        if constexpr (Next > 0) {
            UNROLLED for (int k = Next; k < Width; ++k) {
                x[k] = multiply_add(x[Next - 1], broadcast<T>(w[k]), x[k]);
                store(c[k] + i, x[k]);
            }
        }
        UNROLLED for (int k = 0; k < Width; ++k) sums[k] = multiply_add(x[Next], x[k], sums[k]);
    };
    Quad<T> products{};
    for (int64_t i = rows.begin; i < rows.end;) {
        // Two sets of sums hide the latency of a multiply-add.
        Vec<T> even[kPanel] = {}, odd[kPanel] = {};
        const int64_t run_end = std::min(i + 2 * kRun * kLanes<T>, rows.end);
        for (; i + kLanes<T> < run_end; i += 2 * kLanes<T>) {
            step(i, even);
            step(i + kLanes<T>, odd);
        }
        if (i < run_end) step(i, even);
        i = run_end;
        UNROLLED for (int k = 0; k < Width; ++k) even[k] += odd[k];
        products += sum_each(even);
    }
    prefetcher = ahead;
    return products;
}

// Householder QR of four rows `top` above the Width columns c, from column J on. Leaves R in top's upper
// triangle, and V below it and in c. `previous` is what reflector J - 1 has yet to add to c.
template <int J, int Width, class T>
SIMD_INLINE void eliminate(Quad<T> (&top)[kPanel], Columns<T> c, Rows rows, Quad<T> previous,
                           Coefficients<T>& panel, Quad<T>& diagonal, Prefetcher& ahead) {
    const auto spread = [](Quad<T> row) { return broadcast<T, kPanel>(row[J]); };
    const auto column = lane_numbers<T, kPanel>();
    Quad<T> products = sweep_panel<J, Width>(c, rows, previous, ahead);
    UNROLLED for (int i = J + 1; i < kPanel; ++i) products = multiply_add(spread(top[i]), top[i], products);
    const auto [beta, tau, tail_scale] = make_reflector(spread(top[J]), spread(products));
    // tau v' times each column: the update for later columns, and what t needs of earlier ones.
    const Quad<T> w = tau * multiply_add(tail_scale, products, top[J]);
    const Quad<T> update = column > J ? w : Quad<T>{}, tail_update = -tail_scale * update;
    panel.t.columns[J] = column == J ? tau : -panel.t.times(w * panel.scales);
    panel.scales = column == J ? tail_scale : panel.scales;
    diagonal = column == J ? top[J] - beta : diagonal;
    top[J] = column == J ? beta : top[J] - update;
    UNROLLED for (int i = J + 1; i < kPanel; ++i) top[i] = multiply_add(spread(top[i]), tail_update, top[i]);
    if constexpr (J + 1 < Width) eliminate<J + 1, Width>(top, c, rows, tail_update, panel, diagonal, ahead);
}

// Factors the square `top` above the Width columns c in place, much as LAPACK's geqrt does. Returns the
// diagonal of V.
template <int Width, class T>
Quad<T> factor_panel(Square<T>& top, Columns<T> c, Rows rows, Coefficients<T>& result, Prefetcher& ahead) {
    Square<T> by_rows = top.transposed();
    Coefficients<T> panel{};
    Quad<T> diagonal{};
    eliminate<0, Width>(by_rows.columns, c, rows, Quad<T>{}, panel, diagonal, ahead);
    top = by_rows.transposed();
    result = panel;
    return diagonal;
}

}  // namespace ascend_ops::tsqr
