#include "pass.h"

#include <algorithm>

#include "butterfly.h"
#include "prime_dft.h"
#include "roots.h"

namespace ascend_ops::fft {
namespace {

// The inputs and outputs of one butterfly.
template <class T, bool Twiddled>
struct Legs {
    ComplexVec<T>* data;
    int64_t span;
    const Complex<T>* twiddles;

    SIMD_INLINE ComplexVec<T> in(int leg) const {
        if (!Twiddled || leg == 0) return data[leg * span];
        return data[leg * span] * in_all_lanes(twiddles[leg - 1]);
    }
    SIMD_INLINE void out(int leg, ComplexVec<T> z) const { data[leg * span] = z; }
};

// Like butterfly_odd, but for any radix, with loops. Two pairs of outputs are summed at a time, to hide
// latency.
template <class T, bool Twiddled>
void looped_butterfly(Legs<T, Twiddled> legs, int radix, const Complex<T>* roots) {
    using Z = ComplexVec<T>;
    const int pairs = radix / 2;
    Z sums[kMaxSummedRadix / 2], differences[kMaxSummedRadix / 2];
    const Z first = legs.in(0);
    Z total = first;
    for (int j = 0; j < pairs; ++j) {
        const Z a = legs.in(j + 1), b = legs.in(radix - 1 - j);
        sums[j] = a + b;
        differences[j] = a - b;
        total = total + sums[j];
    }
    legs.out(0, total);
    for (int k = 0; k < pairs; k += 2) {
        const int rows[2] = {k, std::min(k + 1, pairs - 1)};
        Z cosines[2] = {first, first}, sines[2] = {zeros<T>(), zeros<T>()};
        for (int j = 0; j < pairs; ++j) {
            for (int r = 0; r < 2; ++r) {
                const Z root = in_all_lanes(roots[rows[r] * pairs + j]);
                cosines[r] = scale_add(sums[j], root.re, cosines[r]);
                sines[r] = scale_add(differences[j], root.im, sines[r]);
            }
        }
        for (int r = 0; r < 2; ++r) {
            legs.out(rows[r] + 1, plus_i(cosines[r], sines[r]));
            legs.out(radix - 1 - rows[r], minus_i(cosines[r], sines[r]));
        }
    }
}

}  // namespace

// The radix is an argument so that it can be a constant.
template <class T>
template <bool HasTwiddles, class Butterfly>
SIMD_INLINE void Pass<T>::for_each_butterfly(int radix, ComplexVec<T>* data, int64_t count,
                                             const Butterfly& butterfly) const {
    const int64_t span = span_, butterflies = butterflies_, columns = columns_;
    const Complex<T>* const table = twiddles_.data();
    for (ComplexVec<T>* block = data; block < data + count; block += radix * span) {
        int64_t i = 0;
        do butterfly(Legs<T, false>{block + i, span, nullptr});
        while (++i < columns);
        if constexpr (HasTwiddles) {
            for (const Complex<T>* twiddles = table; i < butterflies; ++i, twiddles += radix - 1)
                butterfly(Legs<T, true>{block + i, span, twiddles});
        }
    }
}

template <class T>
template <int Radix>
void Pass<T>::unrolled_kernel(const Pass& pass, ComplexVec<T>* data, int64_t count) {
    const Complex<T>* const roots = pass.roots_.data();
    if constexpr (Radix == 7 || Radix == 11 || Radix == 13) {
        pass.for_each_butterfly(Radix, data, count,
                                [=](auto legs) INLINED { butterfly_odd<Radix>(legs, roots); });
    } else {
        pass.template for_each_butterfly<Radix <= kMaxLaterRadix>(
            Radix, data, count, [](auto legs) INLINED { butterfly<Radix>(legs); });
    }
}

template <class T>
void Pass<T>::looped_kernel(const Pass& pass, ComplexVec<T>* data, int64_t count) {
    pass.for_each_butterfly(pass.radix_, data, count,
                            [&](auto legs) { looped_butterfly(legs, pass.radix_, pass.roots_.data()); });
}

template <class T>
void Pass<T>::prime_kernel(const Pass& pass, ComplexVec<T>* data, int64_t count) {
    const Buffer<ComplexVec<T>> work(pass.prime_->work_length());
    pass.for_each_butterfly(pass.radix_, data, count,
                            [&](auto legs) { pass.prime_->run(legs, work.data()); });
}

template <class T>
Pass<T>::Pass(int radix, int64_t span, int64_t butterflies, int64_t columns)
    : radix_(radix), span_(span * columns), butterflies_(butterflies * columns), columns_(columns) {
    const int64_t convolution = convolution_length(radix);
    kernel_ = convolution ? prime_kernel : looped_kernel;
    with_one_of<2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 15>(
        radix, [&](auto constant) { kernel_ = unrolled_kernel<constant>; });
    const Roots roots(radix * span);
    twiddles_.reserve((butterflies_ - columns) * (radix - 1));
    for (int64_t i = columns; i < butterflies_; ++i) {
        for (int leg = 1; leg < radix; ++leg) twiddles_.push_back(roots.at<T>(i / columns * leg));
    }
    if (convolution) prime_ = std::make_shared<PrimeDft<T>>(radix, convolution);
    if (convolution || radix % 2 == 0) return;
    roots_.reserve(radix / 2 * (radix / 2));
    for (int k = 1; k <= radix / 2; ++k) {
        for (int j = 1; j <= radix / 2; ++j) roots_.push_back(roots.at<T>(k * j % radix * span));
    }
}

template <class T>
int64_t Pass<T>::bytes() const {
    return sizeof *this + table_bytes(twiddles_) + table_bytes(roots_) + (prime_ ? prime_->bytes() : 0);
}

template class Pass<float>;
template class Pass<double>;

}  // namespace ascend_ops::fft
