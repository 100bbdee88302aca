// A @ x for BLAS's layout when a column fits one vector. A strip of columns is transposed into diagonals in
// registers, a few at a time, and summed by Horner's rule as in diagonals.h.
#pragma once

#include <algorithm>

#include "band/band.h"
#include "buffer.h"
#include "parallel.h"

namespace ascend_ops {

// `Packed` is k + 1 where columns of at most 4 elements lie end to end, and otherwise 0.
template <class T, bool Upper, int Packed>
class ShortColumnKernel {
public:
    // A block borrows a strip from its neighbour.
    static int64_t preferred_rows(int64_t) { return 8192; }

    ShortColumnKernel(const Band<T>&, int64_t) {}

    // Computes rows [begin, end) of the product. Strips start at fixed columns, so that a row's sum has the
    // same order in whichever block it falls.
    __attribute__((noinline)) static void multiply(const Band<T> band, const Window<T> x, int64_t begin,
                                                   int64_t end, const Output<T> output) {
        const int64_t first = Upper ? begin : std::max<int64_t>(0, begin - kStripColumns);
        Vec<T> carried{};
        for (int64_t j = first; j < end + (Upper ? N : 0); j += kStripColumns) {
            PaddedStrip padded;
            const bool inside = j >= band.k && j + kStripColumns + band.k <= band.n;
            const Sums sums =
                sum(inside ? in_place(band, x, j) : padded.fill(band, x, j), Packed ? Packed - 1 : band.k);
            // A strip is one vector out of step with the rows that it completes.
            const int64_t at = j - begin - (Upper ? N : 0);
#pragma GCC unroll 4
            for (int v = 0; v < kStrip; ++v) {
                if (at + v * N >= 0) output.put(at + v * N, v == 0 ? sums.rows[0] + carried : sums.rows[v]);
            }
            carried = sums.rows[kStrip];
        }
    }

private:
    static constexpr int N = kLanes<T>, kStrip = kRegisters / 8, kStripColumns = kStrip * N;
    static constexpr int kChunk = Packed ? Packed : 16 / sizeof(T);  // diagonals that one transposition gives
    // The direction away from the main diagonal, in a column and in x.
    static constexpr int kAway = Upper ? -1 : 1;

    // Column c of the strip has diagonal d at main[c * pitch + kAway * d], which meets x[c + kAway * d].
    struct Strip {
        const T *main, *x;
        int64_t pitch;
    };

    // The sums of the strip's own rows, and one more vector of them on the side that its columns reach.
    struct Sums {
        Vec<T> rows[kStrip + 1];
    };

    static Strip in_place(const Band<T>& band, const Window<T>& x, int64_t j) {
        return {band.memory.data + band.offset(0, j), x.memory.data + (x.origin + j), band.column_stride};
    }

    // A strip at either end, with zeros for all that lies outside the matrix.
    class PaddedStrip {
    public:
        __attribute__((noinline)) Strip fill(const Band<T>& band, const Window<T>& x, int64_t j) {
            const int64_t pitch = round_up(band.k + 1, kChunk), n = band.n, k = band.k;
            T* const main = a_ + (Upper ? pitch - 1 : 0);
            std::fill_n(a_, kStripColumns * pitch, T(0));
            std::fill_n(x_, kStripColumns + 2 * N, T(0));
            for (int64_t c = 0; c < kStripColumns && j + c < n; ++c) {
                const int64_t reach = std::min(k, Upper ? j + c : n - 1 - j - c), top = Upper ? -reach : 0;
                std::copy_n(band.memory.data + (band.offset(0, j + c) + top), reach + 1,
                            main + c * pitch + top);
            }
            for (int64_t i = std::max<int64_t>(0, j - k); i < std::min(n, j + kStripColumns + k); ++i)
                x_[N + i - j] = x.memory.data[x.origin + i];
            return {main, x_ + N, pitch};
        }

    private:
        T a_[kStripColumns * (N + kChunk)], x_[kStripColumns + 2 * N];
    };

    // The last chunk may run into the neighbouring column. Those diagonals are skipped.
    static SIMD_INLINE Sums sum(Strip strip, int64_t k) {
        Vec<T> own[kStrip] = {};
        Sums sums{};
        Vec<T>* const mirrored = sums.rows + Upper;
        for (int64_t base = k - k % kChunk; base >= 0; base -= kChunk) {
            Vec<T> chunk[kStrip][kChunk];
            const T* const from = strip.main + (Upper ? 1 - kChunk - base : base);
#pragma GCC unroll 4
            for (int v = 0; v < kStrip; ++v) {
                if constexpr (Packed) {
                    load_packed<Vec<T>, Packed>(from + v * N * Packed, chunk[v]);
                } else {
                    load_transposed<Vec<T>, kChunk>(from + v * N * strip.pitch, strip.pitch, chunk[v]);
                }
            }
#pragma GCC unroll 4
            for (int i = kChunk - 1; i >= 0; --i) {
                const int64_t d = base + i;
                if (d > k) continue;
                const int row = Upper ? kChunk - 1 - i : i;
#pragma GCC unroll 4
                for (int v = 0; v < kStrip; ++v) {
                    // The loads are out of order, so each vector prefetches one cache line of a later strip.
                    prefetch(strip.main, ((2 * strip.pitch + d) * kStripColumns + v * N) * sizeof(T));
                    own[v] = multiply_add(chunk[v][row], load(strip.x + v * N + kAway * d), own[v]);
                }
                if (d == 0) break;
#pragma GCC unroll 4
                for (int v = 0; v < kStrip; ++v)
                    mirrored[v] = multiply_add(chunk[v][row], load(strip.x + v * N), mirrored[v]);
                move_away(sums.rows);
            }
        }
#pragma GCC unroll 4
        for (int v = 0; v < kStrip; ++v) mirrored[v] += own[v];
        return sums;
    }

    // Moves the sums by one row.
    static SIMD_INLINE void move_away(Vec<T>* rows) {
#pragma GCC unroll 5
        for (int step = 0; step <= kStrip; ++step) {
            if constexpr (Upper) {
                rows[step] = shift_down(rows[step], step < kStrip ? rows[step + 1] : Vec<T>{});
            } else {
                const int v = kStrip - step;
                rows[v] = shift_up(v > 0 ? rows[v - 1] : Vec<T>{}, rows[v]);
            }
        }
    }
};

}  // namespace ascend_ops
