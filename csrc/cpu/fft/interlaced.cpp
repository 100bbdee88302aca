// The driver for lengths that a width W divides. Lane l transforms samples l, l + W, l + 2 W and so on of a
// signal, and a step across the lanes joins them in registers. It is the four-step FFT of a matrix W wide:
// memory is not transposed, and the first and the last step read and write it themselves.
//
// A real column's even and odd samples are the parts of a complex one. The real inverse takes the same steps
// in reverse order, on conjugates.
#include "../buffer.h"
#include "../claims.h"
#include "interlaced_signals.h"
#include "job.h"
#include "lane_fft.h"

namespace ascend_ops::fft {
namespace {

constexpr int64_t kPrefetchedBytes = 6 << 10;

template <class T, Kind K, int W>
class Interlaced final : public Plan {
    using V = Vec<T>;
    using Z = ComplexVec<T>;
    using Input = Interlacing<const T, W>;
    using Output = Interlacing<T, W>;
    static constexpr int L = kLanes<T>;
    static constexpr bool kIsReal = K != Kind::Forward;

public:
    struct Signals {
        Input input;
        Output output;
        Batch<2>::Offsets step, ahead;  // distances to the next and to the prefetched signals
        T scale, sign;
    };

    static std::unique_ptr<const Interlaced> make(int64_t n) { return std::make_unique<Interlaced>(n); }

    explicit Interlaced(int64_t n)
        : height_(n / W),
          columns_(kIsReal ? height_ / 2 : height_),
          rows_(columns_.length() + (kIsReal && !has_own_middle())),
          twiddles_(ceil_div(rows_, W) * (W - 1)) {
        const Roots roots(n);
        for (int64_t group = 0; group * W < rows_; ++group) {
            for (int column = 1; column < W; ++column) {
                for (int lane = 0; lane < L; ++lane) {
                    const Complex<T> root = roots.at<T>((std::min(group * W, rows_ - W) + lane % W) * column);
                    set_lane(twiddles_[group * (W - 1) + column - 1], lane,
                             root * T(K == Kind::ToHalf ? 0.5 : 1));
                }
            }
        }
        if (!kIsReal) return;
        for (int64_t k = 0; k <= height_ / 2; ++k) {
            const Complex<T> root = roots.at<T>(k * W);
            split_twiddles_.push_back(Complex<T>{root.im, -root.re} * T(K == Kind::ToHalf ? 1 : -1));
        }
        for (int source = 0; source < W; ++source) {
            for (int lane = 0; lane < L; ++lane) {
                const int column = K == Kind::ToHalf ? source : lane % W,
                          part = K == Kind::ToHalf ? lane % W : source;
                const Complex<T> root = roots.at<T>((height_ / 2 + part / 2 * height_) * column % n);
                middle_[source][lane] = (part % 2 ? root.im : root.re) * (K == Kind::ToHalf ? 1 : 2);
            }
        }
    }

    int64_t work_length() const { return (K == Kind::FromHalf ? 2 : 1) * columns_.length() + 1; }

    int64_t bytes() const override {
        return sizeof *this + columns_.bytes() + table_bytes(twiddles_) + table_bytes(split_twiddles_);
    }

    void run(const Signals& signals, int64_t count, Z* work) const {
        if (height_ == W) return run_each<K == Kind::Forward>(signals, count, work);
        run_each<false>(signals, count, work);
    }

private:
    template <bool IsSquare>
    NOT_INLINED void run_each(Signals signals, int64_t count, Z* work) const {
        for (; count > 0; --count) {
            if constexpr (K == Kind::Forward) run_complex<IsSquare>(signals, work);
            if constexpr (K == Kind::ToHalf) run_to_half(signals, work);
            if constexpr (K == Kind::FromHalf) run_from_half(signals, work);
            UNROLLED for (auto& start : signals.input.starts) start += signals.step[kInput];
            UNROLLED for (auto& start : signals.output.starts) start += signals.step[kOutput];
        }
    }

