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

    DiagonalKernel(const Band<Stored>& band, int64_t rows)
        : pitch_(round_up(rows + band.k, kCacheLineBytes) + kCacheLineBytes / sizeof(Stored)),
          sums_(round_up(rows, kStripRows)) {
        if (band.column_stride != 1) gathered_ = Buffer<Stored>(kPanel * pitch_);
    }

    // Rows [begin, end) of the product, padded to whole vectors.
    T* multiply(const Band<Stored>& band, Window<T> x, int64_t begin, int64_t end) {
        for (int64_t first = 0; first <= band.k; first += kPanel) {
            const int64_t last = std::min(first + kPanel - 1, band.k);
            add_panel(band.column_stride == 1 ? band : gather_panel(band, first, last, begin, end), x, first,
                      last, begin, end);
        }
        return sums_.data();
    }

private:
    // Diagonals that are streamed together. Summing each panel apart also keeps long sums accurate.
    static constexpr int64_t kPanel = 8;
    static constexpr int N = kLanes<T>, kStrip = 4, kStripRows = kStrip * N;
    using Strip = Vec<T>[kStrip];

    // The part of diagonals [first, last] that the rows need, with unit column stride.
    Band<Stored> gather_panel(Band<Stored> band, int64_t first, int64_t last, int64_t begin, int64_t end) {
        const int64_t row = band.upper ? band.main_row - last : first;
        const int64_t column = band.upper ? begin : std::max<int64_t>(0, begin - last);
        const int64_t columns = (band.upper ? std::min(band.n, end + last) : end) - column;
        const Stored* from =
            band.memory.data + band.origin + row * band.row_stride + column * band.column_stride;
        gather_tile(sizeof(Stored), from, {last - first + 1, columns, band.row_stride, band.column_stride},
                    gathered_.data(), pitch_);
        return {{gathered_.data(), kPanel * pitch_},
                -row * pitch_ - column,
                pitch_,
                1,
                band.main_row,
                band.n,
                band.k,
                band.upper};
    }

    void add_panel(const Band<Stored> band, const Window<T> x, int64_t first, int64_t last, int64_t begin,
                   int64_t end) {
        T* sums = sums_.data();
        for (int64_t row = begin; row < end; row += kStripRows, sums += kStripRows) {
            Strip strip = {};
            add_side<+1>(strip, band, x, first, last, row);
            add_side<-1>(strip, band, x, std::max<int64_t>(first, 1), last, row);
#pragma GCC unroll 4
            for (int v = 0; v < kStrip; ++v)
                store(sums + v * N, first == 0 ? strip[v] : load(sums + v * N) + strip[v]);
        }
    }

    // Adds A[i, i + Side * d] x[i + Side * d] for d in [first, last] to the strip of rows i that starts at
    // `row`.
    template <int Side>
    static SIMD_INLINE void add_side(Strip& strip, const Band<Stored>& band, const Window<T>& x,
                                     int64_t first, int64_t last, int64_t row) {
        const int64_t a_step = band.diagonal_step() - (Side < 0);
        int64_t a_at = band.offset(0, 0) + row + first * a_step, x_at = x.origin + row + Side * first;
        const bool inside =
            Side > 0 ? row + kStripRows + last <= band.n : row >= last && row + kStripRows <= band.n;
        if (__builtin_expect(inside, true)) {
            for (int64_t d = first; d <= last; ++d, a_at += a_step, x_at += Side) {
#pragma GCC unroll 4
                for (int v = 0; v < kStrip; ++v) {
                    strip[v] = multiply_add(load_as<T>(band.memory.data + a_at + v * N),
                                            load(x.memory.data + x_at + v * N), strip[v]);
                }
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
            for (int64_t d = first; d <= std::min(last, reach); ++d) {
                const Vec<int32_t> mask = lane_lag < int32_t(std::min<int64_t>(reach - d + 1, N));
                const Vec<T> a = band.memory.template load<T, true>(a_at + (d - first) * a_step + v * N);
                const Vec<T> xs = x.memory.template load<T, true>(x_at + (d - first) * Side + v * N);
                strip[v] = multiply_add(masked(a, mask), masked(xs, mask), strip[v]);
            }
        }
    }

    int64_t pitch_;
    Buffer<T> sums_;
    Buffer<Stored> gathered_;
};

}  // namespace ascend_ops
