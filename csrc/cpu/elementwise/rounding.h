#pragma once

#include <limits>

#include "simd.h"

namespace ascend_ops {

// Adding kRounder to a value below kRoundable rounds it to an integer, and leaves that integer in the sum's
// last bits. Every instruction set can do this, but not all can round or convert.
template <class T>
constexpr T kRoundable = T(0.5) / std::numeric_limits<T>::epsilon();

template <class T>
constexpr T kRounder = 3 * kRoundable<T>;

// AVX-512 rounds a division in any direction, and converts 64-bit integers.
constexpr bool kAvx512 = kRegisterBytes == 64;

// Returns the floor of the exact a / b, for quotients below kRoundable. Requires kAvx512.
template <class V>
SIMD_INLINE V floor_of_quotient(V a, V b);

#if defined(__AVX512F__)
constexpr int kDownward = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;

template <>
SIMD_INLINE Vec<float> floor_of_quotient(Vec<float> a, Vec<float> b) {
    return _mm512_maskz_roundscale_ps(0xffff, _mm512_maskz_div_round_ps(0xffff, a, b, kDownward), kDownward);
}

template <>
SIMD_INLINE Vec<double> floor_of_quotient(Vec<double> a, Vec<double> b) {
    return _mm512_maskz_roundscale_pd(0xff, _mm512_maskz_div_round_pd(0xff, a, b, kDownward), kDownward);
}
#endif

}  // namespace ascend_ops
