#include "four_step.h"

namespace ascend_ops::fft {

template <class T>
void Tiles<T>::fill(ComplexVec<T>* data, int64_t count) const {
    constexpr int L = kLanes<T>;
    for (int64_t k = count; k % L != 0; ++k) data[k] = zeros<T>();
    for (int64_t k = 0; k < count; k += L) {
        Stream ahead = ahead_of(k);
        ComplexVec<T>* const tile = &(*this)[k];
        Vec<T> square[L];
        load_transposed(reinterpret_cast<const T*>(&data[k].re), 2 * L, square);
#pragma GCC unroll 16
        for (int i = 0; i < L; ++i) {
            ahead.fetch<kVectorBytes>();
            tile[i].re = square[i];
        }
        load_transposed(reinterpret_cast<const T*>(&data[k].im), 2 * L, square);
#pragma GCC unroll 16
        for (int i = 0; i < L; ++i) {
            ahead.fetch<kVectorBytes>();
            tile[i].im = square[i];
        }
    }
}

template <class T>
RowFft<T>::RowFft(int64_t height, int64_t width, int64_t rows)
    : fft_(width), groups_(ceil_div(rows, L)), by_group_(groups_ * width), by_lane_(width) {
    const int64_t n = height * width;
    const Roots roots(n);
    for (int64_t group = 0; group < groups_; ++group) {
        for (int64_t j = 0; j < width; ++j) by_group_[group * width + j] = roots.at<T>(group * L * j);
    }
    for (int64_t j = 0; j < width; ++j) {
        for (int lane = 0; lane < L; ++lane) set_lane(by_lane_[j], lane, roots.at<T>(lane * j % n));
    }
}

template <class T>
void RowFft<T>::run(int64_t group, Tiles<T> rows, ComplexVec<T>* spectrum) const {
    const int64_t count = width();
    const auto twiddled = fft_.inputs(spectrum);
    const Complex<T>* const by_group = &by_group_[group * count];
    const ComplexVec<T>* const by_lane = by_lane_.data();
    const auto apply_twiddle = [&](int64_t j, const ComplexVec<T>& z) {
        twiddled[j] = z * (by_lane[j] * in_all_lanes(by_group[j]));
    };
    int64_t j = 0;
    for (; j + L <= count; j += L) {
        Stream ahead = rows.ahead_of(j);
        const ComplexVec<T>* const tile = &rows[j];
#pragma GCC unroll 16
        for (int i = 0; i < L; ++i) {
            ahead.fetch<sizeof *tile>();
            apply_twiddle(j + i, tile[i]);
        }
        rows.consume(j);
    }
    for (int64_t i = j; i < count; ++i) apply_twiddle(i, rows[i]);
    if (j < count) rows.consume(j);
    fft_.run(spectrum);
}

template struct Tiles<float>;
template struct Tiles<double>;
template class RowFft<float>;
template class RowFft<double>;

}  // namespace ascend_ops::fft
