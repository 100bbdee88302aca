// The code that the command's rewriting (torch_ascend_ops/simulator/rewrite.py) puts in place of <<<>>>, of a
// kernel's body and of __ubuf__ arrays. It also removes the qualifiers that library_launch.h defines.
#pragma once

#include <concepts>
#include <typeinfo>

#include "api/runtime.h"

#if ASCEND_ARCH == 3510
#include "simt_api/asc_simt.h"  // CANN needs no header for its built-ins
#endif

// CANN's headers derive these from the compiler's macros.
#ifdef __DAV_CUBE__
#define SPLIT_CORE_CUBE
#endif
#ifdef __DAV_VEC__
#define SPLIT_CORE_VEC
#endif

inline bfloat16_t::bfloat16_t(float value) : bits(simulator::nearest_bfloat16(value).bits) {}
inline bfloat16_t::operator float() const { return simulator::convert_bfloat16(bits); }

namespace simulator {

// One value between <<< and >>>. A pointer is a stream, or the null that older programs give for no UB.
struct LaunchSetting : dim3 {
    LaunchSetting(dim3 size) : dim3(size) {}
    LaunchSetting(std::convertible_to<uint32_t> auto number) : dim3(number) {}
    LaunchSetting(const void* = nullptr) : dim3(0) {}
};

template <typename Function>
auto launcher(Function kernel, LaunchSetting first, LaunchSetting second = {}, LaunchSetting third = {},
              void* /*stream*/ = nullptr) {
    return [=](auto... arguments) {
        configure_launch(first, second, third);
        kernel(arguments...);
    };
}

// `Body` is a class inside the kernel, so its name tells overloads, namespaces and template arguments apart.
template <typename Body>
KernelKey key_of(int file) {
    return {file, typeid(void(Body*, decltype(&Body::simulator_code))).name()};
}

template <typename Body, Compilation compilation>
inline const bool kRegistered = (register_kernel(key_of<Body>(compilation.file), compilation,
                                                 reinterpret_cast<KernelCode>(&Body::simulator_code)),
                                 true);

// The host's call of a kernel. `call` passes the arguments to the code that was compiled for a core.
template <typename Body, Compilation compilation, typename Call>
void start_kernel(const char* name, Call call) {
    if constexpr (compilation.for_cube || compilation.for_vector) (void)kRegistered<Body, compilation>;
    launch_registered(
        key_of<Body>(compilation.file), {name, ASCEND_ARCH, 0, 0, 0, 0, kUnorderedRepeats},
        [&](KernelCode code) { call(reinterpret_cast<decltype(&Body::simulator_code)>(code)); });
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
