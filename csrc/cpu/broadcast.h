// Elementwise operators of one or two broadcast operands. An operator computes runs of whole vectors;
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
    int64_t out_bytes;  // the size of one output element
    Run dense, scalar_a, scalar_b;
};

// Fills `out`, which has the operands' broadcast shape and is not empty. It may be the same view as an
// operand.
void broadcast_binary(const BinaryKernel& kernel, TensorView a, TensorView b, TensorView out, int threads);

// The same for one operand, which `run` gets as `a`, in consecutive values.
void broadcast_unary(BinaryKernel::Run run, int64_t out_bytes, TensorView a, TensorView out, int threads);

namespace binary {
// Consecutive values, or one value repeated.
template <class T, int N, bool Scalar>
struct Input {
    static constexpr int64_t kStride = Scalar ? 0 : 1;
    const T* data;
    T first = *data;

    SIMD_INLINE Vec<T, N> vector(int64_t index) const {
        return Scalar ? broadcast<T, N>(first) : load<T, N>(data + index);
    }
    const T* at(int64_t index) const { return data + index * kStride; }
};

template <class Operator, bool ScalarA, bool ScalarB>
__attribute__((noinline)) void run(const void* a_data, const void* b_data, void* out_data, int64_t count) {
    using T = typename Operator::Operand;
    constexpr int N = Operator::kWidth, kOutputs = Operator::kOutputs;
    const Input<T, N, ScalarA> a{static_cast<const T*>(a_data)};
    const Input<T, N, ScalarB> b{static_cast<const T*>(b_data)};
    T* out = static_cast<T*>(out_data);
    if (count < N) {
        // Spare lanes repeat real values: zeros would send a division down its slow path.
        T a_lanes[N], b_lanes[N], out_lanes[N * kOutputs];
        for (int64_t i = 0; i < N; ++i) {
            a_lanes[i] = *a.at(std::min(i, count - 1));
            b_lanes[i] = *b.at(std::min(i, count - 1));
        }
        run<Operator, false, false>(a_lanes, b_lanes, out_lanes, N);
        std::memcpy(out, out_lanes, count * kOutputs * sizeof(T));
        return;
    }
    // An incomplete last vector is replaced by a whole one, which overlaps the one before.
    const int64_t whole = count / N * N;
    Operator::apply(a, b, out, whole);
    if (whole < count)
        run<Operator, ScalarA, ScalarB>(a.at(count - N), b.at(count - N), out + (count - N) * kOutputs, N);
}
}  // namespace binary

// Operator::apply(a, b, out, count) computes a multiple of kWidth elements from two binary::Inputs of
// Operands, and stores kOutputs Operands for each.
template <class Operator>
BinaryKernel binary_kernel(Dtype operand_dtype) {
    return {operand_dtype, Operator::kOutputs * sizeof(typename Operator::Operand),
            binary::run<Operator, false, false>, binary::run<Operator, true, false>,
            binary::run<Operator, false, true>};
}

}  // namespace ascend_ops
