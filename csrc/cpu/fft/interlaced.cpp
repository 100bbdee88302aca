// The driver for lengths that the lanes divide. Lane l transforms samples l, l + L, l + 2 L and so on of one
// signal, and a last step across the lanes joins them in registers. It is the four-step FFT of a matrix one
// vector wide: memory is read in order, without a transposition, and the work is no larger than the signal.
#include "../buffer.h"
#include "../claims.h"
#include "ends.h"
#include "job.h"
#include "lane_rfft.h"
#include "roots.h"
#include "small_dft.h"
#include "stream.h"

namespace ascend_ops::fft {
namespace {

template <class T, bool IsComplex>
class Interlaced final : public Plan {
    static constexpr int L = kLanes<T>;

public:
    static std::unique_ptr<const Interlaced> make(int64_t n) { return std::make_unique<Interlaced>(n); }

    explicit Interlaced(int64_t n)
        : height_(n / L),
          columns_(LaneTransform<T, IsComplex>::make(height_)),
          twiddles_(ceil_div(rows(), L) * (L - 1)) {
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

    template <class From, class To>
    __attribute__((noinline)) void run(const From source, const To sink, Stream next_input,
                                       Stream next_output, ComplexVec<T>* work) const {
        const auto samples = columns_->inputs(work);
        source.read_all([=](int64_t row, auto x) { samples[row] = x; });
        columns_->run(work);
        const int64_t height = height_, last_row = rows() - L;
        const ComplexVec<T>* twiddles = twiddles_.data();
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
        if constexpr (!IsComplex) {
            const T* const middle = reinterpret_cast<const T*>(&work[height / 2].re);
            if (height % 2 == 0) sink.write_spaced(height / 2, height, middle_bins(middle));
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

    // For real columns the rows above the middle suffice. The last group overlaps the one before it.
    int64_t rows() const { return IsComplex ? height_ : (height_ + 1) / 2; }
    int64_t first_row(int64_t group) const { return std::min(group * L, rows() - L); }

    int64_t height_;
    std::unique_ptr<const LaneTransform<T, IsComplex>> columns_;
    std::vector<ComplexVec<T>> twiddles_;  // [row group][column - 1]
    Vec<T> middle_roots_[L];               // [column], a bin in each pair of lanes
};

}  // namespace

template <class T, bool IsComplex>
void run_interlaced(const Job<T>& job) {
    const auto fft = cached_plan<Interlaced<T, IsComplex>>(job.n);
    const int64_t grain = ceil_div(kSamplesPerThread, job.n);
    parallel_claims(job.signals.count(), grain, job.threads, [&](Claims claims) {
        const Buffer<ComplexVec<T>> work(fft->work_length());
        while (const auto signals = claims.next()) {
            BatchCursor<2> position(job.signals, signals.begin), next = position;
            for (int64_t i = signals.begin; i < signals.end; ++i, position.next()) {
                next.next();
                with_ends<IsComplex>(job, position, [&](auto source, auto sink) {
                    fft->run(source, sink, Stream(job.input, next.offset(kInput)),
                             Stream(job.output, next.offset(kOutput)), work.data());
                });
            }
        }
    });
}

template void run_interlaced<float, false>(const Job<float>&);
template void run_interlaced<float, true>(const Job<float>&);
template void run_interlaced<double, false>(const Job<double>&);
template void run_interlaced<double, true>(const Job<double>&);

}  // namespace ascend_ops::fft
