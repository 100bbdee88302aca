// The 16-bit float types, and loads and stores that convert. Narrowing rounds to nearest even.
#pragma once

#include <cstdint>
#include <type_traits>

#include "simd.h"

namespace ascend_ops {

namespace detail {
template <class V>
SIMD_INLINE Vec<uint32_t, kLanesOf<V>> zero_extend(V bits) {
    constexpr int N = kLanesOf<V>;
    return Vec<uint32_t, N>(shuffle<2 * N>(bits, V{}, [](int i) { return i / 2 + i % 2 * N; }));
}
}  // namespace detail

struct Float16 {
    uint16_t bits;

    template <class V, int N = kLanesOf<V>>
    static SIMD_INLINE Vec<float, N> widen(V bits) {
#if defined(__F16C__) || defined(__aarch64__)
        if constexpr (N * sizeof(float) > kRegisterBytes) {
            return concatenate(widen(low_half(bits)), widen(high_half(bits)));
        }
#endif
#if defined(__F16C__)
        if constexpr (N == 16 && kRegisterBytes == 64) return _mm512_maskz_cvtph_ps(0xffff, __m256i(bits));
        if constexpr (N == 8) return _mm256_cvtph_ps(__m128i(bits));
        if constexpr (N == 4) return _mm_cvtph_ps(__m128i(concatenate(bits, V{})));
#elif defined(__aarch64__)
        if constexpr (N == 4) return vcvt_f32_f16(vreinterpret_f16_u16(bits));
#endif
        using Floats = Vec<float, N>;
        using Words = Vec<int32_t, N>;
        const auto wide = detail::zero_extend(bits);
        const Words magnitude = Words(wide & 0x7fff);
        const Words normal = (magnitude << 13) + (112 << 23) + ((magnitude >= 0x7c00) & (112 << 23));
        const Words subnormal = Words(__builtin_convertvector(magnitude, Floats) * 0x1p-24f);
        return Floats((magnitude < 0x400 ? subnormal : normal) | Words((wide & 0x8000) << 16));
    }

    template <class V, int N = kLanesOf<V>>
    static SIMD_INLINE Vec<uint16_t, N> narrow(V values) {
        using Bits = Vec<uint16_t, N>;
#if defined(__F16C__) || defined(__aarch64__)
        if constexpr (sizeof(V) > kRegisterBytes) {
            return concatenate(narrow(low_half(values)), narrow(high_half(values)));
        }
#endif
#if defined(__F16C__)
        constexpr int nearest = _MM_FROUND_TO_NEAREST_INT;
        if constexpr (N == 16 && kRegisterBytes == 64)
            return Bits(_mm512_maskz_cvtps_ph(0xffff, values, nearest));
        if constexpr (N == 8) return Bits(_mm256_cvtps_ph(values, nearest));
        if constexpr (N == 4) return low_half(Vec<uint16_t, 8>(_mm_cvtps_ph(values, nearest)));
#elif defined(__aarch64__)
        if constexpr (N == 4) return vreinterpret_u16_f16(vcvt_f16_f32(values));
#endif
        using Words = Vec<int32_t, N>;
        const Words magnitude = Words(abs(values));
        const Words normal = (magnitude - (112 << 23) + 0xfff + ((magnitude >> 13) & 1)) >> 13;
        // The last place of 0.5 is that of a subnormal float16, so the addition does the rounding.
        const Words subnormal = Words(abs(values) + 0.5f) - (126 << 23);
        const Words not_finite = 0x7c00 | ((magnitude > 0x7f800000) & 0x200);
        const Words rounded = magnitude >= (143 << 23)  ? not_finite
                              : magnitude < (113 << 23) ? subnormal
                                                        : normal;
        return __builtin_convertvector(rounded | ((Words(values) >> 16) & 0x8000), Bits);
    }
};

struct BFloat16 {
    uint16_t bits;

    template <class V, int N = kLanesOf<V>>
    static SIMD_INLINE Vec<float, N> widen(V bits) {
        return Vec<float, N>(detail::zero_extend(bits) << 16);
    }

    template <class V, int N = kLanesOf<V>>
    static SIMD_INLINE Vec<uint16_t, N> narrow(V values) {
        using Words = Vec<uint32_t, N>;
        const Words bits = Words(values);
        const Words rounded = values == values ? bits + 0x7fff + ((bits >> 16) & 1) : bits | 0x400000;
        return __builtin_convertvector(rounded >> 16, Vec<uint16_t, N>);
    }
};

template <class T>
constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

// The type in which arithmetic on a stored T is done.
template <class T>
using Computed = std::conditional_t<kIsHalf<T>, float, T>;

// static_cast, extended to the half types by way of float.
template <class To, class From>
SIMD_INLINE To convert(From value) {
    if constexpr (std::is_same_v<To, From>) {
        return value;
    } else if constexpr (kIsHalf<From>) {
        return convert<To>(From::widen(Vec<uint16_t, 4>{value.bits})[0]);
    } else if constexpr (kIsHalf<To>) {
        return To{To::narrow(Vec<float, 4>{static_cast<float>(value)})[0]};
    } else {
        return static_cast<To>(value);
    }
}

// Loads n values of any stored type, as T.
template <class T, int N = kLanes<T>, class Stored>
SIMD_INLINE Vec<T, N> load_as(const Stored* from) {
    if constexpr (!kIsHalf<Stored>) {
        return __builtin_convertvector(load<Stored, N>(from), Vec<T, N>);
    } else if constexpr (N == 2) {
        return Vec<T, 2>{convert<T>(from[0]), convert<T>(from[1])};
    } else {
        return __builtin_convertvector(Stored::widen(load<uint16_t, N>(&from->bits)), Vec<T, N>);
    }
}

template <class Stored, class V>
SIMD_INLINE void store_as(Stored* to, V v) {
    constexpr int N = kLanesOf<V>;
    if constexpr (!kIsHalf<Stored>) {
        store(to, __builtin_convertvector(v, Vec<Stored, N>));
    } else if constexpr (N == 2) {
        to[0] = convert<Stored>(v[0]);
        to[1] = convert<Stored>(v[1]);
    } else {
        store(&to->bits, Stored::narrow(__builtin_convertvector(v, Vec<float, N>)));
    }
}

// to[i] = from[i * stride] for i < count, converted.
template <class To, class From>
inline void convert_run(const From* from, int64_t stride, int64_t count, To* __restrict to) {
    int64_t i = 0;
    if constexpr (kIsHalf<To> != kIsHalf<From>) {
        constexpr int N = kLanes<float>;
        if (stride == 1) {
            for (; i + N <= count; i += N) store_as(to + i, load_as<float>(from + i));
        }
    }
    for (; i < count; ++i) to[i] = convert<To>(from[i * stride]);
}

}  // namespace ascend_ops
