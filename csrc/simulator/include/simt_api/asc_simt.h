// The 950's SIMT calls. Threads run one after another, each up to its next barrier. Their loads and stores
// are plain pointer accesses, which reach the simulator through the compiler's instrumentation
// (pointers.cpp).
#pragma once

#include <cmath>

#include "kernel_operator.h"

static_assert(ASCEND_ARCH == 3510, "only the 950 has SIMT");

#define __simt_vf__
#define __simt_callee__
#define __launch_bounds__(...)
#define LAUNCH_BOUND(...)

#define threadIdx (::simulator::current_thread().index)
#define blockDim (::simulator::current_thread().count)
#define blockIdx (::simulator::current_thread().block)
#define gridDim (::simulator::current_thread().grid)

template <auto function, typename... Arguments>
void asc_vf_call(dim3 threads, Arguments... arguments) {
    static_assert(((std::is_scalar_v<Arguments> || std::is_same_v<Arguments, half>) && ...),
                  "a SIMT function takes only scalars and pointers");
    auto body = [&] { function(arguments...); };
    simulator::run_threads(threads, AscendC::GetBlockNum(), simulator::Callback::to(body));
}

inline void asc_syncthreads() { simulator::sync_threads(); }

template <typename T>
T asc_atomic_add(T* address, std::common_type_t<T> value) {
    return simulator::from_bits<T>(
        simulator::add_atomically(address, simulator::type_of<T>(), simulator::bits_of(value)));
}
