#include "lane_rfft.h"

#include <algorithm>

#include "lane_fft.h"

namespace ascend_ops::fft {
namespace {

// Returns twice the spectra of a and b at bin k, from that of a + ib at bins k and -k, for real a and b.
template <class V>
SIMD_INLINE VecPair<Complex<V>> separate_spectra(Complex<V> z, Complex<V> mirror) {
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
            const auto [even, odd] = separate_spectra(work[k], work[half - k]);
            const ComplexVec<T> twiddled = odd * in_all_lanes(twiddles[k]);
            work[k] = scale_add(even, one_half, twiddled);
            work[half - k] = {multiply_add(even.re, one_half, -twiddled.re),
                              multiply_add(-even.im, one_half, twiddled.im)};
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
                const auto [first, second] = separate_spectra(pair[k], pair[span - k]);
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

// Rader's algorithm for a prime n. In the order of a generator's powers the DFT is a convolution, and g^(n/2)
// = -1, so it splits in two real ones of half the length: x[j] + x[-j] with the cosines, x[j] - x[-j] with
// the sines. One complex FFT of a fast length does both.
template <class T>
class PrimeRfft final : public LaneRfft<T> {
public:
    PrimeRfft(int64_t n, int64_t length)
        : LaneRfft<T>(n), fft_(length), sources_(n / 2 + 1), filters_(length / 2 + 1) {
        this->work_length_ = 2 * length + 1;
        this->slots_.set(0, 4 * length);
        const int64_t half = n / 2, generator = primitive_root(n);
        const Roots roots(n);
        std::vector<Complex<T>> taps(length, {0, 0});
        for (int64_t r = 0, power = 1; r < half; ++r, power = power * generator % n) {
            this->slots_.set(power, 2 * fft_.slots()[r]);
            this->slots_.set(n - power, 2 * fft_.slots()[r] + 1);
            // Tap q is the root g^-q, and output q is bin g^-q. For q = half - r that is -g^r.
            const int64_t q = (half - r) % half, bin = r == 0 ? 1 : n - power;
            taps[(length - r) % length] = roots.at<T>(power);
            taps[q] = roots.at<T>(bin);
            sources_[std::min(bin, n - bin)] = {int32_t(q), T(bin <= half ? 1 : -1)};
        }
        const std::vector<Complex<T>> filter = fft_.filter(taps);
        for (int64_t k = 0; k <= length / 2; ++k) {
            const auto [cosines, sines] = separate_spectra(filter[k], filter[(length - k) % length]);
            filters_[k] = {cosines * T(0.25), sines * T(0.25)};
        }
    }

    void run(ComplexVec<T>* work) const override {
        const int64_t half = this->n_ / 2, length = fft_.length();
        ComplexVec<T>* const convolved = work + length;
        const auto pairs = fft_.inputs(work), product = fft_.inputs(convolved);
        for (int64_t r = half; r < length; ++r) pairs[r] = zeros<T>();
        fft_.run(work);
        // The inverse transform is the forward one of the reversed spectrum.
        const VecPair<Complex<T>>* const filters = filters_.data();
        for (int64_t k = 0, mirror = 0; k <= length / 2; mirror = length - ++k) {
            const auto [ahead, behind] = separate_spectra(work[k], work[mirror]);
            const ComplexVec<T> re = (ahead + behind) * in_all_lanes(filters[k].first);
            const ComplexVec<T> im = (ahead - behind) * in_all_lanes(filters[k].second);
            product[mirror] = plus_i(re, im);
            product[k] = {re.re + im.im, im.re - re.im};
        }
        const Vec<T> first_sample = work[2 * length].re;
        product[0].re += first_sample;
        fft_.run(convolved);
        work[0] = {first_sample + (work[0].re + work[0].im), Vec<T>{}};
        const Source* const sources = sources_.data();
        for (int64_t k = 1; k <= half; ++k) {
            work[k] = {convolved[sources[k].output].re, convolved[sources[k].output].im * sources[k].sign};
        }
    }

    int64_t bytes() const override {
        return this->slots_.bytes() + fft_.bytes() + table_bytes(sources_) + table_bytes(filters_);
    }

private:
    // A bin is an output of the convolution, or its conjugate.
    struct Source {
        int32_t output;
        T sign;
    };

    LaneFft<T> fft_;
    std::vector<Source> sources_;
    std::vector<VecPair<Complex<T>>> filters_;
};

// The rows of a slab are transformed one by one, and then the columns of their bins together.
template <class T>
class SlabRfft final : public LaneRfft<T> {
public:
    SlabRfft(Slab slab, bool is_two_sided)
        : LaneRfft<T>(slab.elements()),
          row_(LaneRfft<T>::make(slab.size())),
          columns_(slab.outer().with_inner(row_->bins(), false)),
          rows_(slab.outer().elements()) {
        const int64_t width = slab.size(), bins = row_->bins(), pitch = row_->work_length();
        this->bins_ = rows_ * (is_two_sided ? width : bins);
        this->work_length_ = std::max(rows_ * pitch, this->bins_);
        for (int64_t row = 0; is_two_sided && row < rows_; ++row)
            mirrors_.push_back(slab.outer().mirror(row));
        for (int64_t j = 0; j < rows_ * width; ++j)
            this->slots_.set(
                j, 2 * (columns_.slots()[j / width * bins] / bins * pitch) + row_->slots()[j % width]);
    }

    void run(ComplexVec<T>* work) const override {
        const int64_t bins = row_->bins(), pitch = row_->work_length();
        for (int64_t row = 0; row < rows_; ++row) {
            row_->run(work + row * pitch);
            for (int64_t k = 0; pitch > bins && k < bins; ++k) work[row * bins + k] = work[row * pitch + k];
        }
        columns_.run(work);
        if (!mirrors_.empty()) complete(work, this->n_ / rows_, bins);
    }

    int64_t bytes() const override {
        return this->slots_.bytes() + row_->bytes() + columns_.bytes() + table_bytes(mirrors_);
    }

private:
    // Moves the rows apart, and fills their second halves with the conjugates of their mirror images.
    void complete(ComplexVec<T>* work, int64_t width, int64_t bins) const {
        for (int64_t row = rows_ - 1; row > 0; --row) {
            for (int64_t k = bins - 1; k >= 0; --k) work[row * width + k] = work[row * bins + k];
        }
        for (int64_t row = 0; row < rows_; ++row) {
            const ComplexVec<T>* const mirror = work + mirrors_[row] * width;
            for (int64_t k = bins; k < width; ++k) work[row * width + k] = conj(mirror[width - k]);
        }
    }

    std::unique_ptr<const LaneRfft<T>> row_;
    LaneFft<T> columns_;
    int64_t rows_;
    std::vector<int64_t> mirrors_;  // of each row, if the spectrum is two-sided
};

}  // namespace

template <class T>
std::unique_ptr<const LaneRfft<T>> LaneRfft<T>::make(Slab slab) {
    return std::make_unique<SlabRfft<T>>(slab, false);
}

template <class T>
std::unique_ptr<const LaneRfft<T>> LaneRfft<T>::make(TwoSidedSlab slab) {
    return std::make_unique<SlabRfft<T>>(slab, true);
}

template <class T>
std::unique_ptr<const LaneRfft<T>> LaneRfft<T>::make(int64_t n) {
    if (const int64_t length = rader_length(n)) return std::make_unique<PrimeRfft<T>>(n, length);
    if (n % 2 == 0) return std::make_unique<EvenRfft<T>>(n);
    return std::make_unique<OddRfft<T>>(n, n == 1 ? 1 : prime_factors(n).back());
}

template class LaneRfft<float>;
template class LaneRfft<double>;

}  // namespace ascend_ops::fft
