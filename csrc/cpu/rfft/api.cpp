#include "api.h"

#include <algorithm>

#include "../buffer.h"
#include "../simd.h"
#include "job.h"
#include "lengths.h"

namespace ascend_ops {
namespace fft {
namespace {

// Depends on the shape alone, never on the number of threads, because the two drivers round differently.
template <class T>
bool prefers_split(const Job<T>& job) {
    constexpr int L = kLanes<T>;
    if (job.n < 4 * L * L) return false;
    return job.signals.count() < L || job.n > 4096;
}

template <class T>
void run(bool inverse, const int64_t* layout, const void* input, const void* window, double scale,
         void* output, int threads) {
    const int64_t n = layout[0], dim = layout[1], rank = layout[2];
    const int64_t *const sizes = layout + 3, *const strides = sizes + rank;
    const int64_t input_parts = inverse ? 2 : 1, bins = n / 2 + 1;

    Job<T> job;
    job.inverse = inverse;
    job.n = n;
    job.available = std::min(sizes[dim], inverse ? bins : n);
    job.input = static_cast<const T*>(input);
    job.output = static_cast<T*>(output);
    job.window = static_cast<const T*>(window);
    job.scale = T(scale);
    job.threads = threads;
    int64_t output_values = inverse ? 1 : 2;
    for (int64_t d = rank - 1; d >= 0; --d) {
        if (d == dim) {
            job.input_stride = strides[d] * input_parts;
            job.output_stride = output_values;
            output_values *= inverse ? n : bins;
        } else {
            job.signals.add_outer(sizes[d], {strides[d] * input_parts, output_values});
            output_values *= sizes[d];
        }
    }
    advise_huge_pages(output, output_values * sizeof(T));
    prefers_split(job) ? run_split(job) : run_across_lanes(job);
}

Status run(Dtype dtype, bool inverse, const int64_t* layout, const void* input, const void* window,
           double scale, void* output, int threads) {
    return guarded([&] {
        if (dtype == Dtype::Float64)
            return run<double>(inverse, layout, input, window, scale, output, threads);
        run<float>(inverse, layout, input, window, scale, output, threads);
    });
}

}  // namespace
}  // namespace fft

Status cpu_rfft(const int64_t* layout, Dtype dtype, const void* samples, const void* window, double scale,
                void* bins, int threads) {
    return fft::run(dtype, false, layout, samples, window, scale, bins, threads);
}

Status cpu_irfft(const int64_t* layout, Dtype dtype, const void* bins, double scale, void* samples,
                 int threads) {
    return fft::run(dtype, true, layout, bins, nullptr, scale, samples, threads);
}

}  // namespace ascend_ops
