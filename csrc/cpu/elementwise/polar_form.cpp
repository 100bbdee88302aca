#include "elementwise/polar_form.h"

#include "broadcast.h"
#include "elementwise/api.h"

namespace ascend_ops::polar_form {
namespace {

constexpr int kWidth = kLanesOf<Floats>;

SIMD_INLINE void put(float* out, Floats values) { store(out, values); }

SIMD_INLINE void put(float* out, Parts z) {
    const auto [first, second] = interleave(z.real, z.imag);
    store(out, first);
    store(out + kWidth, second);
}

// The floats in one element of a function's result.
template <auto function>
constexpr int kOutputs = sizeof(function(Parts{})) / sizeof(Floats);

template <auto function>
__attribute__((noinline)) void map_vectors(const float* z, float* out, int64_t count) {
    for (int64_t i = 0; i < count; i += kWidth) {
        const auto [real, imag] =
            deinterleave(load<float, kWidth>(z + 2 * i), load<float, kWidth>(z + 2 * i + kWidth));
        put(out + kOutputs<function> * i, function({real, imag}));
    }
}

// Reads each element once, so `out` may be `z`.
template <auto function>
void map(const void* z_data, const void*, void* out_data, int64_t count) {
    const float* z = static_cast<const float*>(z_data);
    float* out = static_cast<float*>(out_data);
    const int64_t whole = count / kWidth * kWidth;
    map_vectors<function>(z, out, whole);
    if (whole == count) return;
    float last[2 * kWidth] = {};
    std::memcpy(last, z + 2 * whole, 2 * (count - whole) * sizeof(float));
    map_vectors<function>(last, last, kWidth);
    std::memcpy(out + kOutputs<function> * whole, last, kOutputs<function> * (count - whole) * sizeof(float));
}

template <auto function>
Status run_unary(Arguments arguments, int threads) {
    const TensorView z = arguments.tensor(), out = arguments.tensor();
    return guarded(
        [&] { broadcast_unary(map<function>, kOutputs<function> * sizeof(float), z, out, threads); });
}

struct Polar {
    using Operand = float;
    static constexpr int kWidth = kLanesOf<Floats>, kOutputs = 2;

    template <class Moduli, class Angles>
    static SIMD_INLINE void apply(Moduli moduli, Angles angles, float* out, int64_t count) {
        for (int64_t i = 0; i < count; i += kWidth) {
            const Parts unit = unit_circle(angles.vector(i));
            put(out + 2 * i, Parts{moduli.vector(i) * unit.real, moduli.vector(i) * unit.imag});
        }
    }
};

}  // namespace
}  // namespace ascend_ops::polar_form

using namespace ascend_ops;
using namespace ascend_ops::polar_form;

CPU_ENTRY(cpu_abs) { return run_unary<modulus>({description, data}, threads); }
CPU_ENTRY(cpu_angle) { return run_unary<angle>({description, data}, threads); }
CPU_ENTRY(cpu_exp) { return run_unary<exponential>({description, data}, threads); }
CPU_ENTRY(cpu_sgn) { return run_unary<direction>({description, data}, threads); }

CPU_ENTRY(cpu_polar) {
    Arguments arguments(description, data);
    const TensorView moduli = arguments.tensor(), angles = arguments.tensor(), out = arguments.tensor();
    return guarded(
        [&] { broadcast_binary(binary_kernel<Polar>(Dtype::Float32), moduli, angles, out, threads); });
}
