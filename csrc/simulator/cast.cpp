// Conversions between element types, in each rounding mode. Integers saturate, and NaN becomes 0.
#include <cmath>
#include <limits>

#include "lanes.h"
#include "local_memory.h"
#include "numbers.h"

namespace simulator {
namespace {

using AscendC::RoundMode;

// Returns the magnitude of a value with the given sign, divided by 2^shift and rounded.
uint64_t shift_rounding(uint64_t magnitude, int shift, bool negative, RoundMode mode) {
    const uint64_t kept = magnitude >> shift, unit = uint64_t{1} << shift, lost = magnitude & (unit - 1);
    switch (mode) {
        case RoundMode::CAST_FLOOR:
            return kept + (negative & (lost != 0));
        case RoundMode::CAST_CEIL:
            return kept + (!negative & (lost != 0));
        case RoundMode::CAST_ROUND:
            return kept + (2 * lost >= unit);
        case RoundMode::CAST_TRUNC:
            return kept;
        case RoundMode::CAST_ODD:
            return kept | (lost != 0);
        default:
            return kept + (2 * lost + (kept & 1) > unit);
    }
}

}  // namespace

uint16_t to_half(float value, RoundMode mode) {
    constexpr uint32_t kInfinity = 0x7c00, kSmallestNormal = 113;
    const auto bits = bits_of(value);
    const uint32_t sign = bits >> 16 & 0x8000, magnitude = bits & 0x7fffffff, exponent = magnitude >> 23;
    if (exponent == 255) return sign | kInfinity | (std::isnan(value) ? 0x200 : 0);
    if (exponent >= kSmallestNormal) {
        // Past the range, the largest float below 2^16 rounds to infinity or to 65504 just as the value does.
        const uint32_t rebased = std::min(magnitude, 0x477fffffu) - ((kSmallestNormal - 1) << 23);
        return sign | shift_rounding(rebased, 13, sign, mode);
    }
    const uint32_t mantissa = (magnitude & 0x7fffff) | (exponent ? 0x800000 : 0);
    return sign | shift_rounding(mantissa, std::min(14 + kSmallestNormal - 1 - exponent, 32u), sign, mode);
}

uint16_t to_bfloat16(float value, RoundMode mode) {
    const auto bits = bits_of(value);
    if (std::isnan(value)) return bits >> 16 | 0x40;
    return (bits >> 16 & 0x8000) | shift_rounding(bits & 0x7fffffff, 16, bits >> 31, mode);
}

namespace {

float to_float(int64_t value, RoundMode mode) {
    const uint64_t magnitude = value < 0 ? 0 - static_cast<uint64_t>(value) : value;
    const int shift = std::max(40 - __builtin_clzll(magnitude | 1), 0);
    const auto kept = static_cast<int64_t>(shift_rounding(magnitude, shift, value < 0, mode));
    return static_cast<float>(value < 0 ? -kept : kept) * static_cast<float>(int64_t{1} << shift);
}

// Floats from 2^23 on are whole, and adding 2^23 to a smaller one rounds it to even.
float to_whole(float value, RoundMode mode) {
    constexpr float kWhole = 0x1p23f;
    const float magnitude = std::fabs(value), nearest = magnitude + kWhole - kWhole;
    const float down = nearest - (nearest > magnitude ? 1.0f : 0.0f),
                up = nearest + (nearest < magnitude ? 1.0f : 0.0f);
    const float rounded = mode == RoundMode::CAST_FLOOR   ? (value < 0 ? up : down)
                          : mode == RoundMode::CAST_CEIL  ? (value < 0 ? down : up)
                          : mode == RoundMode::CAST_ROUND ? (magnitude - down >= 0.5f ? up : down)
                          : mode == RoundMode::CAST_TRUNC ? down
                                                          : nearest;
    return magnitude < kWhole ? std::copysign(rounded, value) : value;
}

template <typename To, typename From>
To convert(From value, RoundMode mode) {
    using Limits = std::numeric_limits<To>;
    if constexpr (std::is_same_v<From, bfloat16_t> || std::is_same_v<From, half>) {
        if constexpr (std::is_same_v<To, float>) {
            return widen(value);
        } else {
            return convert<To>(widen(value), mode);
        }
    } else if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
        return static_cast<To>(std::clamp<int64_t>(value, Limits::min(), Limits::max()));
    } else if constexpr (std::is_same_v<To, half>) {
        return from_bits<half>(to_half(static_cast<float>(value), mode));
    } else if constexpr (std::is_same_v<To, bfloat16_t>) {
        return {to_bfloat16(value, mode)};
    } else if constexpr (std::is_same_v<To, float> && std::is_same_v<From, float>) {
        return to_whole(value, mode);
    } else if constexpr (std::is_same_v<To, float> && sizeof(From) == 2) {
        return static_cast<float>(value);
    } else if constexpr (std::is_same_v<To, float>) {
        return mode <= RoundMode::CAST_RINT ? static_cast<float>(value) : to_float(value, mode);
    } else {
        const float whole = to_whole(value, mode);
        const bool high = whole >= static_cast<float>(Limits::max());
        const auto inside = static_cast<To>(
            high | (whole != whole) ? 0.0f : std::max(whole, static_cast<float>(Limits::min())));
        return high ? Limits::max() : inside;
    }
}

template <typename To, typename From>
__attribute__((always_inline)) inline void cast_in_mode(const Lanes& lanes, RoundMode mode) {
    auto* target = reinterpret_cast<To*>(lanes.target);
    const auto* source = reinterpret_cast<const From*>(lanes.first);
    auto* poison = reinterpret_cast<Unsigned<sizeof(To)>*>(poison_of(target));
    const auto* source_poison = reinterpret_cast<const Unsigned<sizeof(From)>*>(poison_of(source));
    const int count = lanes.count;
#pragma omp simd
    for (int i = 0; i < count; ++i) target[i] = convert<To>(source[i], mode);
#pragma omp simd
    for (int i = 0; i < count; ++i) poison[i] = source_poison[i] ? -1 : 0;
}

// The usual modes get loops of their own, which the compiler can vectorise.
template <typename To, typename From>
void cast(const Lanes& lanes) {
    const auto mode = static_cast<RoundMode>(lanes.mode);
    if (mode <= RoundMode::CAST_RINT) return cast_in_mode<To, From>(lanes, RoundMode::CAST_RINT);
    if constexpr (std::is_same_v<From, float> && sizeof(To) == 4) {
        if (mode == RoundMode::CAST_FLOOR) return cast_in_mode<To, From>(lanes, RoundMode::CAST_FLOOR);
        if (mode == RoundMode::CAST_TRUNC) return cast_in_mode<To, From>(lanes, RoundMode::CAST_TRUNC);
    }
    cast_in_mode<To, From>(lanes, mode);
}

void cast_to_int4(const Lanes& lanes) {
    const auto* source = reinterpret_cast<const half*>(lanes.first);
    for (int i = 0; i < lanes.count; i += 2) {
        const auto nibble = [&](int lane) {
            return std::clamp<int>(convert<int8_t>(source[lane], static_cast<RoundMode>(lanes.mode)), -8, 7) &
                   15;
        };
        const bool poisoned = find_poison(lanes.first + i * sizeof(half), 2 * sizeof(half)) >= 0;
        lanes.target[i / 2] = nibble(i) | nibble(i + 1) << 4;
        poison_of(lanes.target)[i / 2] = poisoned ? kPoisoned : 0;
    }
}

// `modes` are sets of RoundMode, on A2 and on the 950.
struct Conversion {
    Type to, from;
    unsigned modes[2];
    double cycles_on_950;
    void (*function)(const Lanes&);
};

template <typename To, typename From>
constexpr Conversion row(unsigned on_a2, unsigned on_950, double cycles_on_950 = 1) {
    return {type_of<To>(), type_of<From>(), {on_a2, on_950}, cycles_on_950, cast<To, From>};
}

constexpr unsigned kNone = 1, kFive = 0b111110, kSix = kFive | kNone, kAll = 0b1111111;

// The manual's table for the 950 lacks CAST_NONE from int32 to float, but ops-math's kernels use it there.
constexpr Conversion kConversions[] = {
    row<float, float>(kFive, kFive, 2),
    row<half, float>(kAll, kAll),
    row<bfloat16_t, float>(kFive, kFive),
    row<int16_t, float>(kFive, kFive, 2),
    row<int32_t, float>(kFive, kFive, 2),
    row<int64_t, float>(kFive, kFive, 2),
    row<float, half>(kNone, kNone),
    row<int8_t, half>(kSix, kFive, 2),
    row<uint8_t, half>(kSix, kFive, 2),
    row<int16_t, half>(kFive, kFive, 2),
    row<int32_t, half>(kFive, kFive, 2),
    row<float, bfloat16_t>(kNone, kNone),
    row<int32_t, bfloat16_t>(kFive, kFive, 2),
    row<half, int8_t>(kNone, kNone, 2),
    row<half, uint8_t>(kNone, kNone, 2),
    row<half, int16_t>(kSix, kFive, 2),
    row<float, int16_t>(kNone, kNone, 2),
    row<float, int32_t>(kSix, kSix, 2),
    row<int16_t, int32_t>(kNone, kNone, 2),
    row<int64_t, int32_t>(kNone, kNone, 2),
    row<int32_t, int64_t>(kNone, kNone, 2),
    row<float, int64_t>(kFive, kFive, 2),
    {Type::kI4, Type::kHalf, {kSix, kFive}, 2, cast_to_int4},
};

}  // namespace

bfloat16_t nearest_bfloat16(float value) { return narrow<bfloat16_t>(value); }

Arithmetic conversion(Type to, Type from, RoundMode mode, bool is_950) {
    for (const Conversion& known : kConversions) {
        if (known.to != to || known.from != from) continue;
        const unsigned modes = strict ? known.modes[0] & known.modes[1] : known.modes[is_950];
        if (modes >> static_cast<int>(mode) & 1) return {known.function, is_950 ? known.cycles_on_950 : 1};
        constexpr const char* kNames[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"};
        fail(Fault::kInstruction, "%s to %s does not take CAST_%s%s", type_name(from), type_name(to),
             kNames[static_cast<int>(mode)], strict ? " on both chips" : "");
    }
    fail(Fault::kInstruction, "it does not take %s to %s", type_name(from), type_name(to));
}

}  // namespace simulator
