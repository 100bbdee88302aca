// AscendC's constants, type traits and integer helpers.
#pragma once

#include "api/types.h"

// The compiler's built-ins take two numbers of one type. These have two type parameters, so that std::min or
// a program's own min is the better match where one is visible.
template <typename T, typename U,
          typename = std::enable_if_t<std::is_arithmetic_v<T> && std::is_same_v<T, U>>>
constexpr T min(T a, U b) {
    return b < a ? b : a;
}

template <typename T, typename U,
          typename = std::enable_if_t<std::is_arithmetic_v<T> && std::is_same_v<T, U>>>
constexpr T max(T a, U b) {
    return a < b ? b : a;
}

namespace AscendC {

constexpr int32_t ONE_BLK_SIZE = 32, BLOCK_CUBE = 16, ONE_REPEAT_BYTE_SIZE = 256;
constexpr uint64_t MASK_PLACEHOLDER = 0;

template <typename T, typename U>
using IsSameType = std::is_same<T, U>;

template <bool condition, typename T, typename U>
using Conditional = std::conditional<condition, T, U>;

constexpr uint32_t DivCeil(uint32_t value, uint32_t unit) { return (value + unit - 1) / unit; }
constexpr uint32_t Ceil(uint32_t value, uint32_t unit) { return DivCeil(value, unit); }
constexpr uint32_t AlignUp(uint32_t value, uint32_t unit) { return DivCeil(value, unit) * unit; }
constexpr int32_t CeilDivision(int32_t value, int32_t unit) { return unit ? (value + unit - 1) / unit : 0; }

// Each core starts in the state that this sets.
inline void InitSocState() {}

}  // namespace AscendC
