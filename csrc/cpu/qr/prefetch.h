// Memory is read and written a block at a time, in bursts that would leave the arithmetic units idle.
// So the kernels fetch a little of the next block's memory in every iteration.
#pragma once

#include <cstdint>

#include "buffer.h"
#include "simd.h"

namespace ascend_ops::tsqr {

// The address is only a hint, and need not be valid.
SIMD_INLINE void prefetch_into_l2(uintptr_t address) {
    __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
}

// Walks two ranges of memory at one pace.
struct Prefetcher {
    uintptr_t address;
    uintptr_t gap;  // from the first range to the second
    int64_t pace;   // bytes per iteration

    SIMD_INLINE void step() {
        prefetch_into_l2(address);
        prefetch_into_l2(address + gap);
        address += pace;
    }

    Prefetcher after(int64_t iterations) const { return {address + iterations * pace, gap, pace}; }
};

// Walks one range in steps of several cache lines.
struct BurstPrefetcher {
    uintptr_t address;
    int64_t pace;  // bytes per step

    SIMD_INLINE void step() {
        for (int64_t offset = 0; offset < pace; offset += kCacheLineBytes) prefetch_into_l2(address + offset);
        address += pace;
    }
};

}  // namespace ascend_ops::tsqr