    // A signal that is one square never leaves the registers.
    template <bool IsSquare>
    SIMD_INLINE void run_complex(const Signals& signals, Z* work) const {
        const int64_t height = IsSquare ? W : height_;
        const T scale = signals.scale, sign = signals.sign;
        const auto read = [input = signals.input, sign](int64_t row) INLINED {
            const Z z = input.load_bins(row * W);
            return Z{z.re, z.im * sign};
        };
        const auto finish = [&](const Z* rows, int64_t row, const Z* twiddles) INLINED {
            Z bins[W];
            join([&](int i) INLINED { return fetch(signals, row + i), rows[row + i]; }, twiddles, bins);
            if (scale != 1 || sign != 1) {
                UNROLLED for (Z& z : bins) z = {z.re * scale, z.im * (scale * sign)};
            }
            UNROLLED for (int i = 0; i < W; ++i) signals.output.store_bins(i * height + row, bins[i]);
        };
        if constexpr (IsSquare) {
            Z rows[W];
            small_dft<W>(read, rows);
            finish(rows, 0, twiddles_.data());
        } else {
            columns_.run_from(read, work);
            for_each_square([&](int64_t row, const Z* twiddles) INLINED { finish(work, row, twiddles); });
        }
    }

    // The rows up to the middle suffice: the upper half of a row's bins are the conjugates of those to store.
    SIMD_INLINE void run_to_half(const Signals& signals, Z* work) const {
        const int64_t height = height_, half = height / 2;
        const Output output = signals.output;
        const Complex<T>* const split_twiddles = split_twiddles_.data();
        columns_.run_from(
            [input = signals.input](int64_t j)
                INLINED { return Z{input.load_reals(2 * j * W), input.load_reals((2 * j + 1) * W)}; },
            work);
        work[half] = work[0];
        for_each_square([&](int64_t row, const Z* twiddles) INLINED {
            Z bins[W];
            join(
                [&](int i) INLINED {
                    return fetch(signals, row + i), split_real_spectrum(work, row + i, half, split_twiddles);
                },
                twiddles, bins);
            if (signals.scale != 1) {
                UNROLLED for (Z& z : bins) z = z * broadcast(signals.scale);
            }
            UNROLLED for (int i = 0; i < W / 2; ++i) {
                output.store_bins(i * height + row, bins[i]);
                output.template store_bins<true>((i + 1) * height - row - (W - 1), conj(bins[W - 1 - i]));
            }
        });
        if (has_own_middle())
            output.store_spaced(half, height, times_middle(work[0].re - work[0].im) * signals.scale);
        for (T* bins : output.starts) bins[1] = bins[W * height + 1] = 0;
    }

    SIMD_INLINE void run_from_half(const Signals& signals, Z* work) const {
        const int64_t height = height_, half = height / 2;
        const Input input = signals.input;
        Z* const rows = work + half;
        if (has_own_middle()) rows[half] = {times_middle(input.load_spaced(half, height)), V{}};
        for_each_square([&](int64_t row, const Z* twiddles) INLINED {
            Z bins[W], columns[W];
            UNROLLED for (int i = 0; i < W / 2; ++i) {
                bins[i] = conj(input.load_bins(i * height + row));
                bins[W - 1 - i] = input.template load_bins<true>((i + 1) * height - row - (W - 1));
            }
            if (row == 0) {
                const auto is_real = (lane_numbers<ElementOf<MaskOf<V>>>() & (W - 1)) == 0;
                for (const int i : {0, W / 2}) bins[i].im = is_real ? V{} : bins[i].im;
            }
            small_dft<W>([&](int i) INLINED { return fetch(signals, row + i), bins[i]; }, columns);
            UNROLLED for (int column = 1; column < W; ++column) columns[column] =
                columns[column] * twiddles[column - 1];
            transpose_parts(columns);
            UNROLLED for (int i = 0; i < W; ++i) rows[row + i] = columns[i];
        });
        columns_.run_between([rows, half, split_twiddles = split_twiddles_.data()](int64_t k)
                                 INLINED { return split_real_spectrum(rows, k, half, split_twiddles); },
                             [output = signals.output, scale = signals.scale](int64_t j, Z z) INLINED {
                                 output.store_reals(2 * j * W, z.re * scale);
                                 output.store_reals((2 * j + 1) * W, z.im * scale);
                             },
                             work);
    }

