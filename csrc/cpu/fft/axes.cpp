// The batch goes through all steps a few slabs at a time, which stay in the cache between them.
#include "axes.h"

#include <algorithm>

#include "../buffer.h"
#include "../claims.h"
#include "complex.h"

namespace ascend_ops::fft {
namespace {

constexpr int64_t kCachedBytes = 128 << 10;
// A shorter spectrum is mirrored in the lanes, because its half fills too few vectors in memory.
constexpr int64_t kShortestMirrored = 128;

// Completes the spectra of real signals from their halves along the first step's axis, the innermost of all.
template <class T>
class Mirror {
public:
    Mirror(const std::vector<Axis>& axes, const std::vector<Step>& steps, bool conjugates)
        : axes_(axes), half_(steps[0]), sign_(conjugates ? -1 : 1) {}

    void run(T* from, T* to, int64_t axis) const {
        if (axis == half_.axis) return run_along(from, to);
        const int64_t size = axes_[axis].given, stride = axes_[axis].output_stride;
        for (int64_t i = 0; i < size; ++i) {
            run(from + i * stride, to + (axes_[axis].is_transformed && i > 0 ? size - i : i) * stride,
                axis - 1);
        }
    }

private:
    void run_along(T* from, T* to) const {
        constexpr int L = kLanes<T>;
        const int64_t n = half_.n, stride = axes_[half_.axis].output_stride;
        const T sign = sign_;
        int64_t k = 1;
        for (; stride == 2 && 2 * (k + L / 2 - 1) < n; k += L / 2) {
            const Vec<T> z = load(from + 2 * k) * interleave(broadcast(T(1)), broadcast(-sign)).first;
            store(to + 2 * (n - k) + 2 - L, shuffle<L>(z, z, [](int i) { return (kLanes<T> - 1 - i) ^ 1; }));
        }
        for (; 2 * k < n; ++k) {
            for (int64_t i = 0; i < stride; i += 2) {
                to[(n - k) * stride + i] = from[k * stride + i];
                to[(n - k) * stride + i + 1] = from[k * stride + i + 1] * -sign;
            }
        }
        if (sign > 0) return;
        for (int64_t i = 1; i < (n / 2 + 1) * stride; i += 2) from[i] = -from[i];
    }

