// Memory is read and written a block at a time, in bursts that would leave the arithmetic units idle.
// So the kernels fetch a little of the next block's memory in every iteration.
#pragma once

#include <cstdint>

#include "simd.h"

namespace ascend_ops::tsqr {

// Walks two ranges of memory at one pace. The addresses are only hints, and need not be valid.
struct Prefetcher {
    uintptr_t address;
    uintptr_t gap;  // from the first range to the second
    int64_t pace;   // bytes an iteration

    SIMD_INLINE void step() {
        constexpr int kIntoL2 = 2;
        __builtin_prefetch(reinterpret_cast<const void*>(address), 0, kIntoL2);
        __builtin_prefetch(reinterpret_cast<const void*>(address + gap), 0, kIntoL2);
        address += pace;
    }

    Prefetcher after(int64_t iterations) const { return {address + iterations * pace, gap, pace}; }
};

}  // namespace ascend_ops::tsqr
