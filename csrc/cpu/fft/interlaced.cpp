// The driver for lengths that the lanes divide. Lane l transforms samples l, l + L, l + 2 L and so on of one
// signal, and a last step across the lanes joins them in registers. It is the four-step FFT of a matrix one
// vector wide: memory is read in order, without a transposition, and the work is no larger than the signal.
#include "../buffer.h"
#include "../claims.h"
#include "job.h"
#include "lane_rfft.h"
#include "one_signal.h"
#include "roots.h"
#include "small_dft.h"
#include "stream.h"

namespace ascend_ops::fft {
namespace {

template <class T>
class InterlacedRfft final : public Plan {
    static constexpr int L = kLanes<T>;

public:
    static std::unique_ptr<const InterlacedRfft> make(int64_t n) {
        return std::make_unique<InterlacedRfft>(n);
    }

    explicit InterlacedRfft(int64_t n)
        : height_(n / L), columns_(LaneRfft<T>::make(height_)), twiddles_(ceil_div(rows(), L) * (L - 1)) {
        const Roots roots(n);
        for (int64_t group = 0; group * L < rows(); ++group) {
            for (int column = 1; column < L; ++column) {
                for (int lane = 0; lane < L; ++lane) {
                    const Complex<T> root = roots.at<T>((first_row(group) + lane) * column);
                    set_lane(twiddles_[group * (L - 1) + column - 1], lane, root);
                }
            }
        }
        for (int column = 0; column < L; ++column) {
            for (int i = 0; i < L / 2; ++i) {
                const Complex<T> root = roots.at<T>((height_ / 2 + i * height_) * column % n);
                middle_roots_[column][2 * i] = root.re;
                middle_roots_[column][2 * i + 1] = root.im;
            }
        }
    }

    int64_t work_length() const { return columns_->work_length(); }
    int64_t bytes() const override { return sizeof *this + columns_->bytes() + table_bytes(twiddles_); }

    template <bool Inverse>
    __attribute__((noinline)) void run(const Job<T>& job, const BatchCursor<2>& position,
                                       const BatchCursor<2>& next, ComplexVec<T>* work) const {
        const auto samples = columns_->samples(work);
        Source<T, Inverse>(job, position).read_all([=](int64_t row, Vec<T> x) { samples[row] = x; });
        columns_->run(work);
        const Sink<T, Inverse> sink(job, position);
        const int64_t height = height_, last_row = rows() - L;
        const ComplexVec<T>* twiddles = twiddles_.data();
        Stream next_input(job.input + next.offset(kInput)), next_output(job.output + next.offset(kOutput));
        for (int64_t first = 0; first < last_row + L; first += L, twiddles += L - 1) {
            const int64_t row = std::min(first, last_row);
            Vec<T> re[L], im[L];
#pragma GCC unroll 16
            for (int i = 0; i < L; ++i) re[i] = work[row + i].re;
            transpose(re);
#pragma GCC unroll 16
            for (int i = 0; i < L; ++i) im[i] = work[row + i].im;
            transpose(im);
            ComplexVec<T> bins[L];
            small_dft<L>(
                [&](int column) __attribute__((always_inline)) {
                    next_input.fetch<2 * kVectorBytes>();
                    const ComplexVec<T> z{re[column], im[column]};
                    return column == 0 ? z : z * twiddles[column - 1];
                },
                bins);
#pragma GCC unroll 8
            for (int i = 0; i < L / 2; ++i) {
                next_output.fetch<4 * kVectorBytes>();
                sink.template write_whole<false>(i * height + row, bins[i]);
                sink.template write_whole<true>((i + L / 2) * height + row, bins[i + L / 2]);
            }
        }
        if (height % 2 == 0) {
            const Vec<T> bins = middle_bins(reinterpret_cast<const T*>(&work[height / 2].re));
            sink.write_spaced(height / 2, height, bins);
        }
        sink.finish();
    }

private:
    // The middle row is real and has only L / 2 bins, so a product with their roots spares it a whole group.
    SIMD_INLINE Vec<T> middle_bins(const T* row) const {
        Vec<T> sums[2] = {};
#pragma GCC unroll 16
        for (int column = 0; column < L; ++column)
            sums[column % 2] = multiply_add(broadcast(row[column]), middle_roots_[column], sums[column % 2]);
        return sums[0] + sums[1];
    }

    // The columns are real, so the rows above the middle suffice. The last group overlaps the one before it.
    int64_t rows() const { return (height_ + 1) / 2; }
    int64_t first_row(int64_t group) const { return std::min(group * L, rows() - L); }

    int64_t height_;
    std::unique_ptr<const LaneRfft<T>> columns_;
    std::vector<ComplexVec<T>> twiddles_;  // [row group][column - 1]
    Vec<T> middle_roots_[L];               // [column], a bin in each pair of lanes
};

}  // namespace

template <class T>
void run_interlaced(const Job<T>& job) {
    const auto rfft = cached_plan<InterlacedRfft<T>>(job.n);
    const int64_t grain = ceil_div(kSamplesPerThread, job.n);
    parallel_claims(job.signals.count(), grain, job.threads, [&](Claims claims) {
        const Buffer<ComplexVec<T>> work(rfft->work_length());
        while (const auto signals = claims.next()) {
            BatchCursor<2> position(job.signals, signals.begin), next = position;
            for (int64_t i = signals.begin; i < signals.end; ++i, position.next()) {
                next.next();
                job.inverse ? rfft->template run<true>(job, position, next, work.data())
                            : rfft->template run<false>(job, position, next, work.data());
            }
        }
    });
}

template void run_interlaced(const Job<float>&);
template void run_interlaced(const Job<double>&);

}  // namespace ascend_ops::fft
