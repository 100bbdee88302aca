// The signals that share the lanes in the interlaced driver, each dense in memory.
#pragma once

#include <algorithm>
#include <cstring>

#include "../unroll.h"
#include "complex.h"
#include "stream.h"

namespace ascend_ops::fft {

// The lanes of one signal. A square of complex numbers any wider would not fit the registers.
template <class T>
constexpr int kWidth = std::min(kLanes<T>, 8);

// Complex signals may take this many instead. It divides more lengths, and leaves fewer rows of squares
// empty.
template <class T>
constexpr int kNarrowWidth = std::min(kLanes<T>, 4);

// Every access is to W consecutive elements of each signal.
template <class Value, int W>
struct Interlacing {
    using T = std::remove_const_t<Value>;
    using V = Vec<T>;
    static constexpr int L = kLanes<T>, kCount = L / W;

    Value* starts[kCount];

    SIMD_INLINE V load_reals(int64_t j) const {
        if constexpr (kCount == 1) return load(starts[0] + j);
        if constexpr (kCount == 2) return concatenate(load<T, W>(starts[0] + j), load<T, W>(starts[1] + j));
    }

    SIMD_INLINE void store_reals(int64_t j, V x) const {
        if constexpr (kCount == 1) store(starts[0] + j, x);
        if constexpr (kCount == 2) store(starts[0] + j, low_half(x)), store(starts[1] + j, high_half(x));
    }

    template <bool Reversed = false>
    SIMD_INLINE ComplexVec<T> load_bins(int64_t k) const {
        const V a = in_register(load_half<0>(k)), b = in_register(load_half<1>(k));
        if constexpr (Reversed && kCount == 2) {
            return {shuffle<L>(a, b, [](int i) { return 2 * (i ^ (W - 1)); }),
                    shuffle<L>(a, b, [](int i) { return 2 * (i ^ (W - 1)) + 1; })};
        } else {
            const auto [re, im] = deinterleave(a, b);
            return Reversed ? ComplexVec<T>{reverse(re), reverse(im)} : ComplexVec<T>{re, im};
        }
    }

    template <bool Reversed = false>
    SIMD_INLINE void store_bins(int64_t k, ComplexVec<T> z) const {
        if constexpr (Reversed && kCount == 1) {
            store_interleaved_in_reverse(starts[0] + 2 * k, z);
        } else {
            constexpr int kFlip = Reversed ? W - 1 : 0;
            store_half<0>(k, shuffle<L>(z.re, z.im, [](int i) { return (i / 2 ^ kFlip) + i % 2 * L; }));
            store_half<1>(k, shuffle<L>(z.re, z.im, [](int i) { return ((L + i) / 2 ^ kFlip) + i % 2 * L; }));
        }
    }

    // Loads bins k, k + step and so on, one in each pair of lanes.
    SIMD_INLINE V load_spaced(int64_t k, int64_t step) const {
        T parts[L];
        UNROLLED for (int i = 0; i < L; i += 2) std::memcpy(parts + i, spaced(i, k, step), 2 * sizeof(T));
        return load(parts);
    }

    SIMD_INLINE void store_spaced(int64_t k, int64_t step, V pairs) const {
        T parts[L];
        store(parts, pairs);
        UNROLLED for (int i = 0; i < L; i += 2) std::memcpy(spaced(i, k, step), parts + i, 2 * sizeof(T));
    }

    // Prefetches `Values` values of each signal, starting at `first`.
    template <int Values>
    SIMD_INLINE void prefetch(int64_t first) const {
        UNROLLED for (Value* start : starts) Stream(start, first).fetch<Values * sizeof(T)>();
    }

private:
    // The bins from k on fill two vectors. These load and store one of them.
    template <int Half>
    SIMD_INLINE V load_half(int64_t k) const {
        if constexpr (kCount == 1) return load(starts[0] + 2 * k + Half * L);
        if constexpr (kCount == 2) return load(starts[Half] + 2 * k);
        if constexpr (kCount == 4)
            return concatenate(load<T, L / 2>(starts[2 * Half] + 2 * k),
                               load<T, L / 2>(starts[2 * Half + 1] + 2 * k));
    }

    template <int Half>
    SIMD_INLINE void store_half(int64_t k, V bins) const {
        if constexpr (kCount == 1) store(starts[0] + 2 * k + Half * L, bins);
        if constexpr (kCount == 2) store(starts[Half] + 2 * k, bins);
        if constexpr (kCount == 4)
            store(starts[2 * Half] + 2 * k, low_half(bins)),
                store(starts[2 * Half + 1] + 2 * k, high_half(bins));
    }

    SIMD_INLINE Value* spaced(int lane, int64_t k, int64_t step) const {
        return starts[lane / W] + 2 * (k + lane % W / 2 * step);
    }
};

}  // namespace ascend_ops::fft
