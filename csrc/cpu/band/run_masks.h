// Products in only those lanes of a vector that overlap a run of elements, such as a column of a band.
#pragma once

#include <algorithm>

#include "band/band.h"
#include "buffer.h"

namespace ascend_ops {

// AVX-512 takes a bit for each lane, and masking costs nothing. Elsewhere a lane is all ones or all zeros.
template <class T>
class RunMasks {
    static constexpr int N = kLanes<T>, kMargin = 2 * N;
    static constexpr bool kBits = kRegisterBytes == 64;
    using Entry = std::conditional_t<kBits, uint16_t, ElementOf<MaskOf<Vec<T>>>>;

public:
    using Mask = std::conditional_t<kBits, uint16_t, MaskOf<Vec<T>>>;

    // A pointer, which a kernel can keep in a register.
    struct Lookup {
        const Entry* entries;

        // Returns the mask of the vector that starts `offset` past the start of the run, and at most 2 N
        // outside it.
        SIMD_INLINE Mask operator[](int64_t offset) const {
            if constexpr (kBits) {
                return entries[offset];
            } else {
                return in_register(load(entries + offset));
            }
        }
    };

    explicit RunMasks(int64_t length) : entries_(length + 2 * kMargin) {
        for (int64_t i = -kMargin; i < length + kMargin; ++i) {
            if constexpr (kBits) {
                entries_[kMargin + i] = first_lanes(length - i) & ~first_lanes(-i);
            } else {
                entries_[kMargin + i] = i >= 0 && i < length ? -1 : 0;
            }
        }
    }

    Lookup table() const { return {entries_.data() + kMargin}; }

    static SIMD_INLINE Mask first_lanes(int64_t count) {
        const int32_t lanes = std::clamp<int64_t>(count, 0, N);
        if constexpr (kBits) {
            return (1 << lanes) - 1;
        } else {
            return Mask(lane_indices<T>() < lanes);
        }
    }

    // Returns a * b + c in the mask's lanes, and c in the others.
    static SIMD_INLINE Vec<T> multiply_add_in(Mask mask, Vec<T> a, Vec<T> b, Vec<T> c) {
#if defined(__AVX512F__)
        if constexpr (std::is_same_v<T, float>) {
            return _mm512_mask3_fmadd_ps(a, b, c, mask);
        } else {
            return _mm512_mask3_fmadd_pd(a, b, c, mask);
        }
#else
        return multiply_add(masked(a, mask), masked(b, mask), c);
#endif
    }

private:
    Buffer<Entry> entries_;
};

}  // namespace ascend_ops
