// How a launcher starts its kernel: the one place where the builds for the chip and the simulator differ.
#pragma once

#include "acl/acl.h"
#include "kernel_operator.h"

#define ASCEND_EXPORT extern "C" __attribute__((visibility("default")))

#ifdef ASCEND_SIMULATOR
#define ASCEND_START(kernel, cores, ub_bytes, stream, ...) \
    ::simulator::launch(#kernel, kernel, cores, ub_bytes, stream, __VA_ARGS__)
#else
#define ASCEND_START(kernel, cores, ub_bytes, stream, ...) kernel<<<cores, ub_bytes, stream>>>(__VA_ARGS__)
#endif

// Expressions whose value is the launcher's status. A refused launch only leaves an error with its thread,
// and asking for that clears it: hence once before, for what some other call left. A kernel with SIMT threads
// names the UB that its buffers take, because the rest becomes their data cache.
#define ASCEND_LAUNCH_SIMT(kernel, cores, ub_bytes, stream, ...)    \
    ({                                                              \
        aclrtGetLastError(ACL_RT_THREAD_LEVEL);                     \
        ASCEND_START(kernel, cores, ub_bytes, stream, __VA_ARGS__); \
        aclrtGetLastError(ACL_RT_THREAD_LEVEL);                     \
    })

#define ASCEND_LAUNCH(kernel, cores, stream, ...) ASCEND_LAUNCH_SIMT(kernel, cores, 0, stream, __VA_ARGS__)
