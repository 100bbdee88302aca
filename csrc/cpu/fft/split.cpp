// The driver for few or long signals: the four-step FFT, whose two halves are each shared among the threads.
#include "split.h"

#include "lane_rfft.h"
#include "one_signal.h"

namespace ascend_ops::fft {
namespace {

// The columns are real, so half the rows suffice: their bins past n / 2 are the conjugates of the missing
// ones.
template <class T>
class DirectSplit final : public SplitRfft<T> {
    static constexpr int L = kLanes<T>;

public:
    DirectSplit(int64_t height, int64_t width)
        : height_(height), columns_(LaneRfft<T>::make(height)), rows_(height, width, height / 2 + 1) {}

    TileMatrix<T> make_matrix(int threads) const override {
        return {height_ / 2 + 1, rows_.width(), threads};
    }
    int64_t bytes() const override { return columns_->bytes() + rows_.bytes(); }

    void run(const Job<T>& job, const BatchCursor<2>& position, const TileMatrix<T>& matrix) const override {
        const int threads = matrix.threads();
        for_each_panel<T>(ceil_div(rows_.width(), L), columns_->work_length(), threads, [&](Panel<T> panel) {
            job.inverse ? read_columns<true>({job, position}, panel)
                        : read_columns<false>({job, position}, panel);
            for (int i = 0; i < panel.groups; ++i) {
                columns_->run(panel.work(i));
                matrix.column_group(panel.first + i).fill(panel.work(i), height_ / 2 + 1);
            }
        });
        for_each_panel<T>(rows_.groups(), rows_.width(), threads, [&](Panel<T> panel) {
            for (int i = 0; i < panel.groups; ++i) {
                rows_.run(panel.first + i, matrix.row_group(panel.first + i), panel.work(i));
            }
            job.inverse ? write_rows<true>({job, position}, panel)
                        : write_rows<false>({job, position}, panel);
        });
        if (!job.inverse) Sink<T, false>(job, position).finish();
    }

private:
    template <bool Inverse>
    __attribute__((noinline)) void read_columns(const Source<T, Inverse> source, const Panel<T> panel) const {
        const int64_t height = height_, width = rows_.width();
        const Inputs<Vec<T>> first_group = columns_->samples(panel.buffer);
        for (int64_t row = 0, j = panel.first * L; row < height; ++row, j += width) {
            source.template prefetch<kPanelGroups * L>(j + kRowsAhead * width);
            Vec<T>* const slot = &first_group[row];
            for (int i = 0; i < panel.groups; ++i) slot[2 * i * panel.stride] = source.read(j + i * L);
        }
    }

    // Rows 0 and height / 2 are their own mirror images, so their mirrored bins are left out.
    template <bool Inverse>
    __attribute__((noinline)) void write_rows(const Sink<T, Inverse> sink, const Panel<T> panel) const {
        const int64_t height = height_, width = rows_.width();
        for (int64_t column = 0; column < width; ++column) {
            for (int i = 0; i < panel.groups; ++i) {
                const int64_t row = (panel.first + i) * L, k = row + column * height;
                // Only this panel's own lines: the next ones may be another thread's.
                if (row + L <= height / 2) sink.template prefetch<L>(k + kRowsAhead * height);
                const ComplexVec<T>& z = panel.work(i)[column];
                if (2 * column < width) {
                    sink.template write<false>(k, z, 0, std::min<int64_t>(L, height / 2 + 1 - row));
                } else {
                    const bool repeats = row == 0 && 2 * column > width;
                    sink.template write<true>(k, z, repeats, std::min<int64_t>(L, (height + 1) / 2 - row));
                }
            }
        }
    }

    int64_t height_;
    std::unique_ptr<const LaneRfft<T>> columns_;
    RowFft<T> rows_;
};

}  // namespace

template <class T>
std::unique_ptr<const SplitRfft<T>> SplitRfft<T>::make(int64_t n) {
    const Split split = cheapest_split(n, kLanes<T>);
    if (split.chirp) return make_chirp_split<T>(n, split.height, split.width);
    return std::make_unique<DirectSplit<T>>(split.height, split.width);
}

template <class T>
void run_split(const Job<T>& job) {
    const auto rfft = cached_plan<SplitRfft<T>>(job.n);
    // Whole signals go to each thread; those left over are shared, if long enough. The arithmetic is the
    // same.
    const int64_t count = job.signals.count();
    const int64_t shared = job.n >= 2 * kSamplesPerThread ? count % job.threads : 0;
    parallel_claims(count - shared, ceil_div(kSamplesPerThread, job.n), job.threads, [&](Claims claims) {
        const TileMatrix<T> matrix = rfft->make_matrix(1);
        claims.for_each(job.signals,
                        [&](const BatchCursor<2>& position) { rfft->run(job, position, matrix); });
    });
    if (shared == 0) return;
    const TileMatrix<T> matrix = rfft->make_matrix(job.threads);
    for (int64_t i = count - shared; i < count; ++i) rfft->run(job, {job.signals, i}, matrix);
}

template void run_split(const Job<float>&);
template void run_split(const Job<double>&);

}  // namespace ascend_ops::fft