    const std::vector<Axis>& axes_;
    Step half_;
    T sign_;
};

// `whole` is a copy, because each step changes the sizes of the axes. `spectrum` is null unless the steps
// need it.
template <class T>
void run_on_slabs(Transform<T> whole, T* spectrum, int threads) {
    auto& [from, window, output, is_real, axes, steps] = whole;
    const bool is_two_sided = is_real && steps[0].kind != Kind::ToHalf;
    const bool mirrors = is_two_sided && steps[0].n >= kShortestMirrored;
    const bool conjugates = steps[0].kind == Kind::Backward;
    int64_t Axis::* from_stride = &Axis::input_stride;
    for (const Step& step : steps) {
        const bool is_last_real = step.kind == Kind::FromHalf;
        const auto to_stride = spectrum && !is_last_real ? &Axis::spectrum_stride : &Axis::output_stride;
        Axis& along = axes[step.axis];
        Job<T> job;
        job.kind = is_two_sided && &step == &steps[0] ? Kind::ToHalf : mirrors ? Kind::Forward : step.kind;
        job.n = step.n;
        job.available = along.given;
        job.input = from;
        job.output = spectrum && !is_last_real ? spectrum : output;
        job.input_stride = along.given > 1 ? along.*from_stride : input_parts(job.kind);
        job.output_stride = along.*to_stride;
        for (const Axis& axis : axes) {
            if (&axis != &along) job.signals.add_outer(axis.given, {axis.*from_stride, axis.*to_stride});
        }
        job.window = window;
        job.scale = T(step.scale);
        job.threads = threads;
        if (is_two_sided && !mirrors && &step == &steps[0]) {
            job.is_two_sided = true, job.conjugates = conjugates;
            run_across_lanes<T, false>(job);
        } else {
            run_job(job);
        }
        along.is_transformed = true;
        along.given = job.kind == Kind::ToHalf && !job.is_two_sided ? step.n / 2 + 1 : step.n;
        from = job.output;
        from_stride = to_stride;
    }
    if (mirrors) Mirror<T>(axes, steps, conjugates).run(output, output, axes.size() - 1);
}

// Small dense slabs are each transformed whole in a lane, because their rows and columns fill too few lanes.
// Returns whether the transform is one of those, and is done.
template <class T>
bool run_small_slabs(const Transform<T>& transform, int64_t rank, int threads) {
    const auto& [input, window, output, is_real, axes, steps] = transform;
    if (rank > Slab::kMaxRank || steps.size() == 1 || steps.back().kind == Kind::FromHalf) return false;
    if (is_real && steps[0].axis > 0) return false;
    const int parts = is_real ? 1 : 2;
    bool is_transformed[Slab::kMaxRank] = {};
    double scale = 1;
    for (const Step& step : steps) {
        if (axes[step.axis].given != step.n) return false;
        is_transformed[step.axis] = true;
        scale *= step.scale;
    }
    Job<T> job;
    job.n = 1;
    for (int64_t i = 0; i < rank; job.n *= axes[i++].given) {
        if (axes[i].given > 1 && axes[i].input_stride != job.n * parts) return false;
    }
    for (size_t i = rank; i < axes.size(); ++i)
        job.signals.add_outer(axes[i].given, {axes[i].input_stride, axes[i].output_stride});
    const bool columns_fill_lanes =
        !is_real && axes[0].given % kLanes<T> == 0 && job.n > kLanes<T> * kLanes<T>;
    if (job.n * parts > Slab::kMaxSize || job.signals.count() < kLanes<T> || columns_fill_lanes) return false;
    for (int64_t i = rank - 1; i >= 0; --i) job.slab = job.slab.with_inner(axes[i].given, is_transformed[i]);
    job.kind = is_real ? Kind::ToHalf : steps[0].kind;
    job.is_two_sided = job.kind != steps[0].kind;
    job.conjugates = steps[0].kind == Kind::Backward;
    job.available = job.n;
    job.input = input, job.input_stride = parts;
    job.output = output, job.output_stride = 2;
    job.window = nullptr;
    // The sums grow by only one axis's length, as they do when each axis is scaled in its turn.
    job.scale = T(steps.back().scale);
    job.input_scale = T(scale / steps.back().scale);
    job.threads = threads;
    is_real ? run_across_lanes<T, false>(job) : run_across_lanes<T, true>(job);
    return true;
}

}  // namespace

template <class T>
void run_steps(Transform<T> transform, int threads) {
    std::vector<Axis>& axes = transform.axes;
    const std::vector<Step>& steps = transform.steps;
    const bool mirrors = transform.is_real && steps[0].kind != Kind::ToHalf;
    if (steps.size() == 1 && (!mirrors || steps[0].n < kShortestMirrored))
        return run_on_slabs<T>(std::move(transform), nullptr, threads);

    // A slab is everything inside the outermost transformed axis. One more axis counts the slabs of a task.
    int64_t rank = 0, slab_values = 2;
    for (const Step& step : steps) rank = std::max(rank, step.axis + 1);
    if (run_small_slabs(transform, rank, threads)) return;
    Batch<2> batch, others;
    for (size_t i = rank; i < axes.size(); ++i)
        batch.add_outer(axes[i].given, {axes[i].input_stride, axes[i].output_stride});
    axes.resize(rank);
    for (int64_t i = 0; i < rank; ++i) {
        const auto step =
            std::find_if(steps.begin(), steps.end(), [&](const Step& s) { return s.axis == i; });
        axes[i].spectrum_stride = slab_values;
        slab_values *= step == steps.end() || step->kind == Kind::FromHalf ? axes[i].given : step->n;
    }
    const auto is_too_small = [&](int64_t slabs) {
        return slabs * slab_values * int64_t(sizeof(T)) < kCachedBytes;
    };
    // A short dimension of the batch joins the slab, or each task would be tiny.
    int dim = 0;
    for (; dim + 1 < batch.rank && is_too_small(batch.sizes[dim]); slab_values *= batch.sizes[dim++])
        axes.push_back(
            {batch.sizes[dim], batch.strides[dim][kInput], batch.strides[dim][kOutput], slab_values});
    for (int i = dim + 1; i < batch.rank; ++i) others.add_outer(batch.sizes[i], batch.strides[i]);
    const int64_t run = batch.rank ? batch.sizes[dim] : 1;
    const auto stride = batch.rank ? batch.strides[dim] : Batch<2>::Offsets{};
    int64_t slabs = 1;
    while (slabs < run && is_too_small(slabs)) slabs *= 2;
    axes.push_back({0, stride[kInput], stride[kOutput], slab_values});

    const int64_t pieces = ceil_div(run, slabs), tasks = pieces * others.count();
    const bool needs_spectrum = steps.back().kind == Kind::FromHalf;
    const auto run_tasks = [&](int64_t first, int64_t count, int sharers, int each) {
        parallel_claims(count, ceil_div(kSamplesPerThread, slabs * slab_values), sharers, [&](Claims claims) {
            const Buffer<T> spectrum(needs_spectrum ? std::min(slabs, run) * slab_values : 0);
            claims.for_each([&](int64_t task) {
                const BatchCursor<2> position(others, (first + task) / pieces);
                const int64_t start = (first + task) % pieces * slabs;
                Transform<T> part = transform;
                part.input += position.offset(kInput) + start * stride[kInput];
                part.output += position.offset(kOutput) + start * stride[kOutput];
                part.axes.back().given = std::min(slabs, run - start);
                run_on_slabs(std::move(part), needs_spectrum ? spectrum.data() : nullptr, each);
            });
        });
    };
    // Whole tasks go to each thread, and those left over are shared. The arithmetic is the same.
    const int64_t shared = slabs > 1 ? 0 : tasks % threads;
    run_tasks(0, tasks - shared, threads, 1);
    run_tasks(tasks - shared, shared, 1, threads);
}

template void run_steps(Transform<float>, int);
template void run_steps(Transform<double>, int);

}  // namespace ascend_ops::fft
