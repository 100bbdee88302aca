// The driver for many signals: each group of as many as there are lanes is read, transformed and written.
#include "../buffer.h"
#include "../claims.h"
#include "job.h"
#include "lane_rfft.h"
#include "rows.h"

namespace ascend_ops::fft {
namespace {

// How far ahead memory is asked for. Less does not cover its latency when a group of short rows is soon done.
constexpr int64_t kBytesAhead = 4096;
constexpr size_t kShortRowBytes = 512;

// What a group prefetches while it reads, and while it writes.
struct Ahead {
    Stream output, input;
};

template <class T>
void transform(const Job<T>& job, const LaneRfft<T>& rfft, const Rows<const T, 1>& samples,
               const Rows<T, 2>& bins, Ahead ahead, ComplexVec<T>* work) {
    const int64_t n = job.n;

    const auto x = rfft.inputs(work);
    if (job.window || job.input_scale != 1) {
        const T* const factors = job.window ? job.window : &job.input_scale;
        const int64_t step = job.window ? 1 : 0;
        samples.read(job.available, ahead.output,
                     [=](int64_t j, Vec<T> sample) { x[j] = sample * factors[j * step]; });
    } else {
        samples.read(job.available, ahead.output, [=](int64_t j, Vec<T> sample) { x[j] = sample; });
    }
    for (int64_t j = job.available; j < n; ++j) x[j] = Vec<T>{};
    rfft.run(work);
    const int64_t count = job.is_two_sided ? n : rfft.bins();
    Stream rest_of_output = ahead.output.after(n * kVectorBytes);  // reading asked for only half
    for (int64_t k = rfft.bins(); k < count; ++k) {
        rest_of_output.fetch<2 * kVectorBytes>();
        work[k] = conj(work[n - k]);
    }
    const Vec<T> scale = broadcast(job.scale), signed_scale = job.conjugates ? -scale : scale;
    bins.write(count, ahead.input,
               [=](int64_t k) { return ComplexVec<T>{work[k].re * scale, work[k].im * signed_scale}; });
}

template <class T>
void transform(const Job<T>& job, const LaneRfft<T>& rfft, const Rows<const T, 2>& bins,
               const Rows<T, 1>& samples, Ahead ahead, ComplexVec<T>* work) {
    const int64_t n = job.n;

    const auto folded = rfft.inputs(work);
    bins.read(job.available, ahead.output, [=](int64_t k, ComplexVec<T> bin) {
        if (__builtin_expect(k == 0 || 2 * k == n, false)) {
            folded[k] = bin.re;
        } else {
            folded[k] = bin.re - bin.im;
            folded[n - k] = bin.re + bin.im;
        }
    });
    for (int64_t j = job.available; j <= n - job.available; ++j) folded[j] = Vec<T>{};
    rfft.run(work);
    const Vec<T> scale = broadcast(job.scale);
    samples.write(n, ahead.input, [=](int64_t j) {
        return (2 * j <= n ? work[j].re - work[j].im : work[n - j].re + work[n - j].im) * scale;
    });
}

template <class T>
void transform(const Job<T>& job, const LaneFft<T>& fft, const Rows<const T, 2>& input,
               const Rows<T, 2>& output, Ahead ahead, ComplexVec<T>* work) {
    const Vec<T> sign = broadcast(job.sign()), scale = broadcast(job.scale), signed_scale = scale * sign;
    const Vec<T> input_scale = broadcast(job.input_scale), signed_input_scale = input_scale * sign;
    const auto x = fft.inputs(work);
    input.read(job.available, ahead.output,
               [=](int64_t j, ComplexVec<T> z) { x[j] = {z.re * input_scale, z.im * signed_input_scale}; });
    for (int64_t j = job.available; j < job.n; ++j) x[j] = zeros<T>();
    fft.run(work);
    output.write(job.n, ahead.input,
                 [=](int64_t k) { return ComplexVec<T>{work[k].re * scale, work[k].im * signed_scale}; });
}

template <int InputParts, int OutputParts, class T, class Fft>
void run_groups(const Job<T>& job, const Fft& fft, int64_t begin, int64_t end, ComplexVec<T>* work) {
    constexpr int L = kLanes<T>;
    const int64_t count = job.signals.count();
    Rows<const T, InputParts> input{{}, job.input_stride};
    Rows<T, OutputParts> output{{}, job.output_stride};
    const int64_t run = job.signals.rank > 0 ? job.signals.sizes[0] : 1;
    const auto step = job.signals.rank > 0 ? job.signals.strides[0] : Batch<2>::Offsets{};
    // A Stream takes the next rows to be dense. Short ones with gaps need more, and are few enough lines.
    const int64_t span = (job.available - 1) * job.input_stride + InputParts;
    const bool has_gaps = step[kInput] > job.available * InputParts && span * sizeof(T) <= kShortRowBytes;
    const int64_t rows_ahead = L * (kBytesAhead / (job.n * InputParts * kVectorBytes));
    BatchCursor<2> signal(job.signals, begin * L);
    for (int64_t group = begin, evenly_spaced = 0; group < end; ++group) {
        if (evenly_spaced > 0) {
            --evenly_spaced;
            for (int lane = 0; lane < L; ++lane) {
                input.starts[lane] += L * step[kInput];
                output.starts[lane] += L * step[kOutput];
            }
        } else {
            const int64_t lanes = std::min<int64_t>(L, count - group * L), whole = signal.left_in_run() / L;
            // A group starts at an even signal, so runs of even length keep each pair of lanes together.
            const int together = whole > 0 ? L : lanes == L && run % 2 == 0 ? 2 : 1;
            input.neighbours = step[kInput] == InputParts ? together : 1;
            output.neighbours = step[kOutput] == OutputParts ? together : 1;
            for (int lane = 0; lane < lanes;) {
                const int64_t length = std::min(lanes - lane, signal.left_in_run());
                const T* from = job.input + signal.offset(kInput);
                T* to = job.output + signal.offset(kOutput);
                for (int64_t i = 0; i < length; ++i, ++lane, from += step[kInput], to += step[kOutput])
                    input.starts[lane] = opaque(from), output.starts[lane] = to;
                signal.skip(whole > 0 ? whole * L : length);
            }
            // Spare lanes repeat the last signal, so no loop needs a mask.
            for (int lane = lanes; lane < L; ++lane)
                input.starts[lane] = input.starts[lane - 1], output.starts[lane] = output.starts[lane - 1];
            evenly_spaced = whole - 1;
        }
        if (has_gaps) input.prefetch((L + rows_ahead) * step[kInput], span);
        const Ahead ahead{Stream(output.starts[0], rows_ahead * step[kOutput]),
                          Stream(input.starts[L - 1], (1 + rows_ahead) * step[kInput])};
        transform(job, fft, input, output, ahead, work);
    }
}

// Transforms whole groups of neighbouring columns. The first and the last pass move the data themselves.
template <class T>
void run_columns(const Job<T>& job, const LaneFft<T>& fft) {
    constexpr int L = kLanes<T>;
    Batch<2> groups;
    groups.add_outer(job.signals.sizes[0] / L, {2 * L, 2 * L});
    for (int i = 1; i < job.signals.rank; ++i) groups.add_outer(job.signals.sizes[i], job.signals.strides[i]);
    const auto step = groups.rank > 0 ? groups.strides[0] : Batch<2>::Offsets{};
    const int64_t most = groups_in_a_block<T>(job.n);
    const Vec<T> scale = broadcast(job.scale), signed_scale = scale * job.sign();
    parallel_claims(groups.count(), ceil_div(kSamplesPerThread, job.n * L), job.threads, [&](Claims claims) {
        const Buffer<ComplexVec<T>> work(most * job.n);
        while (const auto claim = claims.next()) {
            BatchCursor<2> position(groups, claim.begin);
            for (int64_t left = claim.end - claim.begin, count; left > 0;
                 left -= count, position.skip(count)) {
                count = std::min({most, left, position.left_in_run()});
                const T* const from = job.input + position.offset(kInput);
                T* const to = job.output + position.offset(kOutput);
                const Stream next_block(from, count * step[kInput] + L);
                fft.run_between(
                    Reading<T, 2>{{{from, from + L}},
                                  job.input_stride,
                                  step[kInput],
                                  job.sign(),
                                  next_block,
                                  job.input_stride,
                                  step[kInput]},
                    [output = Pieces<T, 2>{{to, to + L}}, apart = step[kOutput], stride = job.output_stride,
                     scale, signed_scale](int64_t group, int64_t k, ComplexVec<T> z) INLINED {
                        output.store(group * apart + k * stride, {z.re * scale, z.im * signed_scale});
                    },
                    count, work.data());
            }
        }
    });
}

template <int InputParts, int OutputParts, class T, class Fft>
void run_all(const Job<T>& job, const Fft& fft) {
    const int64_t groups = ceil_div(job.signals.count(), kLanes<T>);
    const int64_t grain = ceil_div(kSamplesPerThread, job.n * kLanes<T>);
    parallel_claims(groups, grain, job.threads, [&](Claims claims) {
        const Buffer<ComplexVec<T>> work(std::max(fft.work_length(), job.is_two_sided ? job.n : 0));
        while (const auto claim = claims.next()) {
            run_groups<InputParts, OutputParts>(job, fft, claim.begin, claim.end, work.data());
        }
    });
}

}  // namespace

template <class T, bool IsComplex>
void run_across_lanes(const Job<T>& job) {
    using Fft = LaneTransform<T, IsComplex>;
    const auto fft = job.slab.is_empty() ? cached_plan<Fft>(job.n)
                     : job.is_two_sided  ? cached_plan<Fft, TwoSidedSlab>(job.slab.key())
                                         : cached_plan<Fft, Slab>(job.slab.key());
    const Batch<2>& signals = job.signals;
    const bool reads_columns = signals.rank > 0 && signals.strides[0][kInput] == input_parts(job.kind);
    const bool writes_columns = signals.rank > 0 && signals.strides[0][kOutput] == output_parts(job.kind);
    const bool moves_itself = IsComplex && reads_columns && writes_columns && job.available == job.n;
    const auto run = [&](const Job<T>& part) {
        if constexpr (IsComplex) {
            if (moves_itself && part.signals.sizes[0] % kLanes<T> == 0) return run_columns(part, *fft);
            run_all<2, 2>(part, *fft);
        } else {
            job.kind == Kind::FromHalf ? run_all<2, 1>(part, *fft) : run_all<1, 2>(part, *fft);
        }
    };
    // Neighbouring columns move as whole vectors, but not in a group that spans two matrices.
    const bool are_columns = moves_itself || (signals.rank > 1 && (reads_columns || writes_columns));
    const int64_t rest = are_columns ? signals.sizes[0] % kLanes<T> : 0;
    if (rest == 0 || rest == signals.sizes[0]) return run(job);
    Job<T> part = job;
    const int64_t whole = part.signals.sizes[0] -= rest;
    run(part);
    part.signals.sizes[0] = rest;
    part.input += whole * signals.strides[0][kInput];
    part.output += whole * signals.strides[0][kOutput];
    run(part);
}

template void run_across_lanes<float, false>(const Job<float>&);
template void run_across_lanes<float, true>(const Job<float>&);
template void run_across_lanes<double, false>(const Job<double>&);
template void run_across_lanes<double, true>(const Job<double>&);

}  // namespace ascend_ops::fft
