// Portable vectors: the compiler's vector extensions, VECTOR_BYTES wide. Arithmetic, comparisons,
// `mask ? a : b` and `v[lane]` are built in; this file adds the rest.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define SIMD_INLINE inline __attribute__((always_inline))

namespace ascend_ops {

constexpr int kVectorBytes = VECTOR_BYTES;

// The machine's own width. Wider vectors are computed in halves.
#if defined(__AVX512F__)
constexpr int kRegisterBytes = 64;
#elif defined(__AVX2__)
constexpr int kRegisterBytes = 32;
#else
constexpr int kRegisterBytes = 16;
#endif

// How many vectors a kernel can keep in registers.
#if defined(__aarch64__) || VECTOR_BYTES == 64
constexpr int kRegisters = 32;
#else
constexpr int kRegisters = 16;
#endif

#if defined(__FMA__) || defined(__aarch64__)
constexpr bool kFusedMultiplyAdd = true;
#else
constexpr bool kFusedMultiplyAdd = false;
#endif

template <class T>
constexpr int kLanes = kVectorBytes / sizeof(T);

namespace detail {
template <class T, int N>
struct VectorOf {
    typedef T type __attribute__((vector_size(N * sizeof(T))));
};
}  // namespace detail

template <class T, int N = kLanes<T>>
using Vec = typename detail::VectorOf<T, N>::type;

template <class V>
using ElementOf = std::decay_t<decltype(std::declval<V>()[0])>;

template <class V>
constexpr int kLanesOf = sizeof(V) / sizeof(ElementOf<V>);

// The result type of a comparison: signed integer lanes of all ones or all zeros.
template <class V>
using MaskOf = decltype(std::declval<V>() < std::declval<V>());

template <class V>
struct VecPair {
    V first, second;
};

template <class To, class From>
SIMD_INLINE To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

// ---- Moving lanes

namespace detail {
// Returns the named lanes of a followed by b.
template <int... Lane, class V>
SIMD_INLINE Vec<ElementOf<V>, sizeof...(Lane)> pick(V a, V b) {
#if __has_builtin(__builtin_shufflevector)
    return __builtin_shufflevector(a, b, Lane...);
#else  // before GCC 12, a shuffle cannot change the number of lanes
    constexpr int N = kLanesOf<V>;
    if constexpr (sizeof...(Lane) == N) {
        return __builtin_shuffle(a, b, MaskOf<V>{Lane...});
    } else {
        return Vec<ElementOf<V>, sizeof...(Lane)>{(Lane < N ? a : b)[Lane % N]...};
    }
#endif
}

template <class V, class Source, int... Lane>
SIMD_INLINE auto pick_lanes(V a, V b, Source source, std::integer_sequence<int, Lane...>) {
    return pick<source(Lane)...>(a, b);
}

template <class V, int... Lane>
SIMD_INLINE V broadcast(ElementOf<V> value, std::integer_sequence<int, Lane...>) {
    return V{(void(Lane), value)...};
}

template <class V, int... Lane>
constexpr V lane_numbers(std::integer_sequence<int, Lane...>) {
    return V{ElementOf<V>(Lane)...};
}
}  // namespace detail

// Returns N lanes, of which lane i is lane source(i) of a followed by b. `source` is a lambda without
// captures.
template <int N, class V, class Source>
SIMD_INLINE Vec<ElementOf<V>, N> shuffle(V a, V b, Source source) {
    return detail::pick_lanes(a, b, source, std::make_integer_sequence<int, N>());
}

template <class T, int N = kLanes<T>>
SIMD_INLINE Vec<T, N> broadcast(T value) {
    return detail::broadcast<Vec<T, N>>(value, std::make_integer_sequence<int, N>());
}

// 0, 1, 2, ...
template <class T, int N = kLanes<T>>
SIMD_INLINE Vec<T, N> lane_numbers() {
    return detail::lane_numbers<Vec<T, N>>(std::make_integer_sequence<int, N>());
}

template <class V>
SIMD_INLINE auto low_half(V v) {
    return bit_cast<VecPair<Vec<ElementOf<V>, kLanesOf<V> / 2>>>(v).first;
}

template <class V>
SIMD_INLINE auto high_half(V v) {
    return bit_cast<VecPair<Vec<ElementOf<V>, kLanesOf<V> / 2>>>(v).second;
}

template <class V>
SIMD_INLINE auto concatenate(V low, V high) {
    return shuffle<2 * kLanesOf<V>>(low, high, [](int i) { return i; });
}

template <class V>
SIMD_INLINE V reverse(V v) {
    return shuffle<kLanesOf<V>>(v, v, [](int i) { return kLanesOf<V> - 1 - i; });
}

// Returns the last lane of `below`, then all but the last of v.
template <class V>
SIMD_INLINE V shift_up(V below, V v) {
    // The lanes are shuffled as integers, for which x86 has an instruction.
    return V(shuffle<kLanesOf<V>>(MaskOf<V>(below), MaskOf<V>(v), [](int i) { return kLanesOf<V> - 1 + i; }));
}

// Returns all but the first Lanes of v, then as many of `above`.
template <int Lanes = 1, class V>
SIMD_INLINE V shift_down(V v, V above) {
    return V(shuffle<kLanesOf<V>>(MaskOf<V>(v), MaskOf<V>(above), [](int i) { return i + Lanes; }));
}

// a0 b0 a1 b1 ..., over two vectors.
template <class V>
SIMD_INLINE VecPair<V> interleave(V a, V b) {
    constexpr int N = kLanesOf<V>;
    return {shuffle<N>(a, b, [](int i) { return i / 2 + i % 2 * N; }),
            shuffle<N>(a, b, [](int i) { return N / 2 + i / 2 + i % 2 * N; })};
}

// The inverse of interleave: the even lanes and the odd lanes.
template <class V>
SIMD_INLINE VecPair<V> deinterleave(V a, V b) {
    constexpr int N = kLanesOf<V>;
    if constexpr (sizeof(V) == 32 && sizeof(ElementOf<V>) == 4) {
        // AVX2 has no shuffle of two whole vectors: pick inside the 16-byte blocks, then order 8-byte pieces.
        using Pieces = Vec<double, 4>;
        const Pieces even = Pieces(detail::pick<0, 2, 8, 10, 4, 6, 12, 14>(a, b));
        const Pieces odd = Pieces(detail::pick<1, 3, 9, 11, 5, 7, 13, 15>(a, b));
        return {V(detail::pick<0, 2, 1, 3>(even, even)), V(detail::pick<0, 2, 1, 3>(odd, odd))};
    } else {
        return {shuffle<N>(a, b, [](int i) { return 2 * i; }),
                shuffle<N>(a, b, [](int i) { return 2 * i + 1; })};
    }
}

// ---- Memory. No alignment is needed.

template <class T, int N = kLanes<T>>
SIMD_INLINE Vec<T, N> load(const T* from) {
    Vec<T, N> v;
    std::memcpy(&v, from, sizeof v);
    return v;
}

template <class V>
SIMD_INLINE void store(ElementOf<V>* to, V v) {
    std::memcpy(to, &v, sizeof v);
}

// Loads each half of a vector from its own address.
template <class T>
SIMD_INLINE Vec<T> load_halves(const T* low, const T* high) {
    constexpr int N = kLanes<T> / 2;
#if defined(__AVX512F__)
    // Inserts straight from memory, which GCC does not find by itself.
    return Vec<T>(
        _mm512_insertf32x8(_mm512_castps256_ps512(__m256(load<T, N>(low))), __m256(load<T, N>(high)), 1));
#else
    return concatenate(load<T, N>(low), load<T, N>(high));
#endif
}

// Loads the first `count` lanes (0 to N), the others zero. Touches nothing past them.
template <class T, int N = kLanes<T>>
SIMD_INLINE Vec<T, N> load_partial(const T* from, int64_t count) {
    if constexpr (N == 2) {
        return Vec<T, 2>{count > 0 ? from[0] : T(0), count > 1 ? from[1] : T(0)};
    } else {
        const int skip = count > N / 2 ? N / 2 : 0;
        const auto rest = load_partial<T, N / 2>(from + skip, count - skip);
        return skip ? concatenate(load<T, N / 2>(from), rest) : concatenate(rest, Vec<T, N / 2>{});
    }
}

template <class V>
SIMD_INLINE void store_partial(ElementOf<V>* to, V v, int64_t count) {
    constexpr int N = kLanesOf<V>;
    if constexpr (N == 2) {
        if (count > 0) to[0] = v[0];
        if (count > 1) to[1] = v[1];
    } else {
        auto rest = low_half(v);
        if (count > N / 2) {
            store(to, rest);
            rest = high_half(v);
            to += N / 2;
            count -= N / 2;
        }
        store_partial(to, rest, count);
    }
}

// Prefetches the cache line `bytes` past `base`, which need not exist.
SIMD_INLINE void prefetch(const void* base, int64_t bytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(base) + bytes));
}

