// A @ x for BLAS's layout when a column fits a few vectors. As in columns.h, one reading of a column gives a
// dot product and an update of other rows, but here the sums of those rows slide down the band in registers.
#pragma once

#include <algorithm>

#include "band/band.h"
#include "band/run_masks.h"
#include "buffer.h"
#include "parallel.h"

namespace ascend_ops {

template <class Stored, class T>
class SlidingColumnKernel {
    static constexpr int N = kLanes<T>, kGroup = std::min(N, 4), kMostVectors = 4;

public:
    // The columns at the ends are slow, so they must be a small part of the matrix.
    static bool suits(int64_t n, int64_t k) { return k <= kMostVectors * N && n >= 8 * (round_up(k, N) - N); }

    static int64_t preferred_rows(int64_t) { return 4096; }

    SlidingColumnKernel(const Band<Stored>& band, int64_t rows)
        : height_(round_up(band.k, N)), pitch_(round_up(rows, N) + 2 * kMargin), terms_(kTerms * pitch_) {}

    // Computes rows [begin, end) of the product. The columns at the matrix's ends take the slow path in
    // whichever block they fall, so that a row's sum always has the same order.
    void multiply(const Band<Stored>& band, const Window<T>& x, int64_t begin, int64_t end,
                  const Output<T> output) {
        const int64_t first = band.upper ? begin : std::max<int64_t>(0, begin - height_);
        const int64_t stop = band.upper ? std::min(band.n, end + height_) : end;
        const int64_t inner_first = std::clamp(band.upper ? height_ : 0, first, stop);
        const int64_t inner_stop =
            std::max(inner_first, std::min(stop, band.n - (band.upper ? 0 : height_)) & -kGroup);
        const auto terms_from = [&](int64_t row) {
            return Terms{terms_.data() + kMargin + (row - begin), pitch_};
        };

        // Between these two runs, sliding writes every row without reading it.
        for (int chain = 0; chain < kChains; ++chain) {
            std::fill(terms_from(begin)[chain] - kMargin, terms_from(inner_first)[chain] + height_ + N, T(0));
            std::fill(terms_from(inner_stop)[chain], terms_from(begin)[chain] - kMargin + pitch_, T(0));
        }
        for (int64_t j = first; j < inner_first; ++j) add_column(band, x, j, terms_from(j));
        if (inner_first < inner_stop) {
            slide_for(band)(band.memory.data + band.offset(0, inner_first), band.column_stride, band.k,
                            x.memory.data + (x.origin + inner_first), inner_stop - inner_first,
                            terms_from(inner_first));
        }
        for (int64_t j = inner_stop; j < stop; ++j) add_column(band, x, j, terms_from(j));

        const Terms terms = terms_from(begin);
        for (int64_t i = 0; i < end - begin; i += N) {
            output.put(i, (load(terms[0] + i) + load(terms[1] + i)) +
                              (load(terms[kDots] + i) + load(terms[kDiagonal] + i)));
        }
    }

private:
    using Masks = RunMasks<T>;

    // Even and odd columns have sums of their own, so that neither waits for the other's multiply-add and
    // shift.
    static constexpr int kChains = 2, kDots = kChains, kDiagonal = kDots + 1, kTerms = kDiagonal + 1;
    static constexpr int kPrefetchBytes = 2048;
    static constexpr int64_t kMargin = (2 * kMostVectors + 1) * N;

    // The terms that add up to each row's result. Each term has its own array.
    struct Terms {
        T* data;
        int64_t pitch;

        T* operator[](int term) const { return data + term * pitch; }
    };

