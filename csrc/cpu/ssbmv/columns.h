// A @ x by columns, for BLAS's layout. One reading of the stored part of column j serves both of its uses: a
// dot product with x for row j, and its multiple by x[j] for the other rows.
#pragma once

#include <algorithm>
#include <climits>

#include "buffer.h"
#include "parallel.h"
#include "ssbmv/band.h"

namespace ascend_ops {

template <class Stored, class T>
class ColumnKernel {
public:
    // Blocks are of at most `rows` rows. Their columns spill into a margin on either side.
    ColumnKernel(const Band<Stored>& band, int64_t rows)
        : margin_(round_up(band.k + kGroup, N)),
          size_(round_up(rows, N) + 2 * margin_),
          sums_(size_),
          dots_(round_up(rows, N)) {}

    // Rows [begin, end) of the product, padded to whole vectors. Groups of columns and vectors of rows start
    // at fixed indices, so that a row's sum has the same order in whichever block it falls.
    T* multiply(const Band<Stored>& matrix, Window<T> x, int64_t begin, int64_t end) {
        const Band<Stored> band = matrix;
        std::fill_n(sums_.data(), size_, T(0));
        const int64_t first = band.upper ? begin : std::max<int64_t>(0, begin - band.k) / kGroup * kGroup;
        const int64_t stop = std::min(band.n, band.upper ? round_up(end + band.k, kGroup) : end);
        int64_t column = first;
        for (; column + kGroup <= stop; column += kGroup) add_columns<kGroup>(band, x, column, begin, end);
        for (; column < stop; ++column) add_columns<1>(band, x, column, begin, end);
        T* sums = sums_.data() + margin_;
        for (int64_t i = 0; i < end - begin; i += N) store(sums + i, load(sums + i) + load(dots_.data() + i));
        return sums;
    }

private:
    static constexpr int N = kLanes<T>, kGroup = 4;

    template <int Columns>
    SIMD_INLINE void add_columns(const Band<Stored>& band, const Window<T>& x, int64_t column, int64_t begin,
                                 int64_t end) {
        // A[i, column + c] is at a_at + c * a_step + i, for k rows from top + c on.
        const int64_t a_step = band.column_stride - 1, a_at = band.offset(0, column) - column;
        const int64_t top = band.upper ? column - band.k : column + 1;
        // A column of another block is wanted only for what it adds to the rows of this one.
        const bool owned = column >= begin && column < end;
        const int64_t stop = std::min(owned ? band.n : end, top + Columns - 1 + band.k);
        const int64_t inside_stop = std::min(stop, top + band.k) - N;
        int64_t row = std::max(owned ? 0 : begin, top) & -N;
        T* sums = sums_.data() + margin_ + (row - begin);

        Vec<T> factors[Columns], dots[Columns] = {};
        for (int c = 0; c < Columns; ++c) factors[c] = broadcast(x.memory.data[x.origin + column + c]);
        const auto add_edge = [&]() __attribute__((always_inline)) {
            // Offset by INT_MIN, so that one signed comparison tests both ends of a column.
            const Vec<int32_t> lanes = lane_indices<T>();
            const auto depth =
                select(lanes < int32_t(std::min<int64_t>(band.n - row, N)),
                       Vec<uint32_t>(lanes + int32_t(row - top)) + 0x80000000, broadcast(0x7fffffffu));
            const Vec<T> xs = x.memory.template load_clipped<T>(x.origin + row);
            Vec<T> sum{};
#pragma GCC unroll 4
            for (int c = 0; c < Columns; ++c) {
                const Vec<int32_t> stored = Vec<int32_t>(depth - c) < int32_t(band.k + INT_MIN);
                const Vec<T> a = band.memory.template load_clipped<T>(a_at + c * a_step + row);
                dots[c] = select(stored, multiply_add(a, xs, dots[c]), dots[c]);
                sum = select(stored, multiply_add(a, factors[c], sum), sum);
            }
            store(sums, load(sums) + sum);
        };

        for (; row < std::min(stop, top + Columns - 1); row += N, sums += N) add_edge();
        for (; row <= inside_stop; row += N, sums += N) {
            const Vec<T> xs = load(x.memory.data + x.origin + row);
            Vec<T> sum{};
#pragma GCC unroll 4
            for (int c = 0; c < Columns; ++c) {
                const Vec<T> a = load_as<T>(band.memory.data + a_at + c * a_step + row);
                dots[c] = multiply_add(a, xs, dots[c]);
                sum = multiply_add(a, factors[c], sum);
            }
            store(sums, load(sums) + sum);
        }
        for (; row < stop; row += N, sums += N) add_edge();

        if (!owned) return;
#pragma GCC unroll 4
        for (int c = 0; c < Columns; ++c) {
            const T diagonal = convert<T>(band.memory.data[a_at + c * a_step + column + c]);
            dots_[column + c - begin] = multiply_add(diagonal, factors[c][0], horizontal_sum(dots[c]));
        }
    }

    int64_t margin_, size_;
    Buffer<T> sums_, dots_;
};

}  // namespace ascend_ops
