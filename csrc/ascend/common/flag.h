// Flags: integers in device memory by which a launch tells later ones what to do, so that the host never
// waits.
//
// A vector core writes a flag by an ordinary copy. No launch may read a flag that one of its other cores
// writes.
#pragma once

#include "kernel_operator.h"

namespace ascend_ops {

// Works on both kinds of core. It avoids the scalar unit's cache, which copies do not update, and so takes as
// long as a copy's latency.
__aicore__ inline int32_t ReadFlag(GM_ADDR flags, int64_t index) {
    return AscendC::ReadGmByPassDCache(reinterpret_cast<__gm__ int32_t*>(flags) + index);
}

}  // namespace ascend_ops
