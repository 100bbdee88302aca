// A @ x by columns, for BLAS's layout. One reading of the stored part of column j serves both of its uses: a
// dot product with x for row j, and its multiple by x[j] for the other rows.
#pragma once

#include <algorithm>

#include "band/band.h"
#include "band/run_masks.h"
#include "buffer.h"
#include "parallel.h"

namespace ascend_ops {

template <class Stored, class T>
class ColumnKernel {
public:
    // A block borrows k columns from its neighbour, so wide bands get long blocks.
    static int64_t preferred_rows(int64_t k) { return std::max<int64_t>(1024, 8 * k); }

    // The columns of a block spill into a margin on either side of its sums.
    ColumnKernel(const Band<Stored>& band, int64_t rows)
        : margin_(round_up(band.k + kGroup, N)),
          size_(round_up(rows, N) + 2 * margin_),
          sums_(size_),
          dots_(round_up(rows, N)),
          masks_(band.k) {}

    // Computes rows [begin, end) of the product. Groups of columns and vectors of rows start at fixed
    // indices, so that a row's sum has the same order in whichever block it falls.
    void multiply(const Band<Stored>& band, const Window<T>& x, int64_t begin, int64_t end,
                  const Output<T> output) {
        const int64_t n = band.n, k = band.k;
        std::fill_n(sums_.data(), size_, T(0));
        const int64_t first = band.upper ? begin : std::max<int64_t>(0, begin - k) & -kGroup;
        const int64_t stop = band.upper ? std::min(n, end + k) : end;
        // The columns in this range belong to the block, and their vectors stay inside the matrix and the
        // tensor.
        const int64_t inner_first = std::min(std::max(begin, band.upper ? round_up(k, N) + N : N), stop);
        const int64_t inner_stop =
            std::max(inner_first, std::min(end, (band.upper ? n : n - k) - 2 * N) & -kGroup);
        add_columns<true>(band, x, first, inner_first, begin, end);
        add_columns<false>(band, x, inner_first, inner_stop, begin, end);
        add_columns<true>(band, x, inner_stop, stop, begin, end);
        const T *const sums = sums_.data() + margin_, *const dots = dots_.data();
        for (int64_t i = 0; i < end - begin; i += N) output.put(i, load(sums + i) + load(dots + i));
    }

private:
    static constexpr int N = kLanes<T>, kGroup = std::min(N, 4);
    static constexpr int kStepBytes = kGroup * N * sizeof(Stored);
    using Masks = RunMasks<T>;

    template <bool AtEdge>
    __attribute__((noinline)) void add_columns(const Band<Stored> band, const Window<T> x, int64_t first,
                                               int64_t stop, int64_t begin, int64_t end) {
        const int64_t n = band.n, k = band.k, a_step = band.column_stride - 1;
        T *const sums = sums_.data() + margin_, *const dots = dots_.data();
        const auto stored = masks_.table();
        const int64_t lead = kGroup * band.column_stride * sizeof(Stored) + 4096;
        // A[i, column + c] is at a_at + c * a_step + i, for k rows from top + c on.
        int64_t a_at = band.offset(0, first) - first, top = band.upper ? first - k : first + 1;
        for (int64_t column = first; column < stop;
             column += kGroup, top += kGroup, a_at += kGroup * a_step) {
            // A borrowed column is needed only for what it adds to the rows of this block.
            const bool owned = !AtEdge || (column >= begin && column < end);
            const int64_t columns = AtEdge ? std::min<int64_t>(kGroup, n - column) : kGroup;
            int64_t row = top, row_stop = top + kGroup - 1 + k;
            if constexpr (AtEdge) {
                row = std::max(row, owned ? 0 : begin);
                row_stop = std::min(row_stop, owned ? n : end);
            }
            row &= -N;
            const int64_t last_whole = columns < kGroup ? -1 : std::min(row_stop, top + k) - N;

            Vec<T> factors[kGroup], column_dots[kGroup] = {};
#pragma GCC unroll 4
            for (int c = 0; c < kGroup; ++c)
                factors[c] = broadcast(c < columns ? x.memory.data[x.origin + column + c] : T(0));
            // Columns are too short for the hardware prefetcher, so later ones are prefetched while these are
            // read.
            int64_t ahead = (a_at + top) * int64_t(sizeof(Stored)) + lead;
            const auto fetch_ahead = [&]() __attribute__((always_inline)) {
                for (int i = 0; i < kStepBytes; i += kCacheLineBytes) prefetch(band.memory.data, ahead + i);
                ahead += kStepBytes;
            };
            const auto add_masked = [&]() __attribute__((always_inline)) {
                fetch_ahead();
                const Vec<T> xs = x.memory.template load<T, AtEdge>(x.origin + row);
                Vec<T> sum{};
#pragma GCC unroll 4
                for (int c = 0; c < kGroup; ++c) {
                    if (c >= columns) break;
                    auto mask = stored[row - top - c];
                    if constexpr (AtEdge) mask &= Masks::first_lanes(n - row);
                    const Vec<T> a =
                        in_register(band.memory.template load<T, AtEdge>(a_at + c * a_step + row));
                    column_dots[c] = Masks::multiply_add_in(mask, a, xs, column_dots[c]);
                    sum = Masks::multiply_add_in(mask, a, factors[c], sum);
                }
                store(sums + (row - begin), load(sums + (row - begin)) + sum);
            };

            for (; row < std::min(row_stop, top + kGroup - 1); row += N) add_masked();
            for (; row <= last_whole; row += N) {
                fetch_ahead();
                const Vec<T> xs = load(x.memory.data + (x.origin + row));
                Vec<T> sum{};
#pragma GCC unroll 4
                for (int c = 0; c < kGroup; ++c) {
                    const Vec<T> a = in_register(load_as<T>(band.memory.data + (a_at + c * a_step + row)));
                    column_dots[c] = multiply_add(a, xs, column_dots[c]);
                    sum = multiply_add(a, factors[c], sum);
                }
                store(sums + (row - begin), load(sums + (row - begin)) + sum);
            }
            for (; row < row_stop; row += N) add_masked();

            if (!owned) continue;
            Vec<T, kGroup> diagonal{}, xs{};
#pragma GCC unroll 4
            for (int c = 0; c < kGroup; ++c) {
                if (c >= columns) break;
                diagonal[c] = convert<T>(band.memory.data[a_at + c * a_step + column + c]);
                xs[c] = x.memory.data[x.origin + column + c];
            }
            store(dots + (column - begin), multiply_add(diagonal, xs, horizontal_sums<kGroup>(column_dots)));
        }
    }

    int64_t margin_, size_;
    Buffer<T> sums_, dots_;
    Masks masks_;  // select the k rows of a column
};

}  // namespace ascend_ops
