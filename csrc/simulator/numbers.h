// Arithmetic on the chip's element types, in the host's.
#pragma once

#include <algorithm>
#include <cmath>

#include "api/runtime.h"

namespace simulator {

uint16_t to_half(float value, AscendC::RoundMode mode);
uint16_t to_bfloat16(float value, AscendC::RoundMode mode);

// Integers wrap: the library is built with -fwrapv.
template <typename T>
auto widen(T value) {
    if constexpr (std::is_same_v<T, half>) {
        const uint32_t exponent = value.bits >> 10 & 31, mantissa = value.bits & 0x3ff;
        const float magnitude =
            exponent == 0 ? static_cast<float>(mantissa) * 0x1p-24f
                          : from_bits<float>((exponent == 31 ? 255 : exponent + 112) << 23 | mantissa << 13);
        return value.bits >> 15 ? -magnitude : magnitude;
    } else if constexpr (std::is_same_v<T, bfloat16_t>) {
        return from_bits<float>(uint32_t{value.bits} << 16);
    } else {
        return +value;
    }
}

template <typename T, typename Wide>
T narrow(Wide value) {
    if constexpr (std::is_same_v<T, half>) {
        return from_bits<half>(to_half(value, AscendC::RoundMode::CAST_RINT));
    } else if constexpr (std::is_same_v<T, bfloat16_t>) {
        return {to_bfloat16(value, AscendC::RoundMode::CAST_RINT)};
    } else {
        return static_cast<T>(value);
    }
}

// Returns NaN if either is NaN. +0 counts as larger than -0.
template <typename Wide>
Wide larger(Wide a, Wide b) {
    if constexpr (std::is_integral_v<Wide>) {
        return a > b ? a : b;
    } else {
        const float equal = from_bits<float>(bits_of(a) & bits_of(b));
        return a == b ? equal : (a > b) | (a != a) ? a : b;
    }
}

template <typename Wide>
Wide smaller(Wide a, Wide b) {
    if constexpr (std::is_integral_v<Wide>) {
        return a < b ? a : b;
    } else {
        return -larger(-a, -b);
    }
}

template <typename Wide>
Wide combine(AscendC::ReduceType kind, Wide a, Wide b) {
    using AscendC::ReduceType;
    return kind == ReduceType::SUM ? a + b : kind == ReduceType::MAX ? larger(a, b) : smaller(a, b);
}

}  // namespace simulator
