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
        const std::vector<Complex<T>> filter = fft_.filter(taps);
        std::vector<bool> is_listed(length);
        for (int64_t first = 0; first < length; ++first) {
            for (int64_t k = first; !is_listed[k]; k = fft_.slots()[k]) {
                is_listed[k] = true;
                moves_.push_back({filter[k], int32_t(fft_.slots()[k]), k == first ? int32_t(k) : -1});
            }
        }
    }

    int64_t work_length() const { return fft_.length(); }
    int64_t bytes() const { return fft_.bytes() + table_bytes(chirp_) + table_bytes(moves_); }

    template <class Legs>
    void run(const Legs legs, ComplexVec<T>* work) const {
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

private:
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
    std::vector<Complex<T>> chirp_;
    std::vector<Move> moves_;
};

}  // namespace ascend_ops::fft
