// Each task sums one block of a signal, which stays in the cache while the frames that reach it are added in
// order. So no two threads write one sample, and the sums do not depend on the number of threads.
#include <algorithm>

#include "../batch.h"
#include "../parallel.h"
#include "../tensor.h"
#include "api.h"

namespace ascend_ops::fft {
namespace {

constexpr int64_t kBlockSamples = 4096;
constexpr int64_t kProductsPerThread = 1 << 16;

// Step is the frame's stride, or 0 if that is neither 1 nor 2. The parts of complex frames have a stride
// of 2.
template <int Step, class T>
void add_frame(const T* frame, int64_t stride, const T* window, int64_t count, T* __restrict sums) {
    for (int64_t j = 0; j < count; ++j) sums[j] += frame[j * (Step ? Step : stride)] * window[j];
}

template <class T>
void divide(T* __restrict sums, const T* divisors, int64_t count) {
    for (int64_t j = 0; j < count; ++j) sums[j] /= divisors[j];
}

template <class T>
void overlap_add(Arguments arguments, int threads) {
    const TensorView frames = arguments.tensor(), window = arguments.tensor();
    const TensorView divisors = arguments.tensor(), signal = arguments.tensor();
    const int64_t hop = arguments.integer(), start = arguments.integer();
    const int64_t n = frames.size(0), count = frames.size(1), length = signal.size(0),
                  stride = frames.stride(0);
    const auto values = [](TensorView tensor) { return reinterpret_cast<T*>(tensor.data()); };
    const auto add = stride == 1 ? add_frame<1, T> : stride == 2 ? add_frame<2, T> : add_frame<0, T>;
    Batch<2> signals;
    for (int64_t axis = 1; axis < signal.rank(); ++axis)
        signals.add_outer(signal.size(axis), {frames.stride(axis + 1), signal.stride(axis)});
    const int64_t blocks = ceil_div(length, kBlockSamples);
    const int64_t grain = kProductsPerThread * blocks / (n * count);
    parallel_ranges(signals.count() * blocks, grain, threads, [&](int64_t first_task, int64_t end_task) {
        for (int64_t task = first_task; task < end_task; ++task) {
            const BatchCursor<2> position(signals, task / blocks);
            const T* const first_frame = values(frames) + position.offset(0);
            const int64_t first = task % blocks * kBlockSamples,
                          size = std::min(kBlockSamples, length - first);
            T* const sums = values(signal) + position.offset(1) + first;
            const int64_t begin = start + first, end = begin + size;
            std::fill_n(sums, size, T(0));
            for (int64_t t = begin < n ? 0 : (begin - n) / hop + 1; t < count && t * hop < end; ++t) {
                const int64_t from = std::max(begin, t * hop), skipped = from - t * hop;
                add(first_frame + t * frames.stride(1) + skipped * stride, stride, values(window) + skipped,
                    std::min(end - from, n - skipped), sums + (from - begin));
            }
            if (divisors.data()) divide(sums, values(divisors) + first, size);
        }
    });
}

}  // namespace
}  // namespace ascend_ops::fft

CPU_ENTRY(cpu_overlap_add) {
    using namespace ascend_ops;
    const Arguments arguments(description, data);
    const bool wide = Arguments(arguments).tensor().dtype() == Dtype::Float64;
    return guarded([&] { (wide ? fft::overlap_add<double> : fft::overlap_add<float>)(arguments, threads); });
}
