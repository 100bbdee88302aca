#include "lane_fft.h"

namespace ascend_ops::fft {

template <class T>
LaneFft<T>::LaneFft(int64_t length) : slots_(length) {
    int64_t span = 1;
    for (const int radix : radices(length)) {
        passes_.emplace_back(radix, span, span);
        for (int64_t j = span * radix - 1; j > 0; --j) slots_.set(j, j % radix * span + slots_[j / radix]);
        span *= radix;
    }
}

template <class T>
std::vector<Complex<T>> LaneFft<T>::filter(const std::vector<Complex<T>>& taps) const {
    const int64_t n = length();
    const Buffer<ComplexVec<T>> work(n);
    for (int64_t j = 0; j < n; ++j) inputs(work.data())[j] = in_all_lanes(taps[j]);
    run(work.data());
    std::vector<Complex<T>> spectrum(n);
    for (int64_t k = 0; k < n; ++k) spectrum[k] = {work[k].re[0] / n, work[k].im[0] / n};
    return spectrum;
}

template class LaneFft<float>;
template class LaneFft<double>;

}  // namespace ascend_ops::fft
