#include "lane_rfft.h"

#include <algorithm>

#include "lane_fft.h"

namespace ascend_ops::fft {
namespace {

// Twice the spectra of a and b at bin k, from that of a + ib at bins k and -k, for real a and b.
template <class V>
SIMD_INLINE VecPair<Complex<V>> untangle(Complex<V> z, Complex<V> mirror) {
    return {{z.re + mirror.re, z.im - mirror.im}, {z.im + mirror.im, mirror.re - z.re}};
}

// Even and odd samples are the two parts of a complex signal of half the length.
template <class T>
class EvenRfft final : public LaneRfft<T> {
public:
    explicit EvenRfft(int64_t n) : LaneRfft<T>(n), fft_(n / 2), halved_twiddles_(n / 4 + 1) {
        this->work_length_ = n / 2 + 1;
        for (int64_t j = 0; j < n; ++j) this->slots_.set(j, 2 * fft_.slots()[j / 2] + j % 2);
        const Roots roots(n);
        for (int64_t k = 0; k <= n / 4; ++k) halved_twiddles_[k] = roots.at<T>(k) * T(0.5);
    }

    void run(ComplexVec<T>* work) const override {
        fft_.run(work);
        const int64_t half = fft_.length();
        const Complex<T>* const twiddles = halved_twiddles_.data();
        const Vec<T> one_half = broadcast(T(0.5));
        work[half] = {work[0].re - work[0].im, Vec<T>{}};
        work[0] = {work[0].re + work[0].im, Vec<T>{}};
#pragma GCC unroll 2
        for (int64_t k = 1; k <= half / 2; ++k) {
            const auto [even, odd] = untangle(work[k], work[half - k]);
            const ComplexVec<T> turned = odd * in_all_lanes(twiddles[k]);
            work[k] = scale_add(even, one_half, turned);
            work[half - k] = {multiply_add(even.re, one_half, -turned.re),
                              multiply_add(-even.im, one_half, turned.im)};
        }
    }

    int64_t bytes() const override {
        return this->slots_.bytes() + fft_.bytes() + table_bytes(halved_twiddles_);
    }

private:
    LaneFft<T> fft_;
    std::vector<Complex<T>> halved_twiddles_;
};

// n = radix * span. The radix decimated signals are transformed two at a time, and half a pass joins them.
template <class T>
class OddRfft final : public LaneRfft<T> {
public:
    OddRfft(int64_t n, int radix)
        : LaneRfft<T>(n), fft_(n / radix), join_(radix, n / radix, n / radix / 2 + 1) {
        this->work_length_ = n;
        for (int64_t j = 0; j < n; ++j) {
            const int64_t part = j % radix % 2, block = j % radix - part;
            this->slots_.set(j, 2 * (block * join_.span() + fft_.slots()[j / radix]) + part);
        }
    }

    void run(ComplexVec<T>* work) const override {
        const int64_t n = this->n_, span = join_.span();
        const Vec<T> one_half = broadcast(T(0.5));
        ComplexVec<T>* const unpaired = work + n - span;
        for (ComplexVec<T>* pair = work; pair < unpaired; pair += 2 * span) {
            if (span > 1) fft_.run(pair);
            pair[span] = {pair[0].im, Vec<T>{}};
            pair[0].im = Vec<T>{};
            for (int64_t k = 1; k <= span / 2; ++k) {
                const auto [first, second] = untangle(pair[k], pair[span - k]);
                pair[k] = first * one_half;
                pair[span + k] = second * one_half;
            }
        }
        for (int64_t j = 0; j < span; ++j) unpaired[j].im = Vec<T>{};
        fft_.run(unpaired);
        join_.run(work, n);
        for (int64_t start = 0; start + span <= n / 2; start += span) {
            for (int64_t k = start + span / 2 + 1; k < start + span; ++k) work[k] = conj(work[n - k]);
        }
        work[0].im = Vec<T>{};
    }

    int64_t bytes() const override { return this->slots_.bytes() + fft_.bytes() + join_.bytes(); }

private:
    LaneFft<T> fft_;
    Pass<T> join_;
};

// Bluestein: X[k] = c[k] * sum over j of x[j] c[j] conj(c[k - j]) with the chirp c, a convolution that is
// done at a fast length. Its inverse transform is the forward one between two conjugations.
template <class T>
class ChirpRfft final : public LaneRfft<T> {
public:
    ChirpRfft(int64_t n, int64_t length) : LaneRfft<T>(n), fft_(length), chirp_(n), filter_(length) {
        this->work_length_ = 2 * length;
        std::vector<ComplexVec<T>> filter(length, zeros<T>());
        for_each_chirp<T>(n, [&](int64_t j, Complex<T> c) {
            this->slots_.set(j, j);
            chirp_[j] = c;
            if (j <= n / 2) filter[fft_.slots()[j]] = in_all_lanes(conj(c));
            if (j > 0) filter[fft_.slots()[length - j]] = in_all_lanes(conj(c));
        });
        fft_.run(filter.data());
        for (int64_t k = 0; k < length; ++k)
            filter_[k] = {filter[k].re[0] / length, filter[k].im[0] / length};
    }

    void run(ComplexVec<T>* work) const override {
        const int64_t n = this->n_, length = fft_.length();
        const Vec<T>* const x = &work->re;
        ComplexVec<T>* const spectrum = work + length;
        const auto signal = fft_.inputs(spectrum), product = fft_.inputs(work);
        for (int64_t j = 0; j < n; ++j) signal[j] = in_all_lanes(chirp_[j]) * x[j];
        for (int64_t j = n; j < length; ++j) signal[j] = zeros<T>();
        fft_.run(spectrum);
        for (int64_t k = 0; k < length; ++k) product[k] = conj_product(spectrum[k], in_all_lanes(filter_[k]));
        fft_.run(work);
        for (int64_t k = 0; k <= n / 2; ++k) work[k] = conj(work[k]) * in_all_lanes(chirp_[k]);
        work[0].im = Vec<T>{};
        if (n % 2 == 0) work[n / 2].im = Vec<T>{};
    }

    int64_t bytes() const override {
        return this->slots_.bytes() + fft_.bytes() + table_bytes(chirp_) + table_bytes(filter_);
    }

private:
    LaneFft<T> fft_;
    std::vector<Complex<T>> chirp_, filter_;
};

}  // namespace

template <class T>
std::unique_ptr<const LaneRfft<T>> LaneRfft<T>::make(int64_t n) {
    if (const int64_t length = chirp_length(n)) return std::make_unique<ChirpRfft<T>>(n, length);
    if (n % 2 == 0) return std::make_unique<EvenRfft<T>>(n);
    return std::make_unique<OddRfft<T>>(n, n == 1 ? 1 : prime_factors(n).back());
}

template class LaneRfft<float>;
template class LaneRfft<double>;

}  // namespace ascend_ops::fft
