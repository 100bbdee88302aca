// The driver for few or long signals: the four-step FFT, of the signal itself or of Bluestein's convolution.
#include "four_step.h"
#include "job.h"
#include "lane_rfft.h"
#include "one_signal.h"

namespace ascend_ops::fft {
namespace {

// Groups that are read or written together, so that a visit to a row of the signal uses whole cache lines.
constexpr int64_t kPanel = std::max(1, 128 / kVectorBytes);

// Calls body(first group, groups, work) for every panel. work(i) is `length` elements for its i-th group.
template <class T, class Body>
void for_each_panel(int64_t groups, int64_t length, int threads, const Body& body) {
    const int64_t stride = round_up(length, kLanes<T>) + 1;
    const int64_t grain = ceil_div(kSamplesPerThread, 2 * length * kLanes<T>);
    parallel_ranges(groups, grain, threads, [&](int64_t begin, int64_t end) {
        const Buffer<ComplexVec<T>> work(kPanel * stride);
        for (int64_t first = begin; first < end; first += kPanel) {
            body(first, std::min(kPanel, end - first), [&](int64_t i) { return &work[i * stride]; });
        }
    });
}

template <class T>
class SplitRfft : public Plan {
public:
    static std::unique_ptr<const SplitRfft> make(int64_t n);
    virtual TileMatrix<T> make_matrix() const = 0;
    virtual void run(const Signal<T>& signal, const TileMatrix<T>& matrix, int threads) const = 0;
};

// The columns are real, so half the rows suffice: their bins past n / 2 are the conjugates of the missing
// ones.
template <class T>
class DirectSplit final : public SplitRfft<T> {
    static constexpr int L = kLanes<T>;

public:
    DirectSplit(int64_t height, int64_t width)
        : height_(height), columns_(LaneRfft<T>::make(height)), rows_(height, width, height / 2 + 1) {}

    TileMatrix<T> make_matrix() const override { return {height_ / 2 + 1, rows_.width()}; }

    void run(const Signal<T>& signal, const TileMatrix<T>& matrix, int threads) const override {
        const int64_t height = height_, width = rows_.width();
        const int32_t* const slots = columns_->slots();
        for_each_panel<T>(ceil_div(width, L), columns_->work_length(), threads,
                          [&](int64_t first, int64_t groups, const auto& work) {
                              for (int64_t row = 0; row < height; ++row) {
                                  for (int64_t i = 0; i < groups; ++i) {
                                      columns_->samples(work(i))[slots[row]] =
                                          signal.read(row * width + (first + i) * L);
                                  }
                              }
                              for (int64_t i = 0; i < groups; ++i) {
                                  columns_->run(work(i));
                                  matrix.column_group(first + i).fill(work(i), height / 2 + 1);
                              }
                          });
        for_each_panel<T>(rows_.groups(), width, threads,
                          [&](int64_t first, int64_t groups, const auto& work) {
                              for (int64_t i = 0; i < groups; ++i)
                                  rows_.run(first + i, matrix.row_group(first + i), work(i));
                              for (int64_t column = 0; column < width; ++column) {
                                  for (int64_t i = 0; i < groups; ++i)
                                      write(signal, (first + i) * L, column, work(i)[column]);
                              }
                          });
    }

    int64_t bytes() const override { return columns_->bytes() + rows_.bytes(); }

private:
    // Rows 0 and height / 2 are their own mirror images, so only their direct bins are written.
    SIMD_INLINE void write(const Signal<T>& signal, int64_t row, int64_t column, ComplexVec<T> z) const {
        const int64_t width = rows_.width(), k = row + column * height_;
        if (2 * column < width) return signal.write(k, z, 0, std::min<int64_t>(L, height_ / 2 + 1 - row));
        if (2 * column == width && row == 0) signal.write(k, z, 0, 1);
        const int mirrored = std::min<int64_t>(L, (height_ + 1) / 2 - row);
        signal.write(height_ * width - k - (L - 1), {reverse(z.re), -reverse(z.im)}, L - mirrored,
                     L - (row == 0));
    }

    int64_t height_;
    std::unique_ptr<const LaneRfft<T>> columns_;
    RowFft<T> rows_;
};

// Bluestein's algorithm as in lane_rfft.cpp. The transform back is a four-step FFT of the transposed matrix,
// so its first step follows the last step of the forward one without leaving the cache. `width` is whole
// groups.
template <class T>
class ChirpSplit final : public SplitRfft<T> {
    static constexpr int L = kLanes<T>;

public:
    ChirpSplit(int64_t n, int64_t height, int64_t width)
        : n_(n),
          rows_(height, width, height),
          columns_(width, height, width),
          chirp_(columns_.groups() * chirp_rows()),
          filter_(rows_.groups() * width) {
        const int64_t length = height * width;
        std::vector<ComplexVec<T>> filter(length / L);
        for_each_chirp<T>(n, [&](int64_t j, Complex<T> c) {
            set_lane(chirp_[j % width / L * chirp_rows() + j / width], j % L, c);
            const Complex<T> tap{c.re / length, -c.im / length};
            if (j <= n / 2) set_lane(filter[j / L], j % L, tap);
            if (j > 0) set_lane(filter[(length - j) / L], (length - j) % L, tap);
        });
        const TileMatrix<T> matrix = make_matrix();
        transform_columns(matrix, height, 1,
                          [&](int64_t row, int64_t group) { return filter[row * width / L + group]; });
        for (int64_t group = 0; group < rows_.groups(); ++group) {
            rows_.run(group, matrix.row_group(group), &filter_[group * width]);
        }
    }

