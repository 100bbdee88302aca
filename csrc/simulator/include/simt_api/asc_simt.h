// The 950's SIMT calls. Threads run one after another, so there is no asc_syncthreads. Their loads and stores
// are plain pointer accesses, which reach the simulator through the compiler's instrumentation (simt.cpp).
#pragma once

#include "kernel_operator.h"

static_assert(ASCEND_ARCH == 3510, "only the 950 has SIMT");

#define __simt_vf__
#define __simt_callee__
#define __launch_bounds__(threads)

struct dim3 {
    constexpr dim3(uint32_t threads, uint32_t rows = 1, uint32_t planes = 1)
        : x(threads), y(rows), z(planes) {}
    uint32_t x, y, z;
};

#define threadIdx dim3(::simulator::current_thread().index, 0, 0)
#define blockDim dim3(::simulator::current_thread().count)

template <auto function, typename... Arguments>
void asc_vf_call(dim3 threads, Arguments... arguments) {
    static_assert(((std::is_scalar_v<Arguments> || std::is_same_v<Arguments, half>) && ...),
                  "a SIMT function takes only scalars and pointers");
    auto body = [&] { function(arguments...); };
    // Only one dimension is modelled: the runtime refuses a count of 0.
    simulator::run_threads(threads.y == 1 && threads.z == 1 ? threads.x : 0, simulator::Callback::to(body));
}
