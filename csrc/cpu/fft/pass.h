// One Cooley-Tukey pass, on a different signal in every lane.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "complex.h"

namespace ascend_ops::fft {

// A larger radix with the factors 2, 3 and 5 is only for a first pass, which has no twiddles.
constexpr int kMaxLaterRadix = 8;

// A larger radix always goes through a convolution.
constexpr int kMaxSummedRadix = 101;

template <class T>
class PrimeDft;

// Decimation in time, in place: turns `radix` transforms of length `span`, one after another, into one.
template <class T>
class Pass {
public:
    // The radix is a prime or at most kMaxLaterRadix; if the span is 1, it may also be 9, 10, 12 or 15. Of
    // each run of `span` outputs, only the first `butterflies` are computed. The transforms may be those of
    // `columns` neighbouring columns.
    Pass(int radix, int64_t span, int64_t butterflies, int64_t columns = 1);

    // Works on each of the blocks of length() that make up data[0, count).
    void run(ComplexVec<T>* data, int64_t count) const { kernel_(*this, data, count); }

    int radix() const { return radix_; }
    int64_t span() const { return span_; }
    int64_t length() const { return radix_ * span_; }
    int64_t bytes() const;

    // LaneFft needs these for the last pass, which it joins with its writing.
    const Complex<T>* twiddles() const { return twiddles_.data(); }

private:
    template <int Radix>
    static void unrolled_kernel(const Pass& pass, ComplexVec<T>* data, int64_t count);
    static void looped_kernel(const Pass& pass, ComplexVec<T>* data, int64_t count);
    static void prime_kernel(const Pass& pass, ComplexVec<T>* data, int64_t count);

    template <bool HasTwiddles = true, class Butterfly>
    void for_each_butterfly(int radix, ComplexVec<T>* data, int64_t count, const Butterfly& butterfly) const;

    int radix_;
    int64_t span_, butterflies_, columns_;
    void (*kernel_)(const Pass&, ComplexVec<T>*, int64_t);
    std::vector<Complex<T>> twiddles_;  // [butterflies - columns][radix - 1]: the others would be 1
    std::vector<Complex<T>> roots_;     // an odd radix's DFT matrix, rows and columns 1 to radix / 2
    std::shared_ptr<const PrimeDft<T>> prime_;
};

}  // namespace ascend_ops::fft
