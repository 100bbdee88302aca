// A @ x by diagonals, reading each element once: A[j + d, j] adds its multiple of x[j + d] to row j, and its
// multiple of x[j] to the mirrored row j + d. A strip of columns goes from far diagonals to near ones and
// moves its mirrored sums up by a lane after each, as in Horner's rule, so that they stay in registers.
#pragma once

#include <algorithm>

#include "band/band.h"
#include "buffer.h"
#include "gather.h"
#include "parallel.h"

namespace ascend_ops {

template <class Stored, class T>
class DiagonalKernel {
public:
    // A block borrows k columns from its neighbour, so wide bands get long blocks. So do bands of several
    // panels, each of which starts with nothing prefetched.
    static int64_t preferred_rows(int64_t k) { return std::max<int64_t>(k > kPanel ? 4096 : 1024, 8 * k); }

    // A pitch of an odd number of cache lines spreads a gathered panel over the cache's sets.
    DiagonalKernel(const Band<Stored>& band, int64_t rows)
        : pitch_(round_up(rows + band.k + kMargin, 2 * kLine) + kLine), sums_(rows + 2 * kMargin) {
        std::fill_n(sums_.data(), kMargin, T(0));
        std::fill_n(sums_.data() + kMargin + rows, kMargin, T(0));
        if (band.column_stride != 1) gathered_ = Buffer<Stored>(gathered_size(band));
    }

    // Computes rows [begin, end) of the product. A band of one panel goes straight to the output, so that
    // reading and writing memory overlap.
    void multiply(const Band<Stored>& band, const Window<T>& x, int64_t begin, int64_t end,
                  const Output<T>& output) {
        if (band.k > kPanel) return output.put_all(sum(band, x, begin, end));
        sum(band, x, begin, end, output);
    }

    // Returns rows [begin, end), unscaled and padded to whole vectors, or writes them to `direct` if it is
    // given. Strips start at fixed columns, so that a row's sum has the same order in whichever block it
    // falls.
    T* sum(const Band<Stored>& band, const Window<T>& x, int64_t begin, int64_t end,
           const Output<T>& direct = {}) {
        for (int64_t base = 0; base < std::max<int64_t>(band.k, 1); base += kPanel) {
            const int64_t last = std::min(base + kPanel, band.k);
            const Panel panel{base, last, std::max<int64_t>(0, begin - last) & -kStripColumns};
            if (band.column_stride == 1) {
                add_panel(band, x, panel, begin, end, direct, {});
            } else {
                const bool dense = base == 0 && band.row_stride == 1 && band.column_stride <= 2 * kPanel;
                const NextBlock next{band.memory.data, band.origin + (end - begin) * band.column_stride,
                                     dense ? band.column_stride : 0};
                add_panel(gather_panel(band, panel, end), x, panel, begin, end, direct, next);
            }
        }
        return sums_.data() + kMargin;
    }

private:
    static constexpr int N = kLanes<T>, kStrip = 4, kStripColumns = kStrip * N;
    // The mirrored sums of a panel reach kSpill vectors past their strip.
    static constexpr int kSpill = N < 8 ? 2 : 1, kPanel = kSpill * N;
    // The margin on each side of the sums receives rows of other blocks. Nothing reads it.
    static constexpr int kMargin = 2 * kStripColumns;
    static constexpr int kLine = kCacheLineBytes / sizeof(Stored);

    // Diagonals (base, last], and the main one if base is 0, from the first column that a block needs.
    // Summing each panel apart keeps long sums accurate.
    struct Panel {
        int64_t base, last, column;
    };

    struct StripSums {
        Vec<T> own[kStrip], mirrored[kStrip + kSpill];
    };

    // Columns that will be gathered next. They are fetched during the sums, when memory would be idle.
    struct NextBlock {
        const Stored* data;
        int64_t offset, column_stride;
    };

    int64_t gathered_size(const Band<Stored>& band) const {
        return (std::min<int64_t>(band.k, kPanel) + 1) * pitch_;
    }

    // Copies the part of a panel that a block needs, with unit column stride.
    Band<Stored> gather_panel(Band<Stored> band, Panel panel, int64_t end) {
        const int64_t first = panel.base + (panel.base > 0);
        const int64_t row = band.upper ? band.main_row - panel.last : first;
        const int64_t column = panel.column + (band.upper ? first : 0);
        const int64_t columns = (band.upper ? std::min(band.n, end + panel.last) : end) - column;
        const Stored* from =
            band.memory.data + band.origin + row * band.row_stride + column * band.column_stride;
        const Tile tile{panel.last - first + 1, columns, band.row_stride, band.column_stride};
        gather_tile(sizeof(Stored), from, tile, gathered_.data(), pitch_);
        band.memory = {gathered_.data(), gathered_size(band)};
        band.origin = -row * pitch_ - column;
        band.row_stride = pitch_;
        band.column_stride = 1;
        return band;
    }

