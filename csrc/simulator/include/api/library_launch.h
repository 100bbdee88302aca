// Launches from sources that the compiler takes as they are, and that therefore have no <<<>>>.
#pragma once

#include "api/runtime.h"

#define __aicore__
#define __global__
#define __ubuf__
// A kernel's core type must reach its launcher, so it is encoded in the return type: void or const void.
#define __vector__
#define __cube__ const
#pragma GCC diagnostic ignored "-Wignored-qualifiers"

namespace simulator {

// Runs `kernel` once for each core. Its parameters have exactly the arguments' types.
template <typename Result, typename... Arguments>
void launch(const char* name, Result (*kernel)(std::decay_t<Arguments>...), uint32_t cores,
            uint32_t simt_ub_bytes, void* stream, const Arguments&... arguments) {
    static_assert(((std::is_trivial_v<Arguments> && std::is_standard_layout_v<Arguments>) && ...),
                  "kernel arguments must be plain old data");
    constexpr bool kCube = std::is_const_v<Result>;
    submit({name, ASCEND_ARCH, kCube, !kCube, cores, simt_ub_bytes, kUnorderedRepeats}, stream,
           [=] { kernel(arguments...); });
}

}  // namespace simulator
