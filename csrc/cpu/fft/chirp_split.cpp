// Bluestein's algorithm as in prime_dft.h, with four-step FFTs. The transform back is that of the
// transposed matrix, so its first step follows the last step of the forward one without leaving the cache.
#include <algorithm>

#include "ends.h"
#include "split.h"

namespace ascend_ops::fft {
namespace {

// `width` is a whole number of groups.
template <class T, bool IsComplex>
class ChirpSplit final : public SplitFft<T, IsComplex> {
    static constexpr int L = kLanes<T>;

public:
    ChirpSplit(int64_t n, int64_t height, int64_t width)
        : bins_(IsComplex ? n : n / 2 + 1),
          signal_rows_(ceil_div(n, width)),
          rows_(height, width, height),
          columns_(width, height, width),
          chirp_(signal_rows_ * columns_.groups()),
          filter_(rows_.groups() * width) {
        const int64_t length = height * width, groups = columns_.groups();
        const Buffer<ComplexVec<T>> taps(length / L), work(round_up(height, L));
        std::fill_n(chirp_.data(), signal_rows_ * groups, zeros<T>());
        std::fill_n(taps.data(), length / L, zeros<T>());
        const T scale = T(1) / length;
        for_each_chirp<T>(n, [&](int64_t j, Complex<T> c) {
            const auto set = [](ComplexVec<T>* table, uint64_t i, Complex<T> z) {
                set_lane(table[i / L], i % L, z);
            };
            set(chirp_.data(), j, c);
            if (j < bins_) set(taps.data(), j, conj(c) * scale);
            if (j > 0) set(taps.data(), length - j, conj(c) * scale);
        });
        const TileMatrix<T> matrix = make_matrix(1);
        const auto column = columns_.fft().inputs(work.data());
        for (int64_t group = 0; group < groups; ++group) {
            for (int64_t row = 0; row < height; ++row) column[row] = taps[row * groups + group];
            transform_column(height, work.data(), matrix.column_group(group));
        }
        for (int64_t group = 0; group < rows_.groups(); ++group) {
            rows_.run(group, matrix.row_group(group), &filter_[group * width]);
        }
    }

    TileMatrix<T> make_matrix(int threads) const override {
        return {columns_.width(), rows_.width(), threads};
    }

    int64_t bytes() const override {
        const int64_t vectors = signal_rows_ * columns_.groups() + rows_.groups() * rows_.width();
        return rows_.bytes() + columns_.bytes() + vectors * sizeof(ComplexVec<T>);
    }

    void run(const Job<T>& job, const BatchCursor<2>& position, const TileMatrix<T>& matrix) const override {
        const int threads = matrix.threads();
        const int64_t height = columns_.width();
        for_each_panel<T>(columns_.groups(), height, threads, [&](Panel<T> panel) {
            with_ends<IsComplex>(job, position, [&](auto source, auto) { read_columns(source, panel); });
            for (int i = 0; i < panel.groups; ++i) {
                transform_column(signal_rows_, panel.work(i), matrix.column_group(panel.first + i));
            }
        });
        const int64_t grain = ceil_div(kSamplesPerThread, 4 * rows_.width() * L);
        parallel_claims(rows_.groups(), grain, threads,
                        [&](Claims claims) { convolve_rows(matrix, claims); });
        for_each_panel<T>(columns_.groups(), height, threads, [&](Panel<T> panel) {
            for (int i = 0; i < panel.groups; ++i) {
                columns_.run(panel.first + i, matrix.column_group(panel.first + i), panel.work(i));
            }
            with_ends<IsComplex>(job, position, [&](auto, auto sink) { write_columns(sink, panel); });
        });
        with_ends<IsComplex>(job, position, [](auto, auto sink) { sink.finish(); });
    }

private:
    template <class From>
    __attribute__((noinline)) void read_columns(const From source, const Panel<T> panel) const {
        const int64_t rows = signal_rows_, width = rows_.width();
        const Inputs<ComplexVec<T>> first_group = columns_.fft().inputs(panel.buffer);
        const ComplexVec<T>* const chirp = chirp_.data();
        for (int64_t row = 0, j = panel.first * L; row < rows; ++row, j += width) {
            source.template prefetch<kPanelGroups * L>(j + kRowsAhead * width);
            Stream(chirp, (j + kRowsAhead * width) / L).fetch<kPanelGroups * sizeof *chirp>();
            ComplexVec<T>* const slot = &first_group[row];
            for (int i = 0; i < panel.groups; ++i) {
                const auto values = source.read(j + i * L);
                slot[i * panel.stride] = chirp[uint64_t(j) / L + i] * values;
            }
        }
    }

    // The first `rows` inputs are in place, and the others are zero.
    void transform_column(int64_t rows, ComplexVec<T>* work, Tiles<T> tiles) const {
        const int64_t height = columns_.width();
        const auto column = columns_.fft().inputs(work);
        for (int64_t row = rows; row < height; ++row) column[row] = zeros<T>();
        columns_.fft().run(work);
        tiles.fill(work, height);
    }

    void convolve_rows(const TileMatrix<T>& matrix, Claims claims) const {
        const int64_t width = rows_.width();
        const Buffer<ComplexVec<T>> work(2 * width);
        ComplexVec<T>* const spectrum = work.data() + width;
        const auto product = rows_.fft().inputs(work.data());
        claims.for_each([&](int64_t group) {
            const ComplexVec<T>* const filter = &filter_[group * width];
            rows_.run(group, matrix.row_group(group), spectrum);
            for (int64_t k = 0; k < width; ++k) product[k] = conj_product(spectrum[k], filter[k]);
            rows_.fft().run(work.data());
            matrix.row_group(group).fill(work.data(), width);
        });
    }

    template <class To>
    __attribute__((noinline)) void write_columns(const To sink, const Panel<T> panel) const {
        const int64_t width = rows_.width(), bins = bins_;
        const ComplexVec<T>* const chirp = chirp_.data();
        for (int64_t row = 0; row * width < bins; ++row) {
            int64_t k = row * width + panel.first * L;
            for (int i = 0; i < panel.groups && k < bins; ++i, k += L) {
                const ComplexVec<T> z = conj(panel.work(i)[row]) * chirp[uint64_t(k) / L];
                sink.template write<false>(k, z, 0, std::min<int64_t>(L, bins - k));
            }
        }
    }

    int64_t bins_, signal_rows_;
    RowFft<T> rows_, columns_;
    Buffer<ComplexVec<T>> chirp_;
    Buffer<ComplexVec<T>> filter_;  // [row group][column], transformed
};

}  // namespace

template <class T, bool IsComplex>
std::unique_ptr<const SplitFft<T, IsComplex>> make_chirp_split(int64_t n, int64_t height, int64_t width) {
    return std::make_unique<ChirpSplit<T, IsComplex>>(n, height, width);
}

template std::unique_ptr<const SplitFft<float, false>> make_chirp_split(int64_t, int64_t, int64_t);
template std::unique_ptr<const SplitFft<float, true>> make_chirp_split(int64_t, int64_t, int64_t);
template std::unique_ptr<const SplitFft<double, false>> make_chirp_split(int64_t, int64_t, int64_t);
template std::unique_ptr<const SplitFft<double, true>> make_chirp_split(int64_t, int64_t, int64_t);

}  // namespace ascend_ops::fft
