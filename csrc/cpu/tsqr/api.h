// Batched thin QR.
#pragma once

#include <cstdint>

#include "abi.h"

namespace ascend_ops {

// Followed in memory by the input's `dims` sizes, none of them 0, and then its `dims` strides in elements.
struct TsqrCall {
    const void* a;
    void* q;            // contiguous; null to skip Q
    void* r;            // contiguous
    int64_t leaf_rows;  // a hint; 0 leaves the choice open
    int64_t dims;
    Dtype dtype;  // of all three
    int32_t threads;
};

CPU_EXPORT Status cpu_tsqr(const TsqrCall* call);

}  // namespace ascend_ops
