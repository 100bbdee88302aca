// The driver for many signals: each group of as many as there are lanes is read, transformed and written.
#include "../buffer.h"
#include "../parallel.h"
#include "job.h"
#include "lane_rfft.h"
#include "rows.h"

namespace ascend_ops::fft {
namespace {

template <class T>
void transform(const Job<T>& job, const LaneRfft<T>& rfft, const Rows<const T, 1>& samples,
               const Rows<T, 2>& bins, ComplexVec<T>* work) {
    const int64_t n = job.n;
    const int32_t* const slots = rfft.slots();
    Vec<T>* const x = rfft.samples(work);
    if (const T* const window = job.window) {
        samples.read(job.available, [=](int64_t j, Vec<T> sample) { x[slots[j]] = sample * window[j]; });
    } else {
        samples.read(job.available, [=](int64_t j, Vec<T> sample) { x[slots[j]] = sample; });
    }
    for (int64_t j = job.available; j < n; ++j) x[slots[j]] = Vec<T>{};
    rfft.run(work);
    const Vec<T> scale = broadcast(job.scale);
    bins.write(n / 2 + 1, [=](int64_t k) { return work[k] * scale; });
}

template <class T>
void transform(const Job<T>& job, const LaneRfft<T>& rfft, const Rows<const T, 2>& bins,
               const Rows<T, 1>& samples, ComplexVec<T>* work) {
    const int64_t n = job.n;
    const int32_t* const slots = rfft.slots();
    Vec<T>* const folded = rfft.samples(work);
    bins.read(job.available, [=](int64_t k, ComplexVec<T> bin) {
        if (__builtin_expect(k == 0 || 2 * k == n, false)) {
            folded[slots[k]] = bin.re;
        } else {
            folded[slots[k]] = bin.re - bin.im;
            folded[slots[n - k]] = bin.re + bin.im;
        }
    });
    for (int64_t j = job.available; j <= n - job.available; ++j) folded[slots[j]] = Vec<T>{};
    rfft.run(work);
    const Vec<T> scale = broadcast(job.scale);
    samples.write(n, [=](int64_t j) {
        return (2 * j <= n ? work[j].re - work[j].im : work[n - j].re + work[n - j].im) * scale;
    });
}

template <int InputParts, int OutputParts, class T>
void run_groups(const Job<T>& job, const LaneRfft<T>& rfft, int64_t begin, int64_t end) {
    constexpr int L = kLanes<T>;
    const int64_t count = job.signals.count();
    const Buffer<ComplexVec<T>> work(rfft.work_length());
    Rows<const T, InputParts> input{{}, job.input_stride};
    Rows<T, OutputParts> output{{}, job.output_stride};
    BatchCursor<2> signal(job.signals, begin * L);
    for (int64_t group = begin; group < end; ++group) {
        // Spare lanes repeat the last signal, which spares every loop a mask.
        for (int lane = 0; lane < L; ++lane) {
            input.starts[lane] = job.input + signal.offset(kInput);
            output.starts[lane] = job.output + signal.offset(kOutput);
            if (group * L + lane + 1 < count) signal.next();
        }
        transform(job, rfft, input, output, work.data());
    }
}

}  // namespace

template <class T>
void run_across_lanes(const Job<T>& job) {
    const auto rfft = cached_plan<LaneRfft<T>>(job.n);
    const int64_t groups = ceil_div(job.signals.count(), kLanes<T>);
    const int64_t grain = ceil_div(kSamplesPerThread, job.n * kLanes<T>);
    parallel_ranges(groups, grain, job.threads, [&](int64_t begin, int64_t end) {
        job.inverse ? run_groups<2, 1>(job, *rfft, begin, end) : run_groups<1, 2>(job, *rfft, begin, end);
    });
}

template void run_across_lanes(const Job<float>&);
template void run_across_lanes(const Job<double>&);

}  // namespace ascend_ops::fft
