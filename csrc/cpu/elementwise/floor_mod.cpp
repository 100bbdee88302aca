#include "broadcast.h"
#include "elementwise/api.h"
#include "elementwise/floats.h"
#include "elementwise/integers.h"

namespace ascend_ops {
namespace {

template <class T>
using FloorMod = std::conditional_t<!std::is_integral_v<T>, FloatRemainder<T>,
                                    std::conditional_t<sizeof(T) < 4, PackedRemainder<T>, WideRemainder<T>>>;

}  // namespace
}  // namespace ascend_ops

using namespace ascend_ops;

CPU_ENTRY(cpu_floor_mod) {
    Arguments arguments(description, data);
    const TensorView a = arguments.tensor(), b = arguments.tensor(), out = arguments.tensor();
    const BinaryKernel kernel = with_type(
        out.dtype(), [&](auto value) { return binary_kernel<FloorMod<decltype(value)>>(out.dtype()); });
    return guarded([&] { broadcast_binary(kernel, a, b, out, threads); });
}
