// One butterfly in registers. Its `legs` have in(leg) and out(leg, z); all are read before any is written.
#pragma once

#include "small_dft.h"

namespace ascend_ops::fft {

// Legs j and radix - j see conjugate roots, so their sum takes the cosines and their difference the sines.
template <int Radix, class T, class Legs>
SIMD_INLINE void butterfly_odd(const Legs& legs, const Complex<T>* roots) {
    using Z = ComplexVec<T>;
    constexpr int pairs = Radix / 2;
    Z sums[pairs], differences[pairs];
    const Z first = legs.in(0);
    Z total = first;
#pragma GCC unroll 6
    for (int j = 0; j < pairs; ++j) {
        const Z a = legs.in(j + 1), b = legs.in(Radix - 1 - j);
        sums[j] = a + b;
        differences[j] = a - b;
        total = total + sums[j];
    }
    legs.out(0, total);
#pragma GCC unroll 6
    for (int k = 0; k < pairs; ++k) {
        const Complex<T>* row = roots + k * pairs;
        Z cosines = scale_add(sums[0], broadcast(row[0].re), first);
        Z sines = differences[0] * broadcast(row[0].im);
#pragma GCC unroll 6
        for (int j = 1; j < pairs; ++j) {
            cosines = scale_add(sums[j], broadcast(row[j].re), cosines);
            sines = scale_add(differences[j], broadcast(row[j].im), sines);
        }
        legs.out(k + 1, plus_i(cosines, sines));
        legs.out(Radix - 1 - k, minus_i(cosines, sines));
    }
}

template <int Radix, class T, class Legs>
SIMD_INLINE void butterfly(const Legs& legs, const Complex<T>* roots) {
    if constexpr (Radix % 2 == 0 || Radix == 1) {
        ComplexVec<T> out[Radix];
        small_dft<Radix>([&](int leg) __attribute__((always_inline)) { return legs.in(leg); }, out);
#pragma GCC unroll 16
        for (int leg = 0; leg < Radix; ++leg) legs.out(leg, out[leg]);
    } else {
        butterfly_odd<Radix>(legs, roots);
    }
}

}  // namespace ascend_ops::fft
