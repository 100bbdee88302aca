// Chooses the driver for a job.
#include "../parallel.h"
#include "../simd.h"
#include "interlaced_signals.h"
#include "job.h"
#include "lengths.h"
#include "plan_cache.h"

namespace ascend_ops::fft {
namespace {

// The cycles that each driver takes at one length, for a vector of signals. The split driver's are for one
// signal.
template <class T, bool IsComplex>
struct DriverCosts final : Plan {
    static constexpr int L = kLanes<T>;
    double across_lanes, interlaced, split;
    int64_t convolution_bytes;  // across the lanes
    int width = kWidth<T>;      // the better one for the interlaced driver

    explicit DriverCosts(int64_t n)
        : across_lanes(across_lanes_cost(n, IsComplex)),
          interlaced(interlaced_cost(n, kWidth<T>, IsComplex)),
          split(cheapest_split(n, L, IsComplex).cost),
          convolution_bytes(convolution_work(n, IsComplex) * 2 * kVectorBytes) {
        const double narrow = interlaced_cost(n, kNarrowWidth<T>, true);
        if (IsComplex && narrow * kNarrowWidth<T> < interlaced * width)
            interlaced = narrow, width = kNarrowWidth<T>;
    }
    static std::unique_ptr<const DriverCosts> make(int64_t n) { return std::make_unique<DriverCosts>(n); }
    int64_t bytes() const override { return sizeof *this; }
};

// The choice depends on shapes and strides, never on the number of threads, since the drivers round
// differently.
template <class T, bool IsComplex>
void run_cheapest_driver(const Job<T>& job) {
    constexpr int L = kLanes<T>;
    constexpr double kStridedCost = IsComplex ? 6 : 4;  // cycles for each sample that is moved alone
    const bool strided_input = job.input_stride != input_parts(job.kind);
    const bool strided_output = job.output_stride != output_parts(job.kind);
    if (IsComplex && !strided_input && !strided_output && width_in_registers<T>(job.n))
        return run_in_registers(job);
    constexpr int kLeastWidth = IsComplex ? kNarrowWidth<T> : kWidth<T>;
    if (job.n < kLeastWidth * kLeastWidth) return run_across_lanes<T, IsComplex>(job);
    const auto costs = cached_plan<DriverCosts<T, IsComplex>>(job.n);
    const int64_t count = job.signals.count();
    const double moving = (strided_input + strided_output) * kStridedCost * job.n * count;
    const int64_t bytes = count * job.n * (IsComplex ? 4 : 2) * sizeof(T);
    // The interlaced driver's scratch is a copy of the signals that share the lanes, or two if it must gather
    // them.
    const int64_t copies = (1 + strided_input) * (L / costs->width);
    const bool interlaced_fits = copies * bytes / (2 * count) <= std::max<int64_t>(768 << 10, bytes / 6);
    const double interlaced =
        strided_output || !interlaced_fits ? INFINITY : ceil_div(count, L / costs->width) * costs->interlaced;
    const double split = job.n < 128 ? INFINITY : count * costs->split;
    // The lanes' scratch must not dwarf a few signals: the other drivers need it for only one or two. They
    // are too slow on strided signals, unless a convolution is most of the work.
    const int64_t own_work =
        strided_input || strided_output ? 0 : job.n * (IsComplex || job.n % 2 ? 2 : 1) * kVectorBytes;
    const bool lanes_fit = own_work + costs->convolution_bytes <= std::max<int64_t>(448 << 10, bytes / 6);
    if (lanes_fit && ceil_div(count, L) * costs->across_lanes < std::min(interlaced, split) + moving)
        return run_across_lanes<T, IsComplex>(job);
    interlaced < split ? run_interlaced(job, costs->width) : run_split<T, IsComplex>(job);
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
