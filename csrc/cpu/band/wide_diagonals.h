// A @ x by diagonals for wide bands. Diagonals that are a whole vector apart go together: they need the same
// vectors of x and add to the same vectors of rows, so that no lane has to move.
#pragma once

#include <algorithm>

#include "band/band.h"
#include "band/diagonals.h"
#include "buffer.h"
#include "parallel.h"

namespace ascend_ops {

template <class Stored, class T>
class WideDiagonalKernel {
    static constexpr int N = kLanes<T>, kPanel = 8, kStrip = 4, kStripRows = kStrip * N;

public:
    // The diagonals of N interleaved panels. What is left over, next to the main one, is a narrow band.
    static constexpr int64_t kGroup = kPanel * N;

    static int64_t preferred_rows(int64_t k) { return std::max<int64_t>(4096, 8 * k); }

    // Strips spill into a margin on either side of the mirrored sums, which nothing reads.
    WideDiagonalKernel(const Band<Stored>& band, int64_t rows)
        : narrow_(band, rows), size_(kMargin + rows + band.k + kMargin), mirrored_(size_) {
        std::fill_n(mirrored_.data(), size_, T(0));
    }

    // Computes rows [begin, end) of the product.
    void multiply(const Band<Stored>& band, const Window<T>& x, int64_t begin, int64_t end,
                  const Output<T>& output) {
        Band<Stored> narrow = band;
        narrow.k %= kGroup;
        T* const sums = narrow_.sum(narrow, x, begin, end);
        T* const mirrored = mirrored_.data() + kMargin;
        for (int64_t group = narrow.k + 1; group <= band.k; group += kGroup) {
            for (int64_t d = group; d < group + N; ++d) add_panel(band, x, d, begin, end, sums, mirrored);
            for (int64_t i = 0; i < end - begin; i += N) {
                store(sums + i, load(sums + i) + load(mirrored + i));
                store(mirrored + i, Vec<T>{});
            }
        }
        output.put_all(sums);
    }

private:
    static constexpr int64_t kMargin = kGroup + kStripRows;

    // Adds diagonals first, first + N, and so on. Strips start at fixed columns, so that a row's sum has the
    // same order in whichever block it falls. Strips before the block add only their mirrored part.
    __attribute__((noinline)) static void add_panel(const Band<Stored> band, const Window<T> x, int64_t first,
                                                    int64_t begin, int64_t end, T* sums, T* mirrored) {
        const int64_t last = first + (kPanel - 1) * N, stop = std::min(end, band.n - first);
        for (int64_t j = std::max<int64_t>(0, begin - last) & -kStripRows; j < stop; j += kStripRows) {
            Vec<T> strip[kStrip] = {};
            T* const below = mirrored + (j + first - begin);
            if (__builtin_expect(j + kStripRows + last <= band.n, true)) {
                add_strip<false>(band, x, first, j, strip, below);
            } else {
                add_strip<true>(band, x, first, j, strip, below);
            }
            if (j < begin) continue;
#pragma GCC unroll 4
            for (int v = 0; v < kStrip; ++v)
                store(sums + (j - begin) + v * N, load(sums + (j - begin) + v * N) + strip[v]);
        }
    }

    // Vector v of the strip's columns meets, in diagonal m of the panel, vector m + v of the rows below.
    template <bool AtEdge>
    static SIMD_INLINE void add_strip(const Band<Stored>& band, const Window<T>& x, int64_t first, int64_t j,
                                      Vec<T>* strip, T* below) {
        const int64_t a_at = band.offset(first, 0) + j, a_step = N * band.diagonal_step();
        Vec<T> column_xs[kStrip];
#pragma GCC unroll 4
        for (int v = 0; v < kStrip; ++v)
            column_xs[v] = x.memory.template load<T, AtEdge>(x.origin + j + v * N);
        const auto add_rows = [&](int t) __attribute__((always_inline)) {
            const int64_t row = j + first + t * N;
            const Vec<int32_t> in_matrix =
                AtEdge ? lane_indices<T>() < int32_t(band.n - row) : ~Vec<int32_t>{};
            const Vec<T> row_xs =
                in_register(masked(x.memory.template load<T, AtEdge>(x.origin + row), in_matrix));
            Vec<T> sum{};
#pragma GCC unroll 4
            for (int v = 0; v < kStrip; ++v) {
                if (t < v || t - v >= kPanel) continue;
                if (v * N * sizeof(Stored) % kCacheLineBytes == 0)
                    prefetch(band.memory.data,
                             (a_at + (t - v) * a_step + v * N) * sizeof(Stored) + 8 * kCacheLineBytes);
                const Vec<T> a = in_register(
                    masked(band.memory.template load<T, AtEdge>(a_at + (t - v) * a_step + v * N), in_matrix));
                strip[v] = multiply_add(a, row_xs, strip[v]);
                sum = multiply_add(a, column_xs[v], sum);
            }
            store(below + t * N, load(below + t * N) + sum);
        };
        constexpr int kRowVectors = kPanel + kStrip - 1;
        if constexpr (AtEdge) {
            for (int t = 0; t < kRowVectors && j + first + t * N < band.n; ++t) add_rows(t);
        } else {
#pragma GCC unroll 16
            for (int t = 0; t < kRowVectors; ++t) add_rows(t);
        }
    }

    DiagonalKernel<Stored, T> narrow_;
    int64_t size_;
    Buffer<T> mirrored_;
};

}  // namespace ascend_ops
