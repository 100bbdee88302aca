// Prefetching, spread over a loop that is busy with something else. A burst would fill the queue of misses
// and stall the core.
#pragma once

#include <cstdint>

#include "../buffer.h"
#include "../simd.h"

namespace ascend_ops::fft {

// Consecutive memory that will be needed soon. It is only a guess, so it may run past any allocation.
class Stream {
public:
    template <class T>
    explicit Stream(const T* base, int64_t offset = 0) : address_(uintptr_t(base) + offset * sizeof(T)) {}

    SIMD_INLINE Stream after(int64_t bytes) const {
        return Stream(reinterpret_cast<const char*>(address_), bytes);
    }

    // Prefetches some bytes, and moves on by `distance` bytes.
    template <int Bytes>
    SIMD_INLINE void fetch(int64_t distance = Bytes) {
        for (int i = 0; i < Bytes; i += kCacheLineBytes) {
            __builtin_prefetch(reinterpret_cast<const void*>(address_ + i), 0, 3);
        }
        address_ += distance;
    }

private:
    uintptr_t address_;
};

}  // namespace ascend_ops::fft
