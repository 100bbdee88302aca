// One butterfly in registers. Its `legs` have in(leg) and out(leg, z); all are read before any is written.
#pragma once

#include "../unroll.h"
#include "small_dft.h"

namespace ascend_ops::fft {

// Makes legs out of two functions.
template <class In, class Out>
SIMD_INLINE auto legs_of(In in, Out out) {
    struct Legs {
        In in;
        Out out;
    };
    return Legs{in, out};
}

// For a prime radix. Legs j and radix - j see conjugate roots, so their sum takes the cosines and their
// difference the sines.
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

// Two rounds of small DFTs. Coprime sizes need no twiddles between them, only other orders of the inputs and
// outputs (Good and Thomas). The only other case is 3 by 3.
template <int First, int Second, class Legs>
SIMD_INLINE void butterfly_in_two_rounds(const Legs& legs) {
    using Z = decltype(legs.in(0));
    constexpr int N = First * Second;
    constexpr bool kIsCoprime = First != Second;
    Z middle[Second][First];
    UNROLLED for (int b = 0; b < Second; ++b) {
        small_dft<First>([&](int a)
                             INLINED { return legs.in((Second * a + (kIsCoprime ? First : 1) * b) % N); },
                         middle[b]);
    }
    if constexpr (!kIsCoprime) {
        static_assert(N == 9);
        using T = ElementOf<typename Z::Part>;
        const auto turn = [](Z& z, T cosine, T sine)
                              INLINED { z = z * Z{broadcast(cosine), broadcast(-sine)}; };
        turn(middle[1][1], 0.76604444311897803520, 0.64278760968653932632);
        turn(middle[1][2], 0.17364817766693034885, 0.98480775301220805937);
        turn(middle[2][1], 0.17364817766693034885, 0.98480775301220805937);
        turn(middle[2][2], -0.93969262078590838405, 0.34202014332566873304);
    }
    UNROLLED for (int a = 0; a < First; ++a) {
        Z bins[Second];
        small_dft<Second>([&](int b) INLINED { return middle[b][a]; }, bins);
        UNROLLED for (int b = 0; b < Second; ++b) {
            const int k = a + First * b;
            legs.out(k, bins[kIsCoprime ? k % Second : b]);
        }
    }
}

// For a radix of 24, or of up to 16 with no prime factor above 5.
template <int Radix, class Legs>
SIMD_INLINE void butterfly(const Legs& legs) {
    if constexpr (Radix <= 5 || Radix == 8 || Radix == 16) {
        decltype(legs.in(0)) out[Radix];
        small_dft<Radix>([&](int leg) INLINED { return legs.in(leg); }, out);
        UNROLLED for (int leg = 0; leg < Radix; ++leg) legs.out(leg, out[leg]);
    } else {
        constexpr int kOdd = Radix % 5 == 0 ? 5 : 3;
        butterfly_in_two_rounds<kOdd, Radix / kOdd>(legs);
    }
}

}  // namespace ascend_ops::fft
