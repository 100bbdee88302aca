// Printing and assertions in kernels.
#pragma once

#include <cassert>
#include <cstdio>

#include "api/tensor.h"

namespace simulator {

inline double printable(half value) { return value; }

template <typename T>
T printable(T value) {
    return value;
}

}  // namespace simulator

template <typename... Values, typename = std::enable_if_t<(std::is_same_v<Values, half> || ...)>>
int printf(const char* format, Values... values) {
    return std::printf(format, simulator::printable(values)...);
}

#define ascendc_assert(condition, ...)     \
    do {                                   \
        if (condition) break;              \
        __VA_OPT__(::printf(__VA_ARGS__);) \
        ::simulator::trap(#condition);     \
    } while (false)

#define SIMULATOR_DUMP(name)                                          \
    template <typename T>                                             \
    void name(const T* data, uint32_t label, uint32_t count) {        \
        simulator::dump(data, simulator::type_of<T>(), label, count); \
    }

SIMULATOR_DUMP(asc_dump_gm)
SIMULATOR_DUMP(asc_dump_ubuf)
SIMULATOR_DUMP(asc_dump_l1buf)
SIMULATOR_DUMP(asc_dump_cbuf)
#undef SIMULATOR_DUMP

namespace AscendC {

using ::printf;

template <template <typename> typename Tensor, typename T>
void DumpTensor(const Tensor<T>& tensor, uint32_t label, uint32_t count) {
    simulator::dump(reinterpret_cast<const T*>(tensor.GetPhyAddr()), simulator::type_of<T>(), label, count);
}

// Returns the modelled ticks of a 50 MHz timer on A2, and of the core's clock on the 950.
inline int64_t GetSystemCycle() { return simulator::timer_ticks(); }

}  // namespace AscendC