    TileMatrix<T> make_matrix() const override { return {columns_.width(), rows_.width()}; }

    void run(const Signal<T>& signal, const TileMatrix<T>& matrix, int threads) const override {
        const int64_t height = columns_.width(), width = rows_.width(), bins = n_ / 2 + 1,
                      rows = chirp_rows();
        transform_columns(matrix, rows, threads, [&](int64_t row, int64_t group) {
            return chirp_[group * rows + row] * signal.read(row * width + group * L);
        });
        convolve_rows(matrix, threads);
        for_each_panel<T>(
            columns_.groups(), height, threads, [&](int64_t first, int64_t groups, const auto& work) {
                for (int64_t i = 0; i < groups; ++i)
                    columns_.run(first + i, matrix.column_group(first + i), work(i));
                for (int64_t row = 0; row * width < bins; ++row) {
                    for (int64_t i = 0, k = row * width + first * L; i < groups && k < bins; ++i, k += L) {
                        const ComplexVec<T> z = conj(work(i)[row]) * chirp_[(first + i) * rows + row];
                        signal.write(k, z, 0, std::min<int64_t>(L, bins - k));
                    }
                }
            });
    }

    int64_t bytes() const override {
        return rows_.bytes() + columns_.bytes() + table_bytes(chirp_) + table_bytes(filter_);
    }

private:
    int64_t chirp_rows() const { return ceil_div(n_, rows_.width()); }

    // The matrix is read(row, column group) in its first `rows` rows, and zero below.
    template <class Read>
    void transform_columns(const TileMatrix<T>& matrix, int64_t rows, int threads, const Read& read) const {
        const LaneFft<T>& fft = columns_.fft();
        const int32_t* const slots = fft.slots();
        for_each_panel<T>(columns_.groups(), fft.length(), threads,
                          [&](int64_t first, int64_t groups, const auto& work) {
                              for (int64_t row = 0; row < rows; ++row) {
                                  for (int64_t i = 0; i < groups; ++i)
                                      work(i)[slots[row]] = read(row, first + i);
                              }
                              for (int64_t i = 0; i < groups; ++i) {
                                  for (int64_t row = rows; row < fft.length(); ++row)
                                      work(i)[slots[row]] = ComplexVec<T>{};
                                  fft.run(work(i));
                                  matrix.column_group(first + i).fill(work(i), fft.length());
                              }
                          });
    }

    void convolve_rows(const TileMatrix<T>& matrix, int threads) const {
        const int64_t width = rows_.width();
        const int32_t* const slots = rows_.fft().slots();
        parallel_ranges(rows_.groups(), ceil_div(kSamplesPerThread, 4 * width * L), threads,
                        [&](int64_t begin, int64_t end) {
                            const Buffer<ComplexVec<T>> work(2 * width);
                            ComplexVec<T>*const spectrum = work.data(), *const product = spectrum + width;
                            for (int64_t group = begin; group < end; ++group) {
                                const ComplexVec<T>* const filter = &filter_[group * width];
                                rows_.run(group, matrix.row_group(group), spectrum);
                                for (int64_t k = 0; k < width; ++k)
                                    product[slots[k]] = conj_product(spectrum[k], filter[k]);
                                rows_.fft().run(product);
                                matrix.row_group(group).fill(product, width);
                            }
                        });
    }

    int64_t n_;
    RowFft<T> rows_, columns_;
    std::vector<ComplexVec<T>> chirp_;   // [column group][row]
    std::vector<ComplexVec<T>> filter_;  // [row group][column], transformed
};

template <class T>
std::unique_ptr<const SplitRfft<T>> SplitRfft<T>::make(int64_t n) {
    const Split split = cheapest_split(n, kLanes<T>);
    if (split.chirp) return std::make_unique<ChirpSplit<T>>(n, split.height, split.width);
    return std::make_unique<DirectSplit<T>>(split.height, split.width);
}

}  // namespace

template <class T>
void run_split(const Job<T>& job) {
    const auto rfft = cached_plan<SplitRfft<T>>(job.n);
    const auto run_signals = [&](int64_t begin, int64_t end, int threads) {
        const TileMatrix<T> matrix = rfft->make_matrix();
        BatchCursor<2> position(job.signals, begin);
        for (int64_t i = begin; i < end; ++i, position.next()) rfft->run({job, position}, matrix, threads);
    };
    // Whole signals go to each thread; those left over are shared, if long enough. The arithmetic is the
    // same.
    const int64_t count = job.signals.count();
    const int64_t shared = job.n >= 2 * kSamplesPerThread ? count % job.threads : 0;
    parallel_ranges(count - shared, ceil_div(kSamplesPerThread, job.n), job.threads,
                    [&](int64_t begin, int64_t end) { run_signals(begin, end, 1); });
    if (shared > 0) run_signals(count - shared, count, job.threads);
}

template void run_split(const Job<float>&);
template void run_split(const Job<double>&);

}  // namespace ascend_ops::fft
