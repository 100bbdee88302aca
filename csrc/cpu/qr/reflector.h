// One Householder reflector in each vector lane, and the column scaling that keeps its squares in range.
#pragma once

#include <limits>

#include "simd.h"

namespace ascend_ops::tsqr {

// GCC compiles the portable form to a comparison and a blend, with several times the latency.
template <class V>
SIMD_INLINE V larger(V a, V b) {
#if defined(__AVX2__)
    if constexpr (sizeof(ElementOf<V>) == 4) {
        __asm__("vmaxps %2, %1, %0" : "=v"(a) : "v"(a), "v"(b));
    } else {
        __asm__("vmaxpd %2, %1, %0" : "=v"(a) : "v"(a), "v"(b));
    }
    return a;
#else
    return a > b ? a : b;
#endif
}

template <class V>
SIMD_INLINE MaskOf<V> is_ordinary(V peak) {
    return (peak >= ElementOf<V>(0x1p-12)) & (peak <= ElementOf<V>(0x1p24));
}

// The power of two by which a column is multiplied, given its largest magnitude: 1 for ordinary data.
// It is exact and does not change Q.
template <class V>
SIMD_INLINE V column_scale(V peak) {
    using T = ElementOf<V>;
    using Bits = MaskOf<V>;
    using Limits = std::numeric_limits<T>;
    const V one = V{} + 1, lowest = V{} + Limits::min(), highest = V{} + 1 / Limits::min();
    const V clamped = larger(peak < highest ? peak : highest, lowest);
    const Bits exponent = Bits(clamped) & Bits(V{} + Limits::infinity());
    const V inverse = V(Bits(one) - exponent + Bits(one));
    return is_ordinary(peak) ? one : inverse;
}

// I - tau v v', with v = (1, tail * tail_scale), maps (head, tail) to (beta, 0).
template <class V>
struct Reflector {
    V beta, tau, tail_scale;
};

template <class V>
SIMD_INLINE Reflector<V> make_reflector(V head, V tail_squared) {
    // This is far below the rounding error of a scaled column, and far above squares that underflow. What is
    // left of a dependent column falls to this level, and is then dropped.
    constexpr ElementOf<V> kNegligibleSquared = sizeof(ElementOf<V>) == 4 ? 0x1p-92 : 0x1p-200;
    const V squared = multiply_add(head, head, tail_squared);
    const V norm = copysign(sqrt(squared), head);
    const auto negligible = squared < kNegligibleSquared;
    return {negligible ? head : -norm, negligible ? V{} : 1 + head / norm,
            negligible ? V{} : 1 / (head + norm)};
}

// While this object exists, results that would be subnormal are zero, since many x86 cores take a hundred
// times longer over them. In a scaled column they are below the rounding error. Subnormal inputs keep their
// value.
class FlushToZero {
#if defined(__x86_64__)
public:
    FlushToZero() { _mm_setcsr(_MM_MASK_MASK | _MM_FLUSH_ZERO_ON); }
    ~FlushToZero() { _mm_setcsr(saved_); }

private:
    const unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace ascend_ops::tsqr
