// The subset of AscendC's basic API that the kernels use, for the host. Each call describes its instruction
// to the runtime (api/runtime.h), which checks it, executes it and charges it to the timeline.
#pragma once

#define __aicore__
#define __global__
#define __gm__
#define __ubuf__
// A kernel's core type must reach its launcher, so it rides on the return type: void or const void.
#define __vector__
#define __cube__ const
#pragma GCC diagnostic ignored "-Wignored-qualifiers"

#define GM_ADDR __gm__ uint8_t*

#include "api/copy.h"
#include "api/cube.h"
#include "api/pipe.h"
#include "api/tensor.h"
#include "api/vector.h"

namespace simulator {

// The 950's vector calls then leave out the barrier between their repeats.
#ifdef NO_OVERLAP_IN_MULTI_REPEAT
constexpr bool kUnorderedRepeats = ASCEND_ARCH == 3510;
#else
constexpr bool kUnorderedRepeats = false;
#endif

template <typename Function, typename... Arguments>
void launch_on(const Kernel& kernel, void* stream, Function function, const Arguments&... arguments) {
    static_assert(((std::is_trivial_v<Arguments> && std::is_standard_layout_v<Arguments>) && ...),
                  "kernel arguments must be plain old data");
    submit(kernel, stream, [=] { function(arguments...); });
}

// Runs `kernel` once for each core. Its parameters have exactly the arguments' types.
template <typename... Arguments>
void launch(const char* name, __vector__ void (*kernel)(std::decay_t<Arguments>...), uint32_t cores,
            uint32_t simt_ub_bytes, void* stream, const Arguments&... arguments) {
    launch_on({name, ASCEND_ARCH, Unit::kVector, cores, simt_ub_bytes, kUnorderedRepeats}, stream, kernel,
              arguments...);
}

template <typename... Arguments>
void launch(const char* name, __cube__ void (*kernel)(std::decay_t<Arguments>...), uint32_t cores,
            uint32_t simt_ub_bytes, void* stream, const Arguments&... arguments) {
    launch_on({name, ASCEND_ARCH, Unit::kCube, cores, simt_ub_bytes, kUnorderedRepeats}, stream, kernel,
              arguments...);
}

}  // namespace simulator
