// Chooses the driver for a job.
#include "../parallel.h"
#include "../simd.h"
#include "job.h"
#include "lengths.h"
#include "plan_cache.h"

namespace ascend_ops::fft {
namespace {

// Cycles that each driver takes at one length: for a group of signals across the lanes, else for one signal.
template <class T, bool IsComplex>
struct DriverCosts final : Plan {
    static constexpr int L = kLanes<T>;
    double across_lanes, interlaced, split;

    explicit DriverCosts(int64_t n)
        : across_lanes(across_lanes_cost(n, IsComplex)),
          interlaced(interlaced_cost(n, L, IsComplex)),
          split(cheapest_split(n, L, IsComplex).cost) {}
    static std::unique_ptr<const DriverCosts> make(int64_t n) { return std::make_unique<DriverCosts>(n); }
    int64_t bytes() const override { return sizeof *this; }
};

// The choice depends on shapes and strides, never on the number of threads, since the drivers round
// differently.
template <class T, bool IsComplex>
void run_cheapest_driver(const Job<T>& job) {
    constexpr int L = kLanes<T>;
    constexpr double kStridedCost = IsComplex ? 6 : 4;  // for each sample that is moved by itself
    if (job.n < 128) return run_across_lanes<T, IsComplex>(job);
    const auto costs = cached_plan<DriverCosts<T, IsComplex>>(job.n);
    const bool strided_input = job.input_stride != input_parts(job.kind);
    const bool strided_output = job.output_stride != output_parts(job.kind);
    const bool interlace = !strided_output && costs->interlaced < costs->split;
    const double one_by_one = (interlace ? costs->interlaced : costs->split) +
                              (strided_input + strided_output) * kStridedCost * job.n;
    const int64_t count = job.signals.count();
    if (ceil_div(count, L) * costs->across_lanes < count * one_by_one)
        return run_across_lanes<T, IsComplex>(job);
    interlace ? run_interlaced<T, IsComplex>(job) : run_split<T, IsComplex>(job);
}

}  // namespace

template <class T>
void run_job(const Job<T>& job) {
    input_parts(job.kind) == output_parts(job.kind) ? run_cheapest_driver<T, true>(job)
                                                    : run_cheapest_driver<T, false>(job);
}

template void run_job(const Job<float>&);
template void run_job(const Job<double>&);

}  // namespace ascend_ops::fft
