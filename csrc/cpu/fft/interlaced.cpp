// The driver for dense signals of a length that a width divides: a few of them share the lanes.
#include "../buffer.h"
#include "../claims.h"
#include "interlaced_fft.h"
#include "interlaced_rfft.h"
#include "job.h"
#include "register_fft.h"

namespace ascend_ops::fft {
namespace {

// Makes a signal dense, with its padding and its window.
template <class T>
NOT_INLINED void stage(const Job<T>& job, const T* input, T* __restrict to, int64_t values) {
    const int64_t count = job.available, stride = job.input_stride;
    const int parts = input_parts(job.kind);
    if (stride != parts && parts == 2) {
        for (int64_t j = 0; j < count; ++j) std::memcpy(to + 2 * j, input + j * stride, 2 * sizeof(T));
    } else if (stride != parts) {
        for (int64_t j = 0; j < count; ++j) to[j] = input[j * stride];
        for (int64_t j = 0; job.window && j < count; ++j) to[j] *= job.window[j];
    } else if (const T* const window = job.window) {
        for (int64_t j = 0; j < count; ++j) to[j] = input[j] * window[j];
    } else {
        std::copy_n(input, count * parts, to);
    }
    std::fill(to + count * parts, to + values, T(0));
}

// One thread's scratch, and its walk through the batch.
template <class T, int Count>
class Worker {
public:
    using Transform = FunctionRef<void(const Block<T, Count>&, ComplexVec<T>*)>;

    Worker(const Job<T>& job, Transform transform, int64_t work_length, int64_t groups)
        : job_(job),
          transform_(transform),
          values_(job.kind == Kind::FromHalf ? job.n + 2 : job.n * input_parts(job.kind)),
          pitch_(round_up(values_, kLanes<T>)),
          is_dense_(!job.window && job.input_stride == input_parts(job.kind) &&
                    job.available * input_parts(job.kind) == values_),
          most_(std::min<int64_t>(groups, groups_in_a_block<T>(work_length))),
          work_(most_ * work_length),
          stage_(is_dense_ ? 0 : most_ * Count * pitch_) {
        for (int i = 0; i < Count; ++i) staged_.starts[i] = stage_.data() + i * pitch_;
        staged_.step = Count * pitch_;
    }

    // Transforms groups [begin, end) of the batch.
    void run(int64_t begin, int64_t end) const {
        const Batch<2>& signals = job_.signals;
        const int64_t count = signals.count();
        const auto apart = signals.rank ? signals.strides[0] : Batch<2>::Offsets{};
        while (begin < end) {
            Groups<const T, Count> input{{}, Count * apart[kInput]};
            Groups<T, Count> output{{}, Count * apart[kOutput]};
            BatchCursor<2> position(signals, begin * Count);
            const int64_t evenly_spaced = std::clamp<int64_t>(position.left_in_run() / Count, 1, end - begin);
            for (int i = 0; i < Count; ++i) {
                input.starts[i] = job_.input + position.offset(kInput);
                output.starts[i] = job_.output + position.offset(kOutput);
                if (begin * Count + i + 1 < count) position.next();  // spare lanes repeat the last signal
            }
            for (int64_t left = evenly_spaced; left > 0; left -= most_) {
                run_block(input, output, std::min(left, most_));
                input.skip(most_), output.skip(most_);
            }
            begin += evenly_spaced;
        }
    }

private:
    void run_block(const Groups<const T, Count>& input, const Groups<T, Count>& output,
                   int64_t groups) const {
        for (int64_t i = 0; !is_dense_ && i < groups * Count; ++i)
            stage(job_, input.starts[i % Count] + i / Count * input.step, &stage_[i * pitch_], values_);
        transform_({is_dense_ ? input : staged_, output, groups, job_.scale, job_.sign(),
                    Stream(output.starts[0]), Stream(input.starts[0], groups * input.step)},
                   work_.data());
    }

    const Job<T>& job_;
    Transform transform_;
    int64_t values_, pitch_;  // of one whole input signal
    bool is_dense_;
    int64_t most_;  // groups in a block
    Buffer<ComplexVec<T>> work_;
    Buffer<T> stage_;
    Groups<const T, Count> staged_;
};

template <class Fft, class T>
void run_all(const Job<T>& job) {
    constexpr int kCount = Fft::kCount;
    const auto fft = cached_plan<Fft>(job.n);
    const auto transform = [&](const Block<T, kCount>& block, ComplexVec<T>* work) { fft->run(block, work); };
    const int64_t groups = ceil_div(job.signals.count(), kCount);
    parallel_claims(groups, ceil_div(kSamplesPerThread, job.n * kCount), job.threads, [&](Claims claims) {
        const Worker<T, kCount> worker(job, transform, fft->work_length(), groups);
        while (const auto claim = claims.next()) worker.run(claim.begin, claim.end);
    });
}

}  // namespace

template <class T>
void run_interlaced(const Job<T>& job, int width) {
    if (job.kind == Kind::ToHalf) return run_all<InterlacedRfft<T, false>>(job);
    if (job.kind == Kind::FromHalf) return run_all<InterlacedRfft<T, true>>(job);
    if (width == kWidth<T>) return run_all<InterlacedFft<T, kWidth<T>>>(job);
    run_all<InterlacedFft<T, kNarrowWidth<T>>>(job);
}

template <class T>
void run_in_registers(const Job<T>& job) {
    constexpr int W = kLanes<T> / 2;
    if (width_in_registers<T>(job.n) == W) return run_all<RegisterFft<T, W>>(job);
    if constexpr (W > 2) run_all<RegisterFft<T, W / 2>>(job);
}

template void run_in_registers(const Job<float>&);
template void run_in_registers(const Job<double>&);
template void run_interlaced(const Job<float>&, int);
template void run_interlaced(const Job<double>&, int);

}  // namespace ascend_ops::fft
