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

// Runs `kernel` once for each core. Returns 0, or 1 after a violation.
template <typename Result, typename... Parameters, typename... Arguments>
int launch(const char* name, Result (*kernel)(Parameters...), uint32_t cores, const Arguments&... arguments) {
    static_assert((std::is_trivially_copyable_v<Parameters> && ...), "kernel arguments travel by value");
    auto body = [&] { kernel(arguments...); };
    const Unit unit = std::is_const_v<Result> ? Unit::kCube : Unit::kVector;
    return run_kernel({name, __NPU_ARCH__, unit, cores}, Callback::to(body));
}

}  // namespace simulator