    // Calls body(first row, twiddles). The last square overlaps the one before it.
    template <class Body>
    SIMD_INLINE void for_each_square(const Body& body) const {
        const Z* twiddles = twiddles_.data();
        for (int64_t first = 0, last = rows_ - W; first < last + W; first += W, twiddles += W - 1)
            body(std::min(first, last), twiddles);
    }

    // Prefetches a row's share of later signals.
    static SIMD_INLINE void fetch(const Signals& signals, int64_t row) {
        signals.input.template prefetch<2 * W>(signals.ahead[kInput] + row * 2 * W);
        signals.output.template prefetch<2 * W>(signals.ahead[kOutput] + row * 2 * W);
    }

    // Turns W rows of the columns' spectra into the bins of each row.
    template <class Row>
    static SIMD_INLINE void join(const Row& row, const Z* twiddles, Z* bins) {
        Z square[W];
        UNROLLED for (int i = 0; i < W; ++i) square[i] = row(i);
        transpose_parts(square);
        if (K == Kind::ToHalf) square[0] = square[0] * broadcast(T(0.5));
        small_dft<W>([&](int i) INLINED { return i == 0 ? square[0] : square[i] * twiddles[i - 1]; }, bins);
    }

    static SIMD_INLINE void transpose_parts(Z* square) {
        V re[W], im[W];
        UNROLLED for (int i = 0; i < W; ++i) re[i] = square[i].re, im[i] = square[i].im;
        transpose<V, W>(re);
        transpose<V, W>(im);
        UNROLLED for (int i = 0; i < W; ++i) square[i] = {re[i], im[i]};
    }

    // Converts between a real column's spectrum and the spectrum of its pairs of samples, in either
    // direction. The forward direction gives twice the value.
    static SIMD_INLINE Z split_real_spectrum(const Z* spectrum, int64_t k, int64_t half,
                                             const Complex<T>* split_twiddles) {
        const Z a{in_register(spectrum[k].re), in_register(spectrum[k].im)};
        const Z b{in_register(spectrum[half - k].re), in_register(spectrum[half - k].im)};
        const Z sum{a.re + b.re, a.im - b.im}, difference{a.re - b.re, a.im + b.im},
            twiddle = in_all_lanes(split_twiddles[k]);
        return {multiply_add(-difference.im, twiddle.im, multiply_add(difference.re, twiddle.re, sum.re)),
                multiply_add(difference.re, twiddle.im, multiply_add(difference.im, twiddle.re, sum.im))};
    }

    // The middle row is real and has only W / 2 bins, so a product with their roots replaces a whole square.
    bool has_own_middle() const { return columns_.length() % W == 0; }

    template <int Source = W - 1>
    SIMD_INLINE V times_middle(V x) const {
        const V term = shuffle<L>(x, x, [](int i) { return i / W * W + Source; });
        if constexpr (Source == 0) return term * middle_[0];
        if constexpr (Source > 0) return multiply_add(term, middle_[Source], times_middle<Source - 1>(x));
    }

