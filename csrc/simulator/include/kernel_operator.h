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

template <typename Function, typename... Arguments>
int launch_on(const Kernel& kernel, Function function, const Arguments&... arguments) {
    static_assert(((std::is_trivial_v<Arguments> && std::is_standard_layout_v<Arguments>) && ...),
                  "kernel arguments must be plain old data");
    auto body = [&] { function(arguments...); };
    return run_kernel(kernel, Callback::to(body));
}

// Runs `kernel` once for each core, and returns a status. Its parameters have exactly the arguments' types.
template <typename... Arguments>
int launch(const char* name, __vector__ void (*kernel)(std::decay_t<Arguments>...), uint32_t cores,
           uint32_t simt_ub_bytes, const Arguments&... arguments) {
    return launch_on({name, ASCEND_ARCH, Unit::kVector, cores, simt_ub_bytes}, kernel, arguments...);
}

template <typename... Arguments>
int launch(const char* name, __cube__ void (*kernel)(std::decay_t<Arguments>...), uint32_t cores,
           uint32_t simt_ub_bytes, const Arguments&... arguments) {
    return launch_on({name, ASCEND_ARCH, Unit::kCube, cores, simt_ub_bytes}, kernel, arguments...);
}

}  // namespace simulator
