// The driver for few or long signals: the four-step FFT, whose two halves are each shared among the threads.
#include "split.h"

#include "ends.h"
#include "lane_rfft.h"

namespace ascend_ops::fft {
namespace {

// For real columns half the rows suffice: their bins past n / 2 are the conjugates of the missing ones.
template <class T, bool IsComplex>
class DirectSplit final : public SplitFft<T, IsComplex> {
    static constexpr int L = kLanes<T>;

public:
    DirectSplit(int64_t height, int64_t width)
        : height_(height),
          columns_(LaneTransform<T, IsComplex>::make(height)),
          rows_(height, width, kept_rows()) {}

    TileMatrix<T> make_matrix(int threads) const override { return {kept_rows(), rows_.width(), threads}; }
    int64_t bytes() const override { return columns_->bytes() + rows_.bytes(); }

    void run(const Job<T>& job, const BatchCursor<2>& position, const TileMatrix<T>& matrix) const override {
        const int threads = matrix.threads();
        for_each_panel<T>(ceil_div(rows_.width(), L), columns_->work_length(), threads, [&](Panel<T> panel) {
            with_ends<IsComplex>(job, position, [&](auto source, auto) { read_columns(source, panel); });
            for (int i = 0; i < panel.groups; ++i) {
                columns_->run(panel.work(i));
                matrix.column_group(panel.first + i).fill(panel.work(i), kept_rows());
            }
        });
        for_each_panel<T>(rows_.groups(), rows_.width(), threads, [&](Panel<T> panel) {
            for (int i = 0; i < panel.groups; ++i) {
                rows_.run(panel.first + i, matrix.row_group(panel.first + i), panel.work(i));
            }
            with_ends<IsComplex>(job, position, [&](auto, auto sink) { write_rows(sink, panel); });
        });
        with_ends<IsComplex>(job, position, [](auto, auto sink) { sink.finish(); });
    }

private:
    int64_t kept_rows() const { return IsComplex ? height_ : height_ / 2 + 1; }

    template <class From>
    __attribute__((noinline)) void read_columns(const From source, const Panel<T> panel) const {
        const int64_t height = height_, width = rows_.width();
        const auto first_group = columns_->inputs(panel.buffer);
        for (int64_t row = 0, j = panel.first * L; row < height; ++row, j += width) {
            source.template prefetch<kPanelGroups * L>(j + kRowsAhead * width);
            auto* const slot = &first_group[row];
            for (int i = 0; i < panel.groups; ++i)
                slot[(IsComplex ? 1 : 2) * i * panel.stride] = source.read(j + i * L);
        }
    }

    // If the columns are real, rows 0 and height / 2 are their own mirror images, so their mirrored bins are
    // left out.
    template <class To>
    __attribute__((noinline)) void write_rows(const To sink, const Panel<T> panel) const {
        const int64_t height = height_, width = rows_.width(), kept = kept_rows();
        for (int64_t column = 0; column < width; ++column) {
            for (int i = 0; i < panel.groups; ++i) {
                const int64_t row = (panel.first + i) * L, k = row + column * height;
                // Prefetch only this panel's own cache lines: the next ones may be another thread's.
                if (row + L <= kept) sink.template prefetch<L>(k + kRowsAhead * height);
                const ComplexVec<T>& z = panel.work(i)[column];
                if (IsComplex || 2 * column < width) {
                    sink.template write<false>(k, z, 0, std::min<int64_t>(L, kept - row));
                } else {
                    const bool repeats = row == 0 && 2 * column > width;
                    sink.template write<true>(k, z, repeats, std::min<int64_t>(L, (height + 1) / 2 - row));
                }
            }
        }
    }

    int64_t height_;
    std::unique_ptr<const LaneTransform<T, IsComplex>> columns_;
    RowFft<T> rows_;
};

}  // namespace

template <class T, bool IsComplex>
std::unique_ptr<const SplitFft<T, IsComplex>> SplitFft<T, IsComplex>::make(int64_t n) {
    const Split split = cheapest_split(n, kLanes<T>, IsComplex);
    if (split.chirp) return make_chirp_split<T, IsComplex>(n, split.height, split.width);
    return std::make_unique<DirectSplit<T, IsComplex>>(split.height, split.width);
}

template <class T, bool IsComplex>
void run_split(const Job<T>& job) {
    const auto fft = cached_plan<SplitFft<T, IsComplex>>(job.n);
    // Whole signals go to each thread; those left over are shared, if long enough. The arithmetic is the
    // same.
    const int64_t count = job.signals.count();
    const int64_t shared = job.n >= 2 * kSamplesPerThread ? count % job.threads : 0;
    parallel_claims(count - shared, ceil_div(kSamplesPerThread, job.n), job.threads, [&](Claims claims) {
        const TileMatrix<T> matrix = fft->make_matrix(1);
        claims.for_each(job.signals,
                        [&](const BatchCursor<2>& position) { fft->run(job, position, matrix); });
    });
    if (shared == 0) return;
    const TileMatrix<T> matrix = fft->make_matrix(job.threads);
    for (int64_t i = count - shared; i < count; ++i) fft->run(job, {job.signals, i}, matrix);
}

template void run_split<float, false>(const Job<float>&);
template void run_split<float, true>(const Job<float>&);
template void run_split<double, false>(const Job<double>&);
template void run_split<double, true>(const Job<double>&);

}  // namespace ascend_ops::fft
