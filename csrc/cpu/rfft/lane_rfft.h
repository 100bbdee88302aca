// The real FFT of a different signal in every lane. Lanes never mix, so neither do NaNs or scales.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "complex.h"
#include "plan_cache.h"

namespace ascend_ops::fft {

template <class T>
class LaneRfft : public Plan {
public:
    // Picks the cheapest algorithm for n, which is at most kMaxLaneLength.
    static std::unique_ptr<const LaneRfft> make(int64_t n);

    // How many elements `work` needs.
    int64_t work_length() const { return work_length_; }

    // Sample j belongs in samples(work)[slots()[j]].
    static Vec<T>* samples(ComplexVec<T>* work) { return reinterpret_cast<Vec<T>*>(work); }
    const int32_t* slots() const { return slots_.data(); }

    // Leaves bins 0 to n / 2 at the start of `work`. The real ones have an imaginary part of exactly zero.
    virtual void run(ComplexVec<T>* work) const = 0;

protected:
    explicit LaneRfft(int64_t n) : n_(n), slots_(n) {}

    int64_t n_, work_length_ = 0;
    std::vector<int32_t> slots_;
};

}  // namespace ascend_ops::fft
