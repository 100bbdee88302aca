// How a launcher starts its kernel: the one place where the builds for the chip and the simulator differ.
#pragma once

#include "acl/acl.h"
#include "kernel_operator.h"

#define ASCEND_EXPORT extern "C" __attribute__((visibility("default")))

// Expressions whose value is the launcher's status. A launch on a stream gives 0: if it is refused, the
// runtime keeps the error, and csrc/calls asks for it once a call. A kernel with SIMT threads names the UB
// that its buffers take, because the rest becomes their data cache.
#ifdef ASCEND_SIMULATOR
// With no stream the simulator runs the kernel at once, and a fault is the status.
#define ASCEND_LAUNCH_SIMT(kernel, cores, ub_bytes, stream, ...)                    \
    ({                                                                              \
        ::simulator::launch(#kernel, kernel, cores, ub_bytes, stream, __VA_ARGS__); \
        const int launch_status = ::simulator::take_launch_status();                \
        stream ? 0 : launch_status;                                                 \
    })
#else
#define ASCEND_LAUNCH_SIMT(kernel, cores, ub_bytes, stream, ...) \
    ({                                                           \
        kernel<<<cores, ub_bytes, stream>>>(__VA_ARGS__);        \
        0;                                                       \
    })
#endif

#define ASCEND_LAUNCH(kernel, cores, stream, ...) ASCEND_LAUNCH_SIMT(kernel, cores, 0, stream, __VA_ARGS__)
