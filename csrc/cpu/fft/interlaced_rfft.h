// InterlacedFft for real signals. A column's even and odd samples are the parts of a complex one. The inverse
// takes the same steps in reverse order, on conjugates.
#pragma once

#include <cstring>

#include "interlaced_signals.h"
#include "lane_fft.h"

namespace ascend_ops::fft {

// Every access is to kWidth consecutive bins of each signal, whose lanes are in order.
template <class Value>
struct BinRows {
    using T = std::remove_const_t<Value>;
    using V = Vec<T>;
    static constexpr int L = kLanes<T>, W = kWidth<T>, kCount = L / W;

    Groups<Value, kCount> at;

    template <bool Reversed = false>
    SIMD_INLINE ComplexVec<T> load_bins(int64_t k) const {
        const V a = in_register(load(half(0, k))), b = in_register(load(half(1, k)));
        if constexpr (Reversed && kCount == 2) {
            return {shuffle<L>(a, b, [](int i) { return 2 * (i ^ (W - 1)); }),
                    shuffle<L>(a, b, [](int i) { return 2 * (i ^ (W - 1)) + 1; })};
        } else {
            const auto [re, im] = deinterleave(a, b);
            return Reversed ? ComplexVec<T>{reverse(re), reverse(im)} : ComplexVec<T>{re, im};
        }
    }

    template <bool Reversed = false>
    SIMD_INLINE void store_bins(int64_t k, ComplexVec<T> z) const {
        if constexpr (Reversed && kCount == 1) {
            store_interleaved_in_reverse(half(0, k), z);
        } else {
            constexpr int kFlip = Reversed ? W - 1 : 0;
            store(half(0, k), shuffle<L>(z.re, z.im, [](int i) { return (i / 2 ^ kFlip) + i % 2 * L; }));
            store(half(1, k),
                  shuffle<L>(z.re, z.im, [](int i) { return ((L + i) / 2 ^ kFlip) + i % 2 * L; }));
        }
    }

    // Loads bins k, k + step and so on, one in each pair of lanes.
    SIMD_INLINE V load_spaced(int64_t k, int64_t step) const {
        T parts[L];
        UNROLLED for (int i = 0; i < L; i += 2) std::memcpy(parts + i, spaced(i, k, step), 2 * sizeof(T));
        return load(parts);
    }

    SIMD_INLINE void store_spaced(int64_t k, int64_t step, V pairs) const {
        T parts[L];
        store(parts, pairs);
        UNROLLED for (int i = 0; i < L; i += 2) std::memcpy(spaced(i, k, step), parts + i, 2 * sizeof(T));
    }

private:
    // The bins from k on fill two vectors. Returns the address of one of them.
    SIMD_INLINE Value* half(int which, int64_t k) const {
        return kCount == 1 ? at.starts[0] + 2 * k + which * L : at.starts[which] + 2 * k;
    }

    SIMD_INLINE Value* spaced(int lane, int64_t k, int64_t step) const {
        return at.starts[lane / W] + 2 * (k + lane % W / 2 * step);
    }
};

template <class T, bool IsInverse>
class InterlacedRfft final : public Plan {
    using V = Vec<T>;
    using Z = ComplexVec<T>;
    static constexpr int L = kLanes<T>, W = kWidth<T>;

public:
    static constexpr int kCount = L / W;

    static std::unique_ptr<const InterlacedRfft> make(int64_t n) {
        return std::make_unique<InterlacedRfft>(n);
    }

    explicit InterlacedRfft(int64_t n) : columns_(n / W / 2), rows_(half() + !has_own_middle()) {
        const Roots roots(n);
        twiddles_ = square_twiddles<T, W>(roots, rows_, IsInverse ? 1 : 0.5, [](int lane) { return lane; });
        for (int64_t k = 0; k <= half(); ++k) {
            const Complex<T> root = roots.at<T>(k * W);
            split_twiddles_.push_back(Complex<T>{root.im, -root.re} * T(IsInverse ? -1 : 1));
        }
#pragma GCC unroll 1
        for (int i = 0; i < W * L; ++i) {
            const int source = i / L, lane = i % L;
            const int column = IsInverse ? lane % W : source, part = IsInverse ? source : lane % W;
            const Complex<T> root = roots.at<T>((half() + part / 2 * 2 * half()) * column % n);
            middle_[source][lane] = (part % 2 ? root.im : root.re) * (IsInverse ? 2 : 1);
        }
    }

