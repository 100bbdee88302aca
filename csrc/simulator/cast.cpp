// Conversions between element types, in each rounding mode. Integers saturate, and NaN becomes 0.
#include <cmath>
#include <limits>

#include "lanes.h"
#include "local_memory.h"

namespace simulator {
namespace {

using AscendC::RoundMode;

// The magnitude of a value with the given sign, divided by 2^shift and rounded.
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
        default:
            return kept + (2 * lost + (kept & 1) > unit);
    }
}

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
    if constexpr (std::is_same_v<From, bfloat16_t>) {
        return from_bits<float>(uint32_t{value.bits} << 16);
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

struct Conversion {
    Type to, from;
    unsigned modes;
    LaneFunction function;
};

template <typename To, typename From>
constexpr Conversion conversion(unsigned modes) {
    return {type_of<To>(), type_of<From>(), modes, cast<To, From>};
}

// Sets of RoundMode. The table holds what the kernels use, in the modes that both chips allow.
constexpr unsigned kNone = 1, kFive = 0b111110;

constexpr Conversion kConversions[] = {
    conversion<float, float>(kFive),      conversion<int32_t, float>(kFive),
    conversion<float, int32_t>(kFive),    conversion<float, half>(kNone),
    conversion<half, float>(kFive),       conversion<float, bfloat16_t>(kNone),
    conversion<bfloat16_t, float>(kFive), conversion<half, int8_t>(kNone),
    conversion<half, uint8_t>(kNone),     conversion<int8_t, half>(kFive),
    conversion<uint8_t, half>(kFive),     conversion<float, int16_t>(kNone),
    conversion<int16_t, float>(kFive),
};

}  // namespace

bfloat16_t nearest_bfloat16(float value) { return {to_bfloat16(value, RoundMode::CAST_RINT)}; }

LaneFunction cast_function(Type to, Type from, RoundMode mode) {
    for (const Conversion& known : kConversions) {
        if (known.to != to || known.from != from) continue;
        if (known.modes >> static_cast<int>(mode) & 1) return known.function;
        constexpr const char* kNames[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC"};
        fail("%s to %s does not take CAST_%s on both chips", type_name(from), type_name(to),
             kNames[static_cast<int>(mode)]);
    }
    fail("it does not take %s to %s", type_name(from), type_name(to));
}

}  // namespace simulator

half::half(float value) : bits(simulator::to_half(value, AscendC::RoundMode::CAST_RINT)) {}

half::operator float() const {
    const uint32_t exponent = bits >> 10 & 31, mantissa = bits & 0x3ff;
    const float magnitude =
        exponent == 0
            ? static_cast<float>(mantissa) * 0x1p-24f
            : simulator::from_bits<float>((exponent == 31 ? 255 : exponent + 112) << 23 | mantissa << 13);
    return bits >> 15 ? -magnitude : magnitude;
}