// Keeps a loaded vector that is used twice in a register. GCC would otherwise load it for each use.
template <class V>
SIMD_INLINE V in_register(V v) {
#if defined(__x86_64__)
    if constexpr (sizeof(V) <= kRegisterBytes) __asm__("" : "+v"(v));
#endif
    return v;
}

// Hides an address or an offset. GCC would otherwise work out all that follow from it ahead of a loop, and
// spill them.
template <class T>
SIMD_INLINE T opaque(T value) {
    __asm__("" : "+r"(value));
    return value;
}

// ---- Arithmetic

// a * b + c, for vectors and scalars alike. Rounded once exactly when kFusedMultiplyAdd.
// A negated argument costs nothing: it becomes part of the instruction.
template <class V>
SIMD_INLINE V multiply_add(V a, V b, V c) {
    if constexpr (!kFusedMultiplyAdd) {
        return a * b + c;
    } else if constexpr (std::is_floating_point_v<V>) {
        return std::fma(a, b, c);
    } else if constexpr (sizeof(V) > kRegisterBytes) {
        return concatenate(multiply_add(low_half(a), low_half(b), low_half(c)),
                           multiply_add(high_half(a), high_half(b), high_half(c)));
    } else {
        [[maybe_unused]] constexpr bool single = std::is_same_v<ElementOf<V>, float>;
#if defined(__x86_64__)
        if constexpr (sizeof(V) == 64 && single) return _mm512_fmadd_ps(a, b, c);
        if constexpr (sizeof(V) == 64 && !single) return _mm512_fmadd_pd(a, b, c);
        if constexpr (sizeof(V) == 32 && single) return _mm256_fmadd_ps(a, b, c);
        if constexpr (sizeof(V) == 32 && !single) return _mm256_fmadd_pd(a, b, c);
        if constexpr (sizeof(V) == 16 && single) return _mm_fmadd_ps(a, b, c);
        if constexpr (sizeof(V) == 16 && !single) return _mm_fmadd_pd(a, b, c);
#elif defined(__aarch64__)
        if constexpr (sizeof(V) == 16 && single) return vfmaq_f32(c, a, b);
        if constexpr (sizeof(V) == 16 && !single) return vfmaq_f64(c, a, b);
#endif
        for (int i = 0; i < kLanesOf<V>; ++i) c[i] = std::fma(a[i], b[i], c[i]);
        return c;
    }
}

