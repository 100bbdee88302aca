// Turns small counts into constants, so that arrays of vectors live in registers.
#pragma once

#include <cstdint>
#include <type_traits>

#include "simd.h"

#define UNROLLED _Pragma("GCC unroll 16")
#define NOT_INLINED __attribute__((noinline))
#define INLINED __attribute__((always_inline))  // for lambdas

namespace ascend_ops {

// Calls body(count) with the count as a constant from Least to Most, or not at all outside them.
template <int Most, int Least = 1, class Body>
SIMD_INLINE void with_constant(int64_t count, const Body& body) {
    if constexpr (Most >= Least) {
        if (count == Most) return body(std::integral_constant<int, Most>());
        with_constant<Most - 1, Least>(count, body);
    }
}

// Calls body(value) with the value as a constant, and returns whether it is one of those listed.
template <int... Listed, class Body>
SIMD_INLINE bool with_one_of(int64_t value, const Body& body) {
    return ((value == Listed && (body(std::integral_constant<int, Listed>()), true)) || ...);
}

// Calls body(first, count) for runs of Most that cover [begin, end). The last run may be shorter.
template <int Most, class Body>
SIMD_INLINE void in_runs_of(int64_t begin, int64_t end, const Body& body) {
    for (; begin + Most <= end; begin += Most) body(begin, std::integral_constant<int, Most>());
    with_constant<Most - 1>(end - begin, [&](auto count) INLINED { body(begin, count); });
}

}  // namespace ascend_ops
