// What the command's rewriting (torch_ascend_ops/simulator/rewrite.py) puts in place of <<<>>> and of
// __ubuf__ arrays. It also removes the qualifiers that library_launch.h defines.
#pragma once

#include <concepts>

#include "api/runtime.h"

#if ASCEND_ARCH == 3510
#include "simt_api/asc_simt.h"  // CANN needs no header for its built-ins
#endif

namespace simulator {

template <typename Function>
auto launcher(Function kernel, const char* name, uint8_t cubes, uint8_t vectors, uint32_t blocks,
              uint64_t ub_bytes = 0, void* /*stream*/ = nullptr) {
    const auto declared = static_cast<uint32_t>(ub_bytes);
    return [=](auto... arguments) {
        run_in_program({name, ASCEND_ARCH, cubes, vectors, blocks, declared, kUnorderedRepeats},
                       [=] { kernel(arguments...); });
    };
}

// Older programs give a null pointer for the second setting.
template <typename Function>
auto launcher(Function kernel, const char* name, uint8_t cubes, uint8_t vectors, uint32_t blocks,
              std::same_as<std::nullptr_t> auto, void* stream) {
    return launcher(kernel, name, cubes, vectors, blocks, 0, stream);
}

// A kernel that is a SIMT function as a whole.
template <typename Function>
auto thread_launcher(Function kernel, const char* name, dim3 grid, dim3 threads, uint64_t ub_bytes = 0,
                     void* stream = nullptr) {
    const auto all_threads = [=](auto... arguments) {
        auto body = [&] { kernel(arguments...); };
        run_threads(threads, grid, Callback::to(body));
    };
    return launcher(all_threads, name, 0, 1, grid.x * grid.y * grid.z, ub_bytes, stream);
}

template <typename Array>
Array& ub_array(int declaration) {
    return *static_cast<Array*>(declared_array(declaration, sizeof(Array)));
}

template <typename T>
T* dynamic_ub() {
    return static_cast<T*>(declared_array(-1, 0));
}

}  // namespace simulator