    int64_t height_;
    LaneFft<T> columns_;
    int64_t rows_;                            // the number of rows that go through squares
    std::vector<Z> twiddles_;                 // [square][column - 1]
    std::vector<Complex<T>> split_twiddles_;  // the twiddles of split_real_spectrum
    V middle_[W];
};

// Makes a signal dense, with its padding and its window.
template <class T>
const T* staged(const Job<T>& job, const T* input, T* __restrict to, int64_t values) {
    const int64_t count = job.available, stride = job.input_stride;
    const int parts = input_parts(job.kind);
    if (stride != parts) {
        for (int part = 0; part < parts; ++part) {
            for (int64_t j = 0; j < count; ++j) to[j * parts + part] = input[j * stride + part];
        }
        for (int64_t j = 0; job.window && j < count; ++j) to[j] *= job.window[j];
    } else if (const T* const window = job.window) {
        for (int64_t j = 0; j < count; ++j) to[j] = input[j] * window[j];
    } else {
        std::copy_n(input, count * parts, to);
    }
    std::fill(to + count * parts, to + values, T(0));
    return to;
}

template <class T, Kind K, int W>
void run_all(const Job<T>& job) {
    constexpr int kCount = Interlacing<T, W>::kCount;
    const auto fft = cached_plan<Interlaced<T, K, W>>(job.n);
    const int64_t count = job.signals.count(),
                  values = K == Kind::FromHalf ? job.n + 2 : job.n * input_parts(K);
    const bool in_place =
        !job.window && job.input_stride == input_parts(K) && job.available * input_parts(K) == values;
    const int64_t pitch = round_up(values, kLanes<T>), grain = ceil_div(kSamplesPerThread, job.n * kCount);
    const int64_t run = job.signals.rank ? job.signals.sizes[0] : 1;
    typename Interlaced<T, K, W>::Signals common{{}, {}, {}, {}, job.scale, job.sign()};
    for (const Operand operand : {kInput, kOutput}) {
        common.step[operand] = job.signals.rank ? kCount * job.signals.strides[0][operand] : 0;
        common.ahead[operand] =
            ceil_div(kPrefetchedBytes, kCount * values * sizeof(T)) * common.step[operand];
    }
    parallel_claims(ceil_div(count, kCount), grain, job.threads, [&](Claims claims) {
        const Buffer<ComplexVec<T>> work(fft->work_length());
        const Buffer<T> stage(in_place ? 0 : kCount * pitch);
        auto signals = common;
        while (const auto claim = claims.next()) {
            for (int64_t task = claim.begin, evenly_spaced; task < claim.end; task += evenly_spaced) {
                BatchCursor<2> position(job.signals, task * kCount);
                for (int i = 0; i < kCount; ++i) {
                    const T* const given = job.input + position.offset(kInput);
                    signals.input.starts[i] =
                        in_place ? given : staged(job, given, &stage[i * pitch], values);
                    signals.output.starts[i] = job.output + position.offset(kOutput);
                    if (i == 0)
                        signals.ahead[kInput] = common.ahead[kInput] + (given - signals.input.starts[0]);
                    if (task * kCount + i + 1 < count) position.next();  // spare lanes repeat the last signal
                }
                evenly_spaced =
                    in_place ? std::clamp<int64_t>((run - task * kCount % run) / kCount, 1, claim.end - task)
                             : 1;
                fft->run(signals, evenly_spaced, work.data());
            }
        }
    });
}

}  // namespace

template <class T, bool IsComplex>
void run_interlaced(const Job<T>& job, int width) {
    constexpr int W = kWidth<T>;
    if (width != W) return run_all<T, Kind::Forward, kNarrowWidth<T>>(job);
    if (IsComplex) return run_all<T, Kind::Forward, W>(job);
    job.kind == Kind::ToHalf ? run_all<T, Kind::ToHalf, W>(job) : run_all<T, Kind::FromHalf, W>(job);
}

template void run_interlaced<float, false>(const Job<float>&, int);
template void run_interlaced<float, true>(const Job<float>&, int);
template void run_interlaced<double, false>(const Job<double>&, int);
template void run_interlaced<double, true>(const Job<double>&, int);

}  // namespace ascend_ops::fft
