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

Status cpu_floor_mod(const int64_t* a, const int64_t* b, void* out, Dtype dtype, int32_t threads) {
    const BinaryKernel kernel =
        with_type(dtype, [&](auto value) { return binary_kernel<FloorMod<decltype(value)>>(dtype); });
    return guarded([&] { broadcast_binary(kernel, TensorView(a), TensorView(b), out, threads); });
}
