// Vectors of complex numbers whose lanes lie in memory in a few dense pieces, in PyTorch's layout.
#pragma once

#include <type_traits>

#include "complex.h"

namespace ascend_ops::fft {

// The parts are separated inside 16-byte blocks, where shuffles are cheap. That leaves the numbers out of
// order: this returns the position in the pieces of the number in a lane.
template <class T>
constexpr int position_in_pieces(int lane) {
    constexpr int kBlock = 16 / sizeof(T), kHalf = kBlock / 2;
    return lane % kBlock / kHalf * (kLanes<T> / 2) + lane / kBlock * kHalf + lane % kHalf;
}

// Two pieces are a vector of values each, and four are half a vector each.
template <class Value, int Count>
struct Pieces {
    using T = std::remove_const_t<Value>;
    static constexpr int L = kLanes<T>, B = 16 / sizeof(T);

    Value* starts[Count];

    SIMD_INLINE ComplexVec<T> load(int64_t offset) const {
        const Vec<T> a = in_register(load_half(0, offset)), b = in_register(load_half(1, offset));
        return {shuffle<L>(a, b, [](int i) { return i / B * B + 2 * i % B + 2 * i / B % 2 * L; }),
                shuffle<L>(a, b, [](int i) { return i / B * B + 2 * i % B + 2 * i / B % 2 * L + 1; })};
    }

    SIMD_INLINE void store(int64_t offset, ComplexVec<T> z) const {
        store_half(0, offset,
                   shuffle<L>(z.re, z.im, [](int i) { return i / B * B + i % B / 2 + i % 2 * L; }));
        store_half(1, offset,
                   shuffle<L>(z.re, z.im, [](int i) { return i / B * B + (B + i % B) / 2 + i % 2 * L; }));
    }

private:
    SIMD_INLINE Vec<T> load_half(int half, int64_t offset) const {
        if constexpr (Count == 2) return ascend_ops::load(starts[half] + offset);
        if constexpr (Count == 4)
            return load_halves(starts[2 * half] + offset, starts[2 * half + 1] + offset);
    }

    SIMD_INLINE void store_half(int half, int64_t offset, Vec<T> values) const {
        if constexpr (Count == 2) ascend_ops::store(starts[half] + offset, values);
        if constexpr (Count == 4) {
            ascend_ops::store(starts[2 * half] + offset, low_half(values));
            ascend_ops::store(starts[2 * half + 1] + offset, high_half(values));
        }
    }
};

}  // namespace ascend_ops::fft
