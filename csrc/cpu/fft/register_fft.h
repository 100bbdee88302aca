// InterlacedFft for a signal that fits the registers. Its parts stay paired, so that twice as many rows fit.
#pragma once

#include "butterfly.h"
#include "interlaced_signals.h"
#include "paired.h"
#include "plan_cache.h"

namespace ascend_ops::fft {

// A row of W numbers is a vector, or half of one.
template <class T, int W>
class RegisterFft final : public Plan {
    using V = Vec<T>;
    using Z = Paired<V>;
    static constexpr int L = kLanes<T>;

public:
    static constexpr int kCount = L / 2 / W;

    static std::unique_ptr<const RegisterFft> make(int64_t n) { return std::make_unique<RegisterFft>(n); }

    explicit RegisterFft(int64_t n) : height_(n / W), twiddles_(height_) {
        const Roots roots(n);
#pragma GCC unroll 1
        for (int64_t i = 0; i < height_ * L; ++i) {
            const int64_t vector = i / L, lane = i % L, row = vector / W * W + lane / 2 % W,
                          column = vector % W;
            const Complex<T> root = roots.at<T>(row * column);
            set_lane<T>(twiddles_[vector], lane, {root.re, lane % 2 ? root.im : -root.im});
        }
    }

    // It needs no work area. This is the size of a group, from which that of a block follows.
    int64_t work_length() const { return height_ / 2; }

    int64_t bytes() const override { return sizeof *this + table_bytes(twiddles_); }

    // The output may be the input.
    void run(const Block<T, kCount>& block, ComplexVec<T>*) const {
        with_one_of<4, 8, 12, 16, 24>(height_, [&](auto height) {
            if constexpr (width_in_registers<T>(height * W) == W) run_with<height>(block);
        });
    }

private:
    template <int Height>
    NOT_INLINED void run_with(const Block<T, kCount>& block) const {
        auto input = block.input;
        auto output = block.output;
        const bool conjugates = block.sign != 1, is_scaled = conjugates || block.scale != 1;
        const V conjugation = interleave(broadcast(T(1)), broadcast(block.sign)).first,
                scale = conjugation * block.scale;
        Stream next_input = block.next_input,
               next_output = block.own_output.after(block.groups * output.step * sizeof(T));
        for (int64_t left = block.groups; left > 0; --left, input.skip(1), output.skip(1)) {
            Z rows[Height];
#pragma GCC unroll 24
            for (int row = 0; row < Height; ++row) rows[row] = {input.load(2 * W * row)};
            if (conjugates) {
#pragma GCC unroll 24
                for (Z& z : rows) z.values *= conjugation;
            }
            butterfly<Height>(legs_of([&](int row)
                                          INLINED { return next_input.fetch<kVectorBytes>(), rows[row]; },
                                      [&](int row, Z z) INLINED { rows[row] = z; }));
            const ComplexVec<T>* const twiddles = opaque(twiddles_.data());
            UNROLLED for (int first = 0; first < Height; first += W) {
                V square[W];
                UNROLLED for (int i = 0; i < W; ++i) square[i] = rows[first + i].values;
                transpose_pairs<1>(square);
                Z bins[W];
                small_dft<W>(
                    [&](int i) INLINED {
                        next_output.fetch<kVectorBytes>();
                        const Z z{square[i]};
                        const ComplexVec<T>& twiddle = twiddles[first + i];
                        return i == 0 ? z : Z{multiply_add(z.swapped(), twiddle.im, z.values * twiddle.re)};
                    },
                    bins);
                if (is_scaled) {
                    UNROLLED for (Z& z : bins) z.values *= scale;
                }
                UNROLLED for (int i = 0; i < W; ++i) output.store(2 * (i * Height + first), bins[i].values);
            }
        }
    }

    template <int Bit>
    static SIMD_INLINE void transpose_pairs(V* rows) {
        if constexpr (Bit < W) exchange_bits<Bit, 2 * Bit, W>(rows), transpose_pairs<2 * Bit>(rows);
    }

    int64_t height_;
    std::vector<ComplexVec<T>>
        twiddles_;  // [square][column]; the imaginary parts are factors of swapped pairs
};

}  // namespace ascend_ops::fft
