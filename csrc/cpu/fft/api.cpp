#include "api.h"

#include <algorithm>

#include "../buffer.h"
#include "../parallel.h"
#include "../simd.h"
#include "job.h"
#include "lengths.h"
#include "plan_cache.h"

namespace ascend_ops {
namespace fft {
namespace {

// Cycles that each driver takes at one length: for a group of signals across the lanes, else for one signal.
template <class T>
struct DriverCosts final : Plan {
    static constexpr int L = kLanes<T>;
    double across_lanes, interlaced, split;

    explicit DriverCosts(int64_t n)
        : across_lanes(across_lanes_cost(n)),
          interlaced(interlaced_cost(n, L)),
          split(cheapest_split(n, L).cost) {}
    static std::unique_ptr<const DriverCosts> make(int64_t n) { return std::make_unique<DriverCosts>(n); }
    int64_t bytes() const override { return sizeof *this; }
};

// The choice depends on shapes and strides, never on the number of threads, since the drivers round
// differently.
template <class T>
void run_cheapest_driver(const Job<T>& job) {
    constexpr int L = kLanes<T>;
    constexpr double kStridedCost = 4;  // for each sample that is moved by itself
    if (job.n < 128) return run_across_lanes(job);
    const auto costs = cached_plan<DriverCosts<T>>(job.n);
    const bool strided_input = job.input_stride != (job.inverse ? 2 : 1);
    const bool strided_output = job.output_stride != (job.inverse ? 1 : 2);
    const bool interlace = !strided_output && costs->interlaced < costs->split;
    const double one_by_one = (interlace ? costs->interlaced : costs->split) +
                              (strided_input + strided_output) * kStridedCost * job.n;
    const int64_t count = job.signals.count();
    if (ceil_div(count, L) * costs->across_lanes < count * one_by_one) return run_across_lanes(job);
    interlace ? run_interlaced(job) : run_split(job);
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
    run_cheapest_driver(job);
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
