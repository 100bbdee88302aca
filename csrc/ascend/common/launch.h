// How a launcher starts its kernel: the one place where the builds for the chip and the simulator differ.
#pragma once

#include "kernel_operator.h"

#define ASCEND_EXPORT extern "C" __attribute__((visibility("default")))

// Expressions whose value is the launcher's status. The chip reports its faults later, through the stream.
// A kernel with SIMT threads names the UB that its buffers take, because the rest becomes their data cache.
#ifdef ASCEND_SIMULATOR
#define ASCEND_LAUNCH_SIMT(kernel, cores, ub_bytes, stream, ...) \
    (static_cast<void>(stream), ::simulator::launch(#kernel, kernel, cores, ub_bytes, __VA_ARGS__))
#else
#define ASCEND_LAUNCH_SIMT(kernel, cores, ub_bytes, stream, ...) \
    ({                                                           \
        kernel<<<cores, ub_bytes, stream>>>(__VA_ARGS__);        \
        0;                                                       \
    })
#endif

#define ASCEND_LAUNCH(kernel, cores, stream, ...) ASCEND_LAUNCH_SIMT(kernel, cores, 0, stream, __VA_ARGS__)
