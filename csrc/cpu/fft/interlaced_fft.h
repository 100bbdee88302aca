// The complex FFT of a length that a width W divides. Lane l transforms samples l, l + W, l + 2 W and so on
// of a signal, and a step across the lanes joins them in registers. It is the four-step FFT of a matrix W
// wide: memory is not transposed, and the first and the last step read and write it themselves.
#pragma once

#include "interlaced_signals.h"
#include "lane_fft.h"

namespace ascend_ops::fft {

template <class T, int W>
class InterlacedFft final : public Plan {
    using V = Vec<T>;
    using Z = ComplexVec<T>;
    static constexpr int L = kLanes<T>;

public:
    static constexpr int kCount = L / W;

    static std::unique_ptr<const InterlacedFft> make(int64_t n) { return std::make_unique<InterlacedFft>(n); }

    explicit InterlacedFft(int64_t n)
        : columns_(n / W), twiddles_(square_twiddles<T, W>(Roots(n), height(), 1, position_in_pieces<T>)) {}

    // Returns the work that each group needs.
    int64_t work_length() const { return height(); }

    int64_t bytes() const override { return sizeof *this + columns_.bytes() + table_bytes(twiddles_); }

    // The output may be the input.
    void run(const Block<T, kCount>& block, Z* work) const {
        columns_.run_from(
            Reading<T, std::max(kCount, 2)>{block.input.pieces(), 2 * W, block.input.step, block.sign,
                                            block.own_output, 2 * L, 2 * L * height()},
            block.groups, work);
        join(block, work);
    }

private:
    int64_t height() const { return columns_.length(); }

    // Turns the columns' spectra into bins, W rows at a time. The last square overlaps the one before it.
    NOT_INLINED void join(const Block<T, kCount>& block, const Z* columns) const {
        const auto output = block.output.pieces();
        const int64_t height = this->height(), groups = block.groups, step = block.output.step;
        const T scale = block.scale, signed_scale = scale * block.sign;
        const bool is_scaled = scale != 1 || signed_scale != 1;
        Stream ahead = block.next_input;
        for (int64_t group = 0; group < groups; ++group, columns += height) {
            const Z* twiddles = twiddles_.data();
            for (int64_t next = 0; next < height; next += W, twiddles += W - 1) {
                const int64_t row = std::min(next, height - W);
                const Z* const rows = opaque(columns + row);
                V re[W], im[W];
                UNROLLED for (int i = 0; i < W; ++i) re[i] = in_register(rows[i].re);
                transpose_square(re);
                UNROLLED for (int i = 0; i < W; ++i) im[i] = in_register(rows[i].im);
                transpose_square(im);
                Z bins[W];
                small_dft<W>(
                    [&](int i) INLINED {
                        ahead.fetch<sizeof(Z)>();
                        return i == 0 ? Z{re[0], im[0]} : Z{re[i], im[i]} * twiddles[i - 1];
                    },
                    bins);
                if (is_scaled) {
                    UNROLLED for (Z& z : bins) z = {z.re * scale, z.im * signed_scale};
                }
                int64_t offset = group * step + 2 * row;
                UNROLLED for (const Z& z : bins) output.store(offset, z),
                    offset = opaque(offset + 2 * height);
            }
        }
    }

    // Transposes each signal's square. Its columns are in the order of the pieces, before and after.
    static SIMD_INLINE void transpose_square(V* rows) {
        if constexpr (W == L) {
            V ordered[W];
            UNROLLED for (int i = 0; i < W; ++i) ordered[i] = rows[position_in_pieces<T>(i)];
            transpose(ordered);
            UNROLLED for (int i = 0; i < W; ++i) rows[position_in_pieces<T>(i)] = ordered[i];
        } else {
            exchange_from<1>(rows);
        }
    }

    // Exchanges a bit of the row's number with the same bit of the column's, and then the higher ones.
    template <int Bit>
    static SIMD_INLINE void exchange_from(V* rows) {
        if constexpr (Bit < W) {
            constexpr int kLaneBit = 4 * Bit * sizeof(T) <= 16 ? Bit : 2 * Bit;
            static_assert(position_in_pieces<T>(kLaneBit) == Bit);
            exchange_bits<Bit, kLaneBit, W>(rows);
            exchange_from<2 * Bit>(rows);
        }
    }

    LaneFft<T> columns_;
    std::vector<Z> twiddles_;
};

}  // namespace ascend_ops::fft