template <class V, class = ElementOf<V>>
SIMD_INLINE V sqrt(V v) {
    V root;
    for (int i = 0; i < kLanesOf<V>; ++i) root[i] = std::sqrt(v[i]);
    return root;
}

template <class V, class = ElementOf<V>>
SIMD_INLINE V copysign(V magnitude, V sign) {
    using Bits = MaskOf<V>;
    const Bits sign_bit = Bits(-V{});
    return V((Bits(magnitude) & ~sign_bit) | (Bits(sign) & sign_bit));
}

template <class V, class = ElementOf<V>>
SIMD_INLINE V abs(V v) {
    if constexpr (std::is_integral_v<ElementOf<V>>) {
        return v < 0 ? -v : v;
    } else {
        return V(MaskOf<V>(v) & ~MaskOf<V>(-V{}));
    }
}

// a > b ? a : b, so b if either is NaN. With AVX-512, GCC would compare and blend.
template <class V>
SIMD_INLINE V larger(V a, V b) {
#if defined(__AVX512F__)
    if constexpr (std::is_same_v<V, Vec<float, 16>>) return _mm512_maskz_max_ps(0xffff, a, b);
    if constexpr (std::is_same_v<V, Vec<double, 8>>) return _mm512_maskz_max_pd(0xff, a, b);
#endif
    return a > b ? a : b;
}

// ---- Across lanes

template <class Mask>
SIMD_INLINE bool any(Mask mask) {
#if defined(__AVX512F__)
    if constexpr (sizeof mask == 64) return _mm512_test_epi8_mask(__m512i(mask), __m512i(mask)) != 0;
#endif
#if defined(__x86_64__)
    if constexpr (sizeof mask == 32 && kRegisterBytes >= 32) return _mm256_movemask_epi8(__m256i(mask)) != 0;
    if constexpr (sizeof mask == 16) return _mm_movemask_epi8(__m128i(mask)) != 0;
#endif
    if constexpr (sizeof mask > 16) {
        return any(low_half(mask) | high_half(mask));
    } else {
        uint64_t words[2] = {};
        std::memcpy(words, &mask, sizeof mask);
        return (words[0] | words[1]) != 0;
    }
}

namespace detail {
// Adds halves until N lanes are left.
template <int N, class V>
SIMD_INLINE Vec<ElementOf<V>, N> fold(V v) {
    if constexpr (kLanesOf<V> == N) {
        return v;
    } else {
        return fold<N>(low_half(v) + high_half(v));
    }
}
}  // namespace detail

// Sums the lanes pairwise, in a fixed order.
template <class V>
SIMD_INLINE ElementOf<V> horizontal_sum(V v) {
    const auto pair = detail::fold<2>(v);
    return pair[0] + pair[1];
}

// Lane i is the sum of the lanes of vectors[i], for 2 or 4 vectors of at least as many lanes.
template <int Count, class V>
SIMD_INLINE Vec<ElementOf<V>, Count> horizontal_sums(const V* vectors) {
    constexpr int N = kLanesOf<V>;
    // Within each run of Count lanes: the sums of neighbours in a, then those in b.
    const auto add_neighbours = [](V a, V b) {
        return shuffle<N>(a, b, [](int i) { return (i & -Count) + 2 * i % Count + 2 * i / Count % 2 * N; }) +
               shuffle<N>(a, b,
                          [](int i) { return (i & -Count) + 2 * i % Count + 2 * i / Count % 2 * N + 1; });
    };
    V runs = add_neighbours(vectors[0], vectors[1]);
    if constexpr (Count == 4) runs = add_neighbours(runs, add_neighbours(vectors[2], vectors[3]));
    return detail::fold<Count>(runs);
}

}  // namespace ascend_ops
