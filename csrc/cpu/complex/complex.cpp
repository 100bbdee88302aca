#include "broadcast.h"
#include "complex/api.h"

namespace ascend_ops {
namespace {

// Works on bits, so that every NaN survives.
template <class Word>
struct Interleave {
    using Operand = Word;
    static constexpr int kWidth = kLanes<Word>, kOutputs = 2;

    static SIMD_INLINE void apply(Vec<Word> real, Vec<Word> imag, Word* out) {
        const auto [first, second] = interleave(real, imag);
        store(out, first);
        store(out + kWidth, second);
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

Status cpu_complex(const int64_t* real, const int64_t* imag, void* out, Dtype part_dtype, int32_t threads) {
    return guarded([&] {
        broadcast_binary(complex_kernel(part_dtype), TensorView(real), TensorView(imag), out, threads);
    });
}
