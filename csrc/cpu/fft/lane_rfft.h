// The real FFT of a different signal in every lane. Lanes never mix, so neither do NaNs or scales.
#pragma once

#include <cstdint>
#include <memory>

#include "complex.h"
#include "lane_fft.h"
#include "plan_cache.h"
#include "slots.h"

namespace ascend_ops::fft {

template <class T>
class LaneRfft : public Plan {
public:
    // Picks the cheapest algorithm for n.
    static std::unique_ptr<const LaneRfft> make(int64_t n);

    // Transforms a slab as one signal. Its innermost axis is the one that is halved.
    static std::unique_ptr<const LaneRfft> make(Slab slab);
    static std::unique_ptr<const LaneRfft> make(TwoSidedSlab slab);

    int64_t bins() const { return bins_; }
    const Slots<Vec<T>>& slots() const { return slots_; }

    // Returns how many elements `work` needs.
    int64_t work_length() const { return work_length_; }

    Inputs<Vec<T>> inputs(ComplexVec<T>* work) const { return slots_.in(work); }

    // Leaves the bins at the start of `work`. The real ones of a single axis have an imaginary part of
    // exactly zero.
    virtual void run(ComplexVec<T>* work) const = 0;

protected:
    explicit LaneRfft(int64_t n) : n_(n), bins_(n / 2 + 1), slots_(n) {}

    int64_t n_, bins_, work_length_ = 0;
    Slots<Vec<T>> slots_;
};

template <class T, bool IsComplex>
using LaneTransform = std::conditional_t<IsComplex, LaneFft<T>, LaneRfft<T>>;

}  // namespace ascend_ops::fft
