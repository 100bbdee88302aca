// One Cooley-Tukey pass, on a different signal in every lane.
#pragma once

#include <cstdint>
#include <vector>

#include "complex.h"

namespace ascend_ops::fft {

// Lengths with a larger prime factor go through Bluestein's algorithm.
constexpr int kMaxRadix = 127;

// Decimation in time, in place: turns `radix` transforms of length `span`, one after another, into one.
template <class T>
class Pass {
public:
    // The radix is 2, 4, 8 or odd. Of each run of `span` outputs, only the first `butterflies` are computed.
    Pass(int radix, int64_t span, int64_t butterflies);

    // Works on each of the blocks of length() that make up data[0, count).
    void run(ComplexVec<T>* data, int64_t count) const { kernel_(*this, data, count); }

    int radix() const { return radix_; }
    int64_t span() const { return span_; }
    int64_t length() const { return radix_ * span_; }
    int64_t bytes() const;

private:
    template <int Radix>
    static void unrolled_kernel(const Pass& pass, ComplexVec<T>* data, int64_t count);
    static void odd_kernel(const Pass& pass, ComplexVec<T>* data, int64_t count);

    int radix_;
    int64_t span_, butterflies_;
    void (*kernel_)(const Pass&, ComplexVec<T>*, int64_t);
    std::vector<Complex<T>> twiddles_;  // [butterflies - 1][radix - 1]: the first row and column would be 1
    std::vector<Complex<T>> roots_;     // an odd radix's DFT matrix, rows and columns 1 to radix / 2
};

}  // namespace ascend_ops::fft
