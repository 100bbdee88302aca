// Elementwise operators of two broadcast operands. An operator says what to do with one pair of vectors;
// the driver deals with shapes, strides, dtypes and threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "simd.h"
#include "tensor.h"

namespace ascend_ops {

struct BinaryKernel {
    using Run = void (*)(const void* a, const void* b, void* out, int64_t count);

    Dtype operand_dtype;
    int64_t out_bytes;  // of one element
    Run dense, scalar_a, scalar_b;
};

// Fills the contiguous `out`, which has the operands' broadcast shape and is not empty.
void broadcast_binary(const BinaryKernel& kernel, TensorView a, TensorView b, void* out, int threads);

namespace binary {
template <class Operator, bool ScalarA, bool ScalarB>
void run(const void* a_data, const void* b_data, void* out_data, int64_t count) {
    using T = typename Operator::Operand;
    constexpr int N = Operator::kWidth, kOutputs = Operator::kOutputs;
    const T *a = static_cast<const T*>(a_data), *b = static_cast<const T*>(b_data);
    T* out = static_cast<T*>(out_data);
    if (count < N) {
        // Spare lanes repeat real values: zeros would send a division down its slow path.
        T a_lanes[N], b_lanes[N], out_lanes[N * kOutputs];
        for (int64_t i = 0; i < N; ++i) {
            a_lanes[i] = a[ScalarA || i >= count ? 0 : i];
            b_lanes[i] = b[ScalarB || i >= count ? 0 : i];
        }
        run<Operator, false, false>(a_lanes, b_lanes, out_lanes, N);
        std::memcpy(out, out_lanes, count * kOutputs * sizeof(T));
        return;
    }
    const Vec<T, N> a_scalar = broadcast<T, N>(*a), b_scalar = broadcast<T, N>(*b);
    const auto step = [&](int64_t i) __attribute__((always_inline)) {
        Operator::apply(ScalarA ? a_scalar : load<T, N>(a + i), ScalarB ? b_scalar : load<T, N>(b + i),
                        out + i * kOutputs);
    };
    for (int64_t i = 0; i < count - N; i += N) step(i);
    step(count - N);
}
}  // namespace binary

// Operator::apply(a, b, out) takes vectors of kWidth Operands, and stores kOutputs Operands for each lane.
template <class Operator>
BinaryKernel binary_kernel(Dtype operand_dtype) {
    return {operand_dtype, Operator::kOutputs * sizeof(typename Operator::Operand),
            binary::run<Operator, false, false>, binary::run<Operator, true, false>,
            binary::run<Operator, false, true>};
}

}  // namespace ascend_ops
