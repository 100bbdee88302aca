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
        if (stays_in_registers(height(), W)) {
            with_one_of<W, 2 * W, 3 * W>(height(), [&](auto rows) {
                if constexpr (stays_in_registers(rows, W)) run_in_registers<rows>(block);
            });
            return;
        }
        columns_.run_from(
            Reading<T, std::max(kCount, 2)>{block.input.pieces(), 2 * W, block.input.step, block.sign,
                                            block.own_output, 2 * L, 2 * L * height()},
            block.groups, work);
        join(block, work);
    }

private:
    int64_t height() const { return columns_.length(); }

    // The last step, and where it writes.
    struct Join {
        Pieces<T, std::max(kCount, 2)> output;
        T scale, signed_scale;
        bool is_scaled;
        Stream ahead;

        explicit Join(const Block<T, kCount>& block)
            : output(block.output.pieces()),
              scale(block.scale),
              signed_scale(scale * block.sign),
              is_scaled(scale != 1 || signed_scale != 1),
              ahead(block.next_input) {}

        // Turns W rows of the columns' spectra into bins. Those of a row are `apart` values from each other.
        SIMD_INLINE void run(const Z* rows, const Z* twiddles, int64_t offset, int64_t apart) {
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
            UNROLLED for (const Z& z : bins) output.store(offset, z), offset = opaque(offset + apart);
        }
    };

    template <int Height>
    NOT_INLINED void run_in_registers(const Block<T, kCount>& block) const {
        Join join(block);
        auto input = block.input.pieces();
        const V sign = broadcast(block.sign);
        Stream ahead = block.own_output;
        const Z* const twiddles = twiddles_.data();
        const int64_t input_step = block.input.step, output_step = block.output.step;
        for (int64_t left = block.groups; left > 0; --left) {
            Z rows[Height];
            butterfly<Height>(legs_of(
                [&](int row) INLINED {
                    ahead.fetch<sizeof(Z)>();
                    const Z z = input.load(2 * W * row);
                    return Z{z.re, z.im * sign};
                },
                [&](int row, Z z) INLINED { rows[row] = z; }));
            UNROLLED for (int row = 0; row < Height; row += W) {
                join.run(rows + row, opaque(twiddles) + row / W * (W - 1), 2 * row, 2 * Height);
            }
            UNROLLED for (auto& start : input.starts) start += input_step;
            UNROLLED for (auto& start : join.output.starts) start += output_step;
        }
    }

    // The last square overlaps the one before it.
    NOT_INLINED void join(const Block<T, kCount>& block, const Z* rows) const {
        Join join(block);
        const int64_t height = this->height(), groups = block.groups, step = block.output.step;
        for (int64_t group = 0; group < groups; ++group, rows += height) {
            const Z* twiddles = twiddles_.data();
            for (int64_t next = 0; next < height; next += W, twiddles += W - 1) {
                const int64_t row = std::min(next, height - W);
                join.run(opaque(rows + row), twiddles, group * step + 2 * row, 2 * height);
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
            exchange_bits<1>(rows);
        }
    }

    // Exchanges a bit of the row's number with the same bit of the column's, and then the higher ones.
    template <int Bit>
    static SIMD_INLINE void exchange_bits(V* rows) {
        if constexpr (Bit < W) {
            constexpr int kLaneBit = 4 * Bit * sizeof(T) <= 16 ? Bit : 2 * Bit;
            static_assert(position_in_pieces<T>(kLaneBit) == Bit);
            UNROLLED for (int r = 0; r < W; ++r) {
                if (r & Bit) continue;
                const V a = rows[r], b = rows[r + Bit];
                rows[r] = shuffle<L>(a, b, [](int i) { return i & kLaneBit ? L + i - kLaneBit : i; });
                rows[r + Bit] = shuffle<L>(a, b, [](int i) { return i & kLaneBit ? L + i : i + kLaneBit; });
            }
            exchange_bits<2 * Bit>(rows);
        }
    }

    LaneFft<T> columns_;
    std::vector<Z> twiddles_;
};

}  // namespace ascend_ops::fft
