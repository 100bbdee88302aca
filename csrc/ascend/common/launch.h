// How a launcher starts its kernel: the one place where the builds for the chip and the simulator differ.
#pragma once

#include "kernel_operator.h"

#define ASCEND_EXPORT extern "C" __attribute__((visibility("default")))

// An expression whose value is the launcher's status. The chip reports its faults later, through the stream.
#ifdef ASCEND_SIMULATOR
#define ASCEND_LAUNCH(kernel, cores, stream, ...) \
    (static_cast<void>(stream), ::simulator::launch(#kernel, kernel, cores, __VA_ARGS__))
#else
#define ASCEND_LAUNCH(kernel, cores, stream, ...)        \
    [&] {                                                \
        kernel<<<cores, nullptr, stream>>>(__VA_ARGS__); \
        return 0;                                        \
    }()
#endif
