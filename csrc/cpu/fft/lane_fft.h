// The complex FFT of a different signal in every lane.
#pragma once

#include <cstdint>
#include <vector>

#include "../buffer.h"
#include "lengths.h"
#include "pass.h"
#include "plan_cache.h"
#include "roots.h"
#include "slots.h"

namespace ascend_ops::fft {

// Works in place. Whoever supplies the input puts it in digit-reversed order, which costs nothing extra
// because an element is a whole cache line or close to it. The output is in natural order.
template <class T>
class LaneFft final : public Plan {
public:
    static std::unique_ptr<const LaneFft> make(int64_t n) { return std::make_unique<LaneFft>(n); }

    explicit LaneFft(int64_t length) : slots_(length) {
        int64_t span = 1;
        for (const int radix : radices(length)) {
            passes_.emplace_back(radix, span, span);
            for (int64_t j = span * radix - 1; j > 0; --j)
                slots_.set(j, j % radix * span + slots_[j / radix]);
            span *= radix;
        }
    }

    int64_t length() const { return slots_.count(); }
    int64_t work_length() const { return length(); }

    const Slots<ComplexVec<T>>& slots() const { return slots_; }
    Inputs<ComplexVec<T>> inputs(ComplexVec<T>* data) const { return slots_.in(data); }

    void run(ComplexVec<T>* data) const { run_passes(data, length(), passes_.size()); }

    // What a spectrum is multiplied by for a cyclic convolution with `taps`, the inverse's scale included.
    std::vector<Complex<T>> filter(const std::vector<Complex<T>>& taps) const {
        const int64_t n = length();
        const Buffer<ComplexVec<T>> work(n);
        for (int64_t j = 0; j < n; ++j) inputs(work.data())[j] = in_all_lanes(taps[j]);
        run(work.data());
        std::vector<Complex<T>> spectrum(n);
        for (int64_t k = 0; k < n; ++k) spectrum[k] = {work[k].re[0] / n, work[k].im[0] / n};
        return spectrum;
    }

    int64_t bytes() const override {
        int64_t total = slots_.bytes();
        for (const Pass<T>& pass : passes_) total += pass.bytes();
        return total;
    }

private:
    static constexpr int64_t kCachedElements = (16 << 10) / sizeof(ComplexVec<T>);

    // Depth first, so that all passes but the last few find their block in the first-level cache.
    void run_passes(ComplexVec<T>* data, int64_t count, size_t passes) const {
        if (count <= kCachedElements || passes == 1) {
            for (size_t i = 0; i < passes; ++i) passes_[i].run(data, count);
            return;
        }
        const Pass<T>& last = passes_[passes - 1];
        for (int64_t start = 0; start < count; start += last.span()) {
            run_passes(data + start, last.span(), passes - 1);
        }
        last.run(data, count);
    }

    Slots<ComplexVec<T>> slots_;
    std::vector<Pass<T>> passes_;
};

}  // namespace ascend_ops::fft
