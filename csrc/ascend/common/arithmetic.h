// Index arithmetic for device code, which has no standard library.
#pragma once

#include "kernel_operator.h"

namespace ascend_ops {

constexpr uint32_t kBlockBytes = 32;
constexpr uint32_t kRepeatBytes = 256;

template <typename T>
__aicore__ inline T Smaller(T a, T b) {
    return a < b ? a : b;
}

template <typename T>
__aicore__ inline T Larger(T a, T b) {
    return a < b ? b : a;
}

template <typename T>
__aicore__ inline T DivideUp(T count, T unit) {
    return (count + unit - 1) / unit;
}

template <typename T>
__aicore__ inline T RoundUp(T count, T unit) {
    return DivideUp(count, unit) * unit;
}

struct Range {
    int64_t begin;
    int64_t end;
};

// This core's part of `count` work items; the parts differ by at most one item.
__aicore__ inline Range ShareOfCore(int64_t count) {
    const int64_t core = AscendC::GetBlockIdx();
    const int64_t cores = AscendC::GetBlockNum();
    const int64_t each = count / cores;
    const int64_t extra = count % cores;
    const int64_t begin = core * each + Smaller(core, extra);
    return {begin, begin + each + (core < extra ? 1 : 0)};
}

}  // namespace ascend_ops
