// The butterfly of a large prime radix, by Bluestein's algorithm.
#pragma once

#include <cstdint>
#include <vector>

#include "lane_fft.h"

namespace ascend_ops::fft {

// X[k] = c[k] * sum over j of x[j] c[j] conj(c[k - j]) with the chirp c: a convolution, which is padded to a
// fast length. Its inverse transform is the forward one between two conjugations.
template <class T>
class ChirpDft {
public:
    explicit ChirpDft(int64_t n) : fft_(fast_length(2 * n - 1)), chirp_(n) {
        const int64_t length = fft_.length();
        std::vector<Complex<T>> taps(length, {0, 0});
        for_each_chirp<T>(n, [&](int64_t j, Complex<T> c) {
            chirp_[j] = c;
            taps[j] = taps[(length - j) % length] = conj(c);
        });
        filter_ = fft_.filter(taps);
    }

    int64_t work_length() const { return 2 * fft_.length(); }
    int64_t bytes() const { return fft_.bytes() + table_bytes(chirp_) + table_bytes(filter_); }

    template <class Legs>
    void run(const Legs legs, ComplexVec<T>* work) const {
        const int64_t n = chirp_.size(), length = fft_.length();
        const Complex<T>*const chirp = chirp_.data(), *const filter = filter_.data();
        ComplexVec<T>* const spectrum = work + length;
        const auto signal = fft_.inputs(spectrum), product = fft_.inputs(work);
        for (int64_t j = 0; j < n; ++j) signal[j] = legs.in(j) * in_all_lanes(chirp[j]);
        for (int64_t j = n; j < length; ++j) signal[j] = zeros<T>();
        fft_.run(spectrum);
        for (int64_t k = 0; k < length; ++k) product[k] = conj_product(spectrum[k], in_all_lanes(filter[k]));
        fft_.run(work);
        for (int64_t k = 0; k < n; ++k) legs.out(k, conj(work[k]) * in_all_lanes(chirp[k]));
    }

private:
    LaneFft<T> fft_;
    std::vector<Complex<T>> chirp_, filter_;
};

}  // namespace ascend_ops::fft