    __attribute__((noinline)) void add_panel(const Band<Stored> band, const Window<T> x, Panel panel,
                                             int64_t begin, int64_t end, const Output<T> direct,
                                             NextBlock next) {
        T* const sums = sums_.data() + kMargin;
        const auto add_to = [](T* to, Vec<T> value) { store(to, load(to) + value); };
        Vec<T> spilled[kSpill] = {};
        for (int64_t j = panel.column; j < std::min(end, band.n - panel.base); j += kStripColumns) {
            const int64_t ahead = next.offset + j * next.column_stride;
            for (int64_t i = 0; i < kStripColumns * next.column_stride; i += kLine)
                prefetch(next.data, (ahead + i) * sizeof(Stored));
            StripSums strip{};
            if (__builtin_expect(j + kStripColumns + panel.last <= band.n, true)) {
                sum_strip<false>(band, x, panel, j, strip);
            } else {
                sum_strip<true>(band, x, panel, j, strip);
            }
#pragma GCC unroll 2
            for (int v = 0; v < kSpill; ++v) {
                strip.mirrored[v] += spilled[v];
                spilled[v] = strip.mirrored[kStrip + v];
            }
            const int64_t at = j - begin;
#pragma GCC unroll 4
            for (int v = 0; v < kStrip; ++v) {
                if (direct.to) {
                    if (j >= begin) direct.put(at + v * N, strip.own[v] + strip.mirrored[v]);
                } else if (panel.base == 0) {
                    store(sums + at + v * N, strip.own[v] + strip.mirrored[v]);
                } else {
                    if (j >= begin) add_to(sums + at + v * N, strip.own[v]);
                    if (j + panel.base < end) add_to(sums + (at + panel.base) + v * N, strip.mirrored[v]);
                }
            }
        }
    }

    // Sums the strip that starts at column j. The mirrored sums are those of the rows from j + panel.base on.
    template <bool AtEdge>
    static SIMD_INLINE void sum_strip(const Band<Stored>& band, const Window<T>& x, Panel panel, int64_t j,
                                      StripSums& strip) {
        const int64_t a_at = band.offset(0, 0) + j, a_step = band.diagonal_step(), x_at = x.origin + j;
        Vec<T> column_xs[kStrip] = {};
#pragma GCC unroll 4
        for (int v = 0; v < kStrip; ++v) {
            if (AtEdge && j + v * N >= band.n) break;
            column_xs[v] = x.memory.template load<T, AtEdge>(x_at + v * N);
            if (panel.base == 0)
                strip.own[v] = band.memory.template load<T, AtEdge>(a_at + v * N) * column_xs[v];
        }
        for (int64_t d = panel.last; d > panel.base; --d) {
#pragma GCC unroll 4
            for (int v = 0; v < kStrip; ++v) {
                const int64_t lanes = AtEdge ? std::min<int64_t>(band.n - (j + v * N + d), N) : N;
                if (lanes <= 0) break;
                const Vec<int32_t> in_matrix = AtEdge ? lane_indices<T>() < int32_t(lanes) : ~Vec<int32_t>{};
                // A panel has more streams than the hardware prefetcher can follow.
                if (v * N % kLine == 0)
                    prefetch(band.memory.data, (a_at + d * a_step + v * N + 12 * kLine) * sizeof(Stored));
                const Vec<T> a = in_register(
                    masked(band.memory.template load<T, AtEdge>(a_at + d * a_step + v * N), in_matrix));
                const Vec<T> xs = masked(x.memory.template load<T, AtEdge>(x_at + d + v * N), in_matrix);
                strip.own[v] = multiply_add(a, xs, strip.own[v]);
                strip.mirrored[v] = multiply_add(a, column_xs[v], strip.mirrored[v]);
            }
#pragma GCC unroll 6
            for (int v = kStrip + kSpill - 1; v >= 0; --v)
                strip.mirrored[v] = shift_up(v > 0 ? strip.mirrored[v - 1] : Vec<T>{}, strip.mirrored[v]);
        }
    }

    int64_t pitch_;
    Buffer<T> sums_;
    Buffer<Stored> gathered_;
};

}  // namespace ascend_ops