    // Returns the work that each group needs.
    int64_t work_length() const { return IsInverse ? 2 * half() + 1 : half(); }

    int64_t bytes() const override {
        return sizeof *this + columns_.bytes() + table_bytes(twiddles_) + table_bytes(split_twiddles_);
    }

    void run(const Block<T, kCount>& block, Z* work) const {
        if constexpr (IsInverse) {
            Z* const rows = work + block.groups * half();
            separate(block, rows);
            write_columns(block, rows, work);
        } else {
            read_columns(block, work);
            join(block, work);
        }
    }

private:
    int64_t half() const { return columns_.length(); }

    NOT_INLINED void read_columns(const Block<T, kCount>& block, Z* work) const {
        Stream ahead = block.own_output;
        columns_.run_from(
            [&ahead, input = block.input](int64_t group, int64_t j) INLINED {
                ahead.fetch<sizeof(Z)>();
                const int64_t first = group * input.step + 2 * j * W;
                return Z{input.load(first), input.load(first + W)};
            },
            block.groups, work);
    }

    // The rows up to the middle suffice: the upper half of a row's bins are the conjugates of those to store.
    NOT_INLINED void join(const Block<T, kCount>& block, Z* work) const {
        const int64_t half = this->half(), height = 2 * half, groups = block.groups;
        BinRows<T> output{block.output};
        const T scale = block.scale;
        const Complex<T>* const split_twiddles = split_twiddles_.data();
        Stream ahead = block.next_input;
        for (int64_t group = 0; group < groups; ++group, work += half, output.at.skip(1)) {
            for_each_square([&](int64_t row, const Z* twiddles) INLINED {
                Z square[W], bins[W];
                const Z *const up = opaque(work + row), *const down = opaque(work + half - row);
                const Complex<T>* const roots = opaque(split_twiddles + row);
                // The spectrum is periodic, so the rows 0 and `half` both take element 0 twice.
                UNROLLED for (int i = 0; i < W; ++i) {
                    ahead.fetch<sizeof(Z)>();
                    square[i] = split_real_spectrum(i == W - 1 && row + i == half ? *work : up[i],
                                                    i == 0 && row == 0 ? *work : down[-i], roots[i]);
                }
                transpose_parts(square);
                small_dft<W>(
                    [&](int i) INLINED {
                        return i == 0 ? square[0] * broadcast(T(0.5)) : square[i] * twiddles[i - 1];
                    },
                    bins);
                if (scale != 1) {
                    UNROLLED for (Z& z : bins) z = z * broadcast(scale);
                }
                int64_t low = row, high = height - row - (W - 1);
                UNROLLED for (int i = 0; i < W / 2; ++i) {
                    output.store_bins(low, bins[i]);
                    output.template store_bins<true>(high, conj(bins[W - 1 - i]));
                    low = opaque(low + height), high = opaque(high + height);
                }
            });
            if (has_own_middle())
                output.store_spaced(half, height, times_middle(work->re - work->im) * scale);
            for (T* bins : output.at.starts) bins[1] = bins[W * height + 1] = 0;
        }
    }

