#include "lane_fft.h"

#include <numeric>

namespace ascend_ops::fft {

template <class T>
LaneFft<T>::LaneFft(int64_t length) : slots_(length) {
    add_axis(length, 1, true);
}

template <class T>
LaneFft<T>::LaneFft(Slab slab) : slots_(slab.elements()) {
    for (int64_t columns = 1; !slab.is_empty(); columns *= slab.size(), slab = slab.outer())
        add_axis(slab.size(), columns, slab.is_transformed());
}

template <class T>
void LaneFft<T>::add_axis(int64_t size, int64_t columns, bool is_transformed) {
    std::vector<int64_t> rows(size);
    std::iota(rows.begin(), rows.end(), 0);
    int64_t span = 1;
    for (const int radix : radices(is_transformed ? size : 1)) {
        passes_.emplace_back(radix, span, span, columns);
        for (int64_t j = span * radix - 1; j > 0; --j) rows[j] = j % radix * span + rows[j / radix];
        span *= radix;
    }
    for (int64_t j = 1; j < size; ++j) {
        for (int64_t column = 0; column < columns; ++column)
            slots_.set(j * columns + column, rows[j] * columns + slots_[column]);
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
