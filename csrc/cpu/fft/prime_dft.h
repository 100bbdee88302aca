// The butterfly of a large prime radix, as a cyclic convolution.
#pragma once

#include <cstdint>
#include <vector>

#include "lane_fft.h"

namespace ascend_ops::fft {

// Rader's algorithm: in the order of a generator's powers, the DFT without element 0 is a convolution of
// length n - 1. Where that length is slow, Bluestein's convolution with the chirp c can be padded:
//     X[k] = c[k] * sum over j of x[j] c[j] conj(c[k - j])
// In both, the inverse transform is the forward one between two conjugations.
template <class T>
class PrimeDft {
public:
    PrimeDft(int64_t n, int64_t length) : fft_(length) {
        const std::vector<Complex<T>> filter = fft_.filter(length < n ? rader_taps(n) : chirp_taps(n));
        std::vector<bool> is_listed(length);
        for (int64_t first = 0; first < length; ++first) {
            for (int64_t k = first; !is_listed[k]; k = fft_.slots()[k]) {
                is_listed[k] = true;
                moves_.push_back({filter[k], int32_t(fft_.slots()[k]), k == first ? int32_t(k) : -1});
            }
        }
    }

    int64_t work_length() const { return fft_.length(); }
    int64_t bytes() const {
        return fft_.bytes() + table_bytes(powers_) + table_bytes(chirp_) + table_bytes(moves_);
    }

    template <class Legs>
    void run(const Legs legs, ComplexVec<T>* work) const {
        chirp_.empty() ? run_rader(legs, work) : run_bluestein(legs, work);
    }

private:
    std::vector<Complex<T>> rader_taps(int64_t n) {
        const int64_t generator = primitive_root(n), length = n - 1;
        const Roots roots(n);
        std::vector<Complex<T>> taps(length);
        powers_.resize(n);
        for (int64_t r = 0, power = 1; r <= length; ++r, power = power * generator % n) {
            powers_[r] = int32_t(power);
            taps[(length - r) % length] = roots.at<T>(power);
        }
        return taps;
    }

    std::vector<Complex<T>> chirp_taps(int64_t n) {
        const int64_t length = fft_.length();
        std::vector<Complex<T>> taps(length, {0, 0});
        chirp_.resize(n);
        for_each_chirp<T>(n, [&](int64_t j, Complex<T> c) {
            chirp_[j] = c;
            taps[j] = taps[(length - j) % length] = conj(c);
        });
        return taps;
    }

    template <class Legs>
    SIMD_INLINE void run_rader(const Legs legs, ComplexVec<T>* work) const {
        const int64_t length = fft_.length();
        const int32_t* const powers = powers_.data();
        const auto signal = fft_.inputs(work);
        const ComplexVec<T> first = legs.in(0);
        for (int64_t r = 0; r < length; ++r) signal[r] = legs.in(powers[r]);
        fft_.run(work);
        legs.out(0, first + work[0]);
        filter(work);
        work[0] = work[0] + conj(first);  // which adds it to every bin
        fft_.run(work);
        for (int64_t q = 0; q < length; ++q) legs.out(powers[length - q], conj(work[q]));
    }

    template <class Legs>
    SIMD_INLINE void run_bluestein(const Legs legs, ComplexVec<T>* work) const {
        const int64_t n = chirp_.size(), length = fft_.length();
        const Complex<T>* const chirp = chirp_.data();
        const auto signal = fft_.inputs(work);
        for (int64_t j = 0; j < n; ++j) signal[j] = legs.in(j) * in_all_lanes(chirp[j]);
        for (int64_t j = n; j < length; ++j) signal[j] = zeros<T>();
        fft_.run(work);
        filter(work);
        fft_.run(work);
        for (int64_t k = 0; k < n; ++k) legs.out(k, conj(work[k]) * in_all_lanes(chirp[k]));
    }

    // A bin is multiplied by the filter on its way to its slot.
    struct Move {
        Complex<T> factor;
        int32_t to, from;  // `from` is -1 if the move before has displaced the bin
    };

    // Follows the cycles of the slots, so that the second transform needs no room of its own.
    NOT_INLINED void filter(ComplexVec<T>* work) const {
        ComplexVec<T> bin = zeros<T>();
        for (const Move& move : moves_) {
            if (move.from >= 0) bin = work[move.from];
            const ComplexVec<T> product = conj_product(bin, in_all_lanes(move.factor));
            bin = work[move.to];
            work[move.to] = product;
        }
    }

    LaneFft<T> fft_;
    std::vector<int32_t> powers_;    // only for Rader's algorithm
    std::vector<Complex<T>> chirp_;  // only for Bluestein's
    std::vector<Move> moves_;
};

}  // namespace ascend_ops::fft