    // Adds column j, whose vectors may reach outside the matrix. The terms start at row j.
    void add_column(const Band<Stored>& band, const Window<T>& x, int64_t j, Terms terms) const {
        const int64_t diagonal = band.offset(0, j), top = band.upper ? -height_ : 1;
        const int64_t least = band.upper ? -std::min(band.k, j) : 1;
        const int64_t past = band.upper ? 0 : std::min(band.k + 1, band.n - j);
        const T factor = x.memory.data[x.origin + j];
        Vec<T> dot{};
        for (int64_t row = top; row < top + height_; row += N) {
            const auto mask = Masks::first_lanes(past - row) & ~Masks::first_lanes(least - row);
            const Vec<T> a = band.memory.template load<T, true>(diagonal + row);
            dot = Masks::multiply_add_in(mask, a, x.memory.template load<T, true>(x.origin + j + row), dot);
            T* const sums = terms[j % kChains] + row;
            store(sums, Masks::multiply_add_in(mask, a, broadcast(factor), load(sums)));
        }
        *terms[kDots] = horizontal_sum(dot);
        *terms[kDiagonal] = convert<T>(band.memory.data[diagonal]) * factor;
    }

    template <int Vectors = kMostVectors>
    static auto slide_for(const Band<Stored>& band) {
        if constexpr (Vectors > 1) {
            if (band.k <= (Vectors - 1) * N) return slide_for<Vectors - 1>(band);
        }
        return band.upper ? slide<Vectors, true> : slide<Vectors, false>;
    }

    // Adds `count` columns. `diagonal`, `x` and `terms` point at the elements of the first one.
    template <int Vectors, bool Upper>
    static void slide(const Stored* diagonal, int64_t pitch, int64_t k, const T* x, int64_t count,
                      Terms terms) {
        constexpr int kTop = Upper ? -Vectors * N : 1, kFarthest = Upper ? 0 : Vectors - 1;
        const int64_t spare = Vectors * N - k;
        const typename Masks::Mask in_band =
            Upper ? ~Masks::first_lanes(spare) : Masks::first_lanes(N - spare);
        const Vec<T> zeros = in_register(Vec<T>{});
        Vec<T> sums[kChains][Vectors];
        const auto window_of = [&](int c) { return terms[c % kChains] + c + kTop; };
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v) {
            for (int c = 0; c < kChains; ++c) sums[c][v] = load(window_of(c) + v * N);
        }
        for (int64_t j = 0; j < count; j += kGroup) {
            Vec<T> dots[kGroup] = {};
#pragma GCC unroll 4
            for (int c = 0; c < kGroup; ++c, diagonal += pitch) {
                Vec<T>* const chain = sums[c % kChains];
                const Vec<T> factor = in_register(broadcast(x[j + c]));
                terms[kDiagonal][j + c] = convert<T>(*diagonal) * factor[0];
#pragma GCC unroll 4
                for (int v = 0; v < Vectors; ++v) {
                    if (v * N * sizeof(Stored) % kCacheLineBytes == 0)
                        prefetch(diagonal + v * N, kPrefetchBytes);
                    const Vec<T> a = in_register(load_as<T>(diagonal + kTop + v * N)),
                                 xs = load(x + j + c + kTop + v * N);
                    if (v == kFarthest) {
                        dots[c] = Masks::multiply_add_in(in_band, a, xs, dots[c]);
                        chain[v] = Masks::multiply_add_in(in_band, a, factor, chain[v]);
                    } else {
                        dots[c] = multiply_add(a, xs, dots[c]);
                        chain[v] = multiply_add(a, factor, chain[v]);
                    }
                }
                // This chain has nothing more to add to its first rows.
                store(window_of(c) + j, shuffle<kChains>(chain[0], chain[0], [](int i) { return i; }));
#pragma GCC unroll 4
                for (int v = 0; v < Vectors; ++v)
                    chain[v] = shift_down<kChains>(chain[v], v + 1 < Vectors ? chain[v + 1] : zeros);
            }
            store(terms[kDots] + j, horizontal_sums<kGroup>(dots));
        }
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v) {
            for (int c = 0; c < kChains; ++c) store(window_of(c) + count + v * N, sums[c][v]);
        }
    }

    int64_t height_, pitch_;  // the rows that a column's vectors cover, and the length of a term's array
    Buffer<T> terms_;
};

}  // namespace ascend_ops
