// A @ x by diagonals, with a row in each lane: row i adds A[i, i + d] x[i + d] and A[i, i - d] x[i - d].
// Both come from diagonal d, whose second reading finds it in cache.
#pragma once

#include <algorithm>

#include "buffer.h"
#include "gather.h"
#include "parallel.h"
#include "ssbmv/band.h"

namespace ascend_ops {

template <class Stored, class T>
class DiagonalKernel {
public:
    // A block reads k more columns than it has rows, so wide bands get long blocks.
    static int64_t preferred_rows(int64_t k) { return std::max<int64_t>(1024, 8 * k); }

    // A pitch of an odd number of cache lines spreads a gathered panel over the cache's sets.
    DiagonalKernel(const Band<Stored>& band, int64_t rows)
        : pitch_(round_up(rows + band.k, 2 * kLine) + kLine), sums_(round_up(rows, kStripRows)) {
        if (band.column_stride != 1) gathered_ = Buffer<Stored>(kPanel * pitch_);
    }

    // Rows [begin, end) of the product, padded to whole vectors.
    T* multiply(const Band<Stored>& band, const Window<T>& x, int64_t begin, int64_t end) {
        for (int64_t first = 0; first <= band.k; first += kPanel) {
            const Panel panel{first, std::min(first + kPanel - 1, band.k)};
            if (band.column_stride == 1) {
                add_panel(band, x, panel, begin, end, {});
            } else {
                const bool dense = first == 0 && band.row_stride == 1 && band.column_stride <= 2 * kPanel;
                const NextBlock next{band.memory.data, band.origin + end * band.column_stride,
                                     dense ? band.column_stride : 0};
                add_panel(gather_panel(band, panel, begin, end), x, panel, begin, end, next);
            }
        }
        return sums_.data();
    }

private:
    static constexpr int N = kLanes<T>, kPanel = 8, kStrip = 4, kStripRows = kStrip * N;
    static constexpr int kLine = kCacheLineBytes / sizeof(Stored);
    using Strip = Vec<T>[kStrip];

    // Up to kPanel diagonals that are streamed together. Summing each panel apart keeps long sums accurate.
    struct Panel {
        int64_t first, last;
    };

    // Columns that will be gathered next. They are fetched during the sums, when memory would be idle.
    struct NextBlock {
        const Stored* data;
        int64_t offset, column_stride;
    };

    // The part of a panel that the rows need, with unit column stride.
    Band<Stored> gather_panel(const Band<Stored>& band, Panel panel, int64_t begin, int64_t end) {
        const int64_t row = band.upper ? band.main_row - panel.last : panel.first;
        const int64_t column = band.upper ? begin : std::max<int64_t>(0, begin - panel.last);
        const int64_t columns = (band.upper ? std::min(band.n, end + panel.last) : end) - column;
        const Stored* from =
            band.memory.data + band.origin + row * band.row_stride + column * band.column_stride;
        const Tile tile{panel.last - panel.first + 1, columns, band.row_stride, band.column_stride};
        gather_tile(sizeof(Stored), from, tile, gathered_.data(), pitch_);
        return {{gathered_.data(), kPanel * pitch_},
                -row * pitch_ - column,
                pitch_,
                1,
                band.main_row,
                band.n,
                band.k,
                band.upper};
    }

    __attribute__((noinline)) void add_panel(const Band<Stored> band, const Window<T> x, Panel panel,
                                             int64_t begin, int64_t end, NextBlock next) {
        T* sums = sums_.data();
        for (int64_t row = begin; row < end; row += kStripRows, sums += kStripRows) {
            const int64_t ahead = next.offset + (row - begin) * next.column_stride;
            for (int64_t i = 0; i < kStripRows * next.column_stride; i += kLine)
                prefetch(next.data, (ahead + i) * sizeof(Stored));
            Strip strip = {};
            add_side<+1>(strip, band, x, panel, row);
            add_side<-1>(strip, band, x, {std::max<int64_t>(panel.first, 1), panel.last}, row);
#pragma GCC unroll 4
            for (int v = 0; v < kStrip; ++v)
                store(sums + v * N, panel.first == 0 ? strip[v] : load(sums + v * N) + strip[v]);
        }
    }

    // Adds A[i, i + Side * d] x[i + Side * d] for the panel's d to the strip of rows i that starts at `row`.
    template <int Side>
    static SIMD_INLINE void add_side(Strip& strip, const Band<Stored>& band, const Window<T>& x, Panel panel,
                                     int64_t row) {
        // Both factors of row i and diagonal d are at (a_at or x_at) + d * (a_step or Side) + i.
        const int64_t a_at = band.offset(0, 0), a_step = band.diagonal_step() - (Side < 0), x_at = x.origin;
        const bool inside = Side > 0 ? row + kStripRows + panel.last <= band.n
                                     : row >= panel.last && row + kStripRows <= band.n;
        if (__builtin_expect(inside, true)) {
            const Stored* a = band.memory.data + (a_at + panel.first * a_step + row);
            const T* xs = x.memory.data + (x_at + panel.first * Side + row);
            for (int64_t d = 0; d <= panel.last - panel.first; ++d) {
#pragma GCC unroll 4
                for (int v = 0; v < kStrip; ++v)
                    strip[v] = multiply_add(load_as<T>(a + d * a_step + v * N), load(xs + d * Side + v * N),
                                            strip[v]);
            }
            return;
        }
#pragma GCC unroll 4
        for (int v = 0; v < kStrip; ++v) {
            const int64_t i = row + v * N;
            if (i >= band.n) break;
            // The farthest diagonal that any lane has. Each nearer one has a lane more.
            const int64_t reach = Side > 0 ? band.n - 1 - i : i + N - 1;
            const Vec<int32_t> lane_lag = Side > 0 ? lane_indices<T>() : N - 1 - lane_indices<T>();
            for (int64_t d = panel.first; d <= std::min(panel.last, reach); ++d) {
                const Vec<int32_t> mask = lane_lag < int32_t(std::min<int64_t>(reach - d + 1, N));
                const Vec<T> a = band.memory.template load<T, true>(a_at + d * a_step + i);
                const Vec<T> xs = x.memory.template load<T, true>(x_at + d * Side + i);
                strip[v] = multiply_add(masked(a, mask), masked(xs, mask), strip[v]);
            }
        }
    }

    int64_t pitch_;
    Buffer<T> sums_;
    Buffer<Stored> gathered_;
};

}  // namespace ascend_ops
