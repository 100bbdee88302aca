#include "broadcast.h"
#include "floor_mod/api.h"
#include "floor_mod/floats.h"
#include "floor_mod/integers.h"

namespace ascend_ops {
namespace {

template <class T>
struct FloorMod {
    using Operand = std::conditional_t<kIsHalf<T>, uint16_t, T>;
    static constexpr int kWidth = kLanes<Computed<T>>, kOutputs = 1;

    static SIMD_INLINE void apply(Vec<Operand, kWidth> a, Vec<Operand, kWidth> b, Operand* out) {
        if constexpr (kIsHalf<T>) {
            // A float has over twice the digits, so a sum rounded to it and then to T is rounded correctly.
            store(out, T::narrow(float_remainder(T::widen(a), T::widen(b))));
        } else if constexpr (std::is_floating_point_v<T>) {
            store(out, float_remainder(a, b));
        } else if constexpr (sizeof(T) < 4) {
            store(out, packed_remainder<T>(a, b));
        } else {
            store(out, IntegerRemainder<T>::of(a, b));
        }
    }
};

}  // namespace
}  // namespace ascend_ops

using namespace ascend_ops;

Status cpu_floor_mod(const int64_t* a, const int64_t* b, void* out, Dtype dtype, int32_t threads) {
    const BinaryKernel kernel =
        with_type(dtype, [&](auto value) { return binary_kernel<FloorMod<decltype(value)>>(dtype); });
    return guarded([&] { broadcast_binary(kernel, TensorView(a), TensorView(b), out, threads); });
}
