#include "api.h"

#include <algorithm>

#include "../buffer.h"
#include "../parallel.h"
#include "../simd.h"
#include "../tensor.h"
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
void run(bool inverse, TensorView input, Arguments& arguments, int threads) {
    const TensorView window = arguments.tensor(), output = arguments.tensor();
    const int64_t n = arguments.integer(), along = arguments.integer();
    const int64_t input_parts = inverse ? 2 : 1, bins = n / 2 + 1;

    Job<T> job;
    job.inverse = inverse;
    job.n = n;
    job.available = std::min(input.size(along), inverse ? bins : n);
    job.input = reinterpret_cast<const T*>(input.data());
    job.output = reinterpret_cast<T*>(output.data());
    job.window = reinterpret_cast<const T*>(window.data());
    job.scale = T(arguments.real());
    job.threads = threads;
    int64_t output_values = inverse ? 1 : 2;
    for (int64_t axis = 0; axis < input.rank(); ++axis) {
        if (axis == along) {
            job.input_stride = (input.size(axis) > 1 ? input.stride(axis) : 1) * input_parts;
            job.output_stride = output_values;
        } else {
            job.signals.add_outer(input.size(axis), {input.stride(axis) * input_parts, output_values});
        }
        output_values *= output.size(axis);
    }
    advise_huge_pages(job.output, output_values * sizeof(T));
    run_cheapest_driver(job);
}

Status run(bool inverse, Arguments arguments, int threads) {
    return guarded([&] {
        const TensorView input = arguments.tensor();
        if (input.dtype() == Dtype::Float64) return run<double>(inverse, input, arguments, threads);
        run<float>(inverse, input, arguments, threads);
    });
}

}  // namespace
}  // namespace fft
}  // namespace ascend_ops

CPU_ENTRY(cpu_rfft) { return ascend_ops::fft::run(false, {description, data}, threads); }

CPU_ENTRY(cpu_irfft) { return ascend_ops::fft::run(true, {description, data}, threads); }
