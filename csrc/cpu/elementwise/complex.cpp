#include "broadcast.h"
#include "buffer.h"
#include "elementwise/api.h"

namespace ascend_ops {
namespace {

// Beyond the caches, whole vectors without these hints are slower than a scalar loop.
constexpr int kAheadBytes = 2048;

// Works on bits, so that every NaN survives.
template <class Word>
struct Interleave {
    using Operand = Word;
    static constexpr int kWidth = kLanes<Word>, kOutputs = 2;

    template <class Real, class Imag>
    static SIMD_INLINE void apply(Real real, Imag imag, Word* out, int64_t count) {
#pragma GCC unroll 2
        for (int64_t i = 0; i < count; i += kWidth) {
            prefetch(real.at(i), kAheadBytes);
            prefetch(imag.at(i), kAheadBytes);
            prefetch(out + 2 * i, 2 * kAheadBytes);
            if (kVectorBytes == kCacheLineBytes) prefetch(out + 2 * i + kWidth, 2 * kAheadBytes);
            const auto [first, second] = interleave(real.vector(i), imag.vector(i));
            store(out + 2 * i, first);
            store(out + 2 * i + kWidth, second);
        }
    }
};

BinaryKernel complex_kernel(Dtype part_dtype) {
    if (part_dtype == Dtype::Float16) return binary_kernel<Interleave<uint16_t>>(part_dtype);
    if (part_dtype == Dtype::Float32) return binary_kernel<Interleave<uint32_t>>(part_dtype);
    return binary_kernel<Interleave<uint64_t>>(part_dtype);
}

}  // namespace
}  // namespace ascend_ops

using namespace ascend_ops;

CPU_ENTRY(cpu_complex) {
    Arguments arguments(description, data);
    const TensorView real = arguments.tensor(), imag = arguments.tensor(), out = arguments.tensor();
    return guarded([&] { broadcast_binary(complex_kernel(out.dtype()), real, imag, out, threads); });
}