    // The inverse of the join: leaves rows 0 to `half` of the columns' spectra.
    NOT_INLINED void separate(const Block<T, kCount>& block, Z* rows) const {
        const int64_t half = this->half(), height = 2 * half, groups = block.groups;
        BinRows<const T> input{block.input};
        Stream ahead = block.own_output;
        for (int64_t group = 0; group < groups; ++group, rows += half + 1, input.at.skip(1)) {
            if (has_own_middle()) rows[half] = {times_middle(input.load_spaced(half, height)), V{}};
            for_each_square([&](int64_t row, const Z* twiddles) INLINED {
                Z bins[W], columns[W];
                int64_t low = row, high = height - row - (W - 1);
                UNROLLED for (int i = 0; i < W / 2; ++i) {
                    ahead.fetch<2 * sizeof(Z)>();
                    bins[i] = conj(input.load_bins(low));
                    bins[W - 1 - i] = input.template load_bins<true>(high);
                    low = opaque(low + height), high = opaque(high + height);
                }
                if (row == 0) {
                    const auto is_real = (lane_numbers<ElementOf<MaskOf<V>>>() & (W - 1)) == 0;
                    for (const int i : {0, W / 2}) bins[i].im = is_real ? V{} : bins[i].im;
                }
                small_dft<W>([&](int i) INLINED { return bins[i]; }, columns);
                UNROLLED for (int i = 1; i < W; ++i) columns[i] = columns[i] * twiddles[i - 1];
                transpose_parts(columns);
                Z* const to = opaque(rows + row);
                UNROLLED for (int i = 0; i < W; ++i) to[i] = columns[i];
            });
        }
    }

    NOT_INLINED void write_columns(const Block<T, kCount>& block, const Z* rows, Z* work) const {
        Stream ahead = block.next_input;
        columns_.run_between(
            [&ahead, rows, half = half(), roots = split_twiddles_.data()](int64_t group, int64_t k) INLINED {
                ahead.fetch<sizeof(Z)>();
                const Z* const own = rows + group * (half + 1);
                return split_real_spectrum(own[k], own[half - k], roots[k]);
            },
            [output = block.output, scale = block.scale](int64_t group, int64_t j, Z z) INLINED {
                const int64_t first = group * output.step + 2 * j * W;
                output.store(first, z.re * scale);
                output.store(first + W, z.im * scale);
            },
            block.groups, work);
    }

    // Calls body(first row, twiddles). The last square overlaps the one before it.
    template <class Body>
    SIMD_INLINE void for_each_square(const Body& body) const {
        const Z* twiddles = twiddles_.data();
        for (int64_t first = 0, last = rows_ - W; first < last + W; first += W, twiddles += W - 1)
            body(std::min(first, last), twiddles);
    }

    static SIMD_INLINE void transpose_parts(Z* square) {
        V re[W], im[W];
        UNROLLED for (int i = 0; i < W; ++i) re[i] = square[i].re, im[i] = square[i].im;
        transpose<V, W>(re);
        transpose<V, W>(im);
        UNROLLED for (int i = 0; i < W; ++i) square[i] = {re[i], im[i]};
    }

    // Converts between a real column's spectrum and the spectrum of its pairs of samples, in either
    // direction, given an element and its mirror image. The forward direction gives twice the value.
    static SIMD_INLINE Z split_real_spectrum(const Z& element, const Z& mirror, const Complex<T>& root) {
        const Z a{in_register(element.re), in_register(element.im)},
            b{in_register(mirror.re), in_register(mirror.im)};
        const Z sum{a.re + b.re, a.im - b.im}, difference{a.re - b.re, a.im + b.im},
            twiddle = in_all_lanes(root);
        return {multiply_add(-difference.im, twiddle.im, multiply_add(difference.re, twiddle.re, sum.re)),
                multiply_add(difference.re, twiddle.im, multiply_add(difference.im, twiddle.re, sum.im))};
    }

    // The middle row is real and has only W / 2 bins, so a product with their roots replaces a whole square.
    bool has_own_middle() const { return half() % W == 0; }

    template <int Source = W - 1>
    SIMD_INLINE V times_middle(V x) const {
        const V term = shuffle<L>(x, x, [](int i) { return i / W * W + Source; });
        if constexpr (Source == 0) return term * middle_[0];
        if constexpr (Source > 0) return multiply_add(term, middle_[Source], times_middle<Source - 1>(x));
    }

    LaneFft<T> columns_;
    int64_t rows_;  // the number of rows that go through squares
    std::vector<Z> twiddles_;
    std::vector<Complex<T>> split_twiddles_;  // the roots of split_real_spectrum
    V middle_[W];
};

}  // namespace ascend_ops::fft
