// A wide matrix [S W] with S square has the Q of S, and R = [R(S) Q'W]. The product needs no transposes, and
// its vectors run along the rows, so they are full however few rows there are.
#include <algorithm>

#include "buffer.h"
#include "parallel.h"
#include "problem.h"
#include "reflector.h"
#include "unroll.h"

namespace ascend_ops::tsqr {
namespace {

constexpr int kTileRows = kRegisters >= 32 ? 8 : 4, kTileVectors = 3;
constexpr int64_t kRun = 32;  // the longest sum taken term by term
constexpr int64_t kStripElements = 3072, kNarrowestStrip = 192;
constexpr int64_t kLargestStripBytes = 32 << 10;  // unless one tile is larger
constexpr int64_t kWorkPerThread = 1 << 19;

// Computes `Rows` rows of Q'W for kTileVectors vectors of columns. q starts at the first of them.
template <int Rows, class T>
SIMD_INLINE void multiply_tile(const View& q, int64_t size, const T* w, int64_t stride, T* product) {
    const T* const values = static_cast<const T*>(q.data);
    const int64_t down = q.row_stride, across = q.column_stride;
    for (int64_t begin = 0; begin < size; begin += kRun) {
        Vec<T> sums[Rows][kTileVectors] = {};
        for (int64_t k = begin; k < std::min(begin + kRun, size); ++k) {
            Vec<T> x[kTileVectors];
            UNROLLED for (int j = 0; j < kTileVectors; ++j) x[j] = load(w + k * stride + j * kLanes<T>);
            UNROLLED for (int i = 0; i < Rows; ++i) {
                const Vec<T> y = broadcast(values[k * down + i * across]);
                UNROLLED for (int j = 0; j < kTileVectors; ++j) sums[i][j] =
                    multiply_add(x[j], y, sums[i][j]);
            }
        }
        UNROLLED for (int i = 0; i < Rows; ++i) {
            UNROLLED for (int j = 0; j < kTileVectors; ++j) {
                T* total = product + i * stride + j * kLanes<T>;
                store(total, begin ? load(total) + sums[i][j] : sums[i][j]);
            }
        }
    }
}

// product = Q'W for one tile's columns, which are scaled in place if they need it.
template <class T>
void multiply_columns(const View& q, int64_t size, T* w, int64_t stride, T* product) {
    Vec<T> scales[kTileVectors] = {};
    for (int64_t i = 0; i < size; ++i) {
        UNROLLED for (int j = 0; j < kTileVectors; ++j) {
            scales[j] = larger(scales[j], abs(load(w + i * stride + j * kLanes<T>)));
        }
    }
    bool scaled = false;
    UNROLLED for (Vec<T>& scale : scales) {
        scale = column_scale(scale);
        scaled |= any(scale != 1);
    }
    const auto apply_scales = [&](T* values) {
        for (int64_t i = 0; i < size; ++i, values += stride) {
            for (int j = 0; j < kTileVectors; ++j) {
                store(values + j * kLanes<T>, load(values + j * kLanes<T>) * scales[j]);
            }
        }
    };
    if (scaled) apply_scales(w);
    in_runs_of<kTileRows>(0, size, [&](int64_t row, auto rows) {
        multiply_tile<rows>(q.from(0, row), size, w, stride, product + row * stride);
    });
    if (!scaled) return;
    for (Vec<T>& scale : scales) scale = 1 / scale;
    apply_scales(product);
}

}  // namespace

bool is_wide(const Problem& problem) { return problem.columns >= 2 * problem.rows + 64; }

template <class T>
void factor_wide(const Problem& problem, int threads) {
    constexpr int kTileColumns = kTileVectors * kLanes<T>;
    const int64_t count = problem.batch.count(), size = problem.rows, area = size * size;
    // The square's factors go straight to the outputs, if they have the right dtype and no gaps there.
    const bool needs_own_q = !problem.wants_q() || problem.q.dtype != kDtypeOf<T>;
    const bool needs_own_r = problem.r.column_stride == 1;
    const Buffer<T> q(needs_own_q ? count * area : 0), r(needs_own_r ? count * area : 0);
    Problem square = problem;
    square.columns = size;
    if (needs_own_q) square.q = {q.data(), kDtypeOf<T>, size, 1}, square.q_step = area;
    if (needs_own_r) square.r = {r.data(), kDtypeOf<T>, size, 1}, square.r_step = area;
    factor<T>(square, threads);

    const int64_t rest = problem.columns - size;
    const int64_t usual = std::max(kStripElements / size, kNarrowestStrip);
    const int64_t widest = ceil_div(kLargestStripBytes, size * int64_t(sizeof(T)));
    const int64_t width = round_up(std::min({rest, usual, widest}), kTileColumns);
    const int64_t strips = ceil_div(rest, width), stride = width + kCacheLineBytes / sizeof(T);
    const int64_t grain = kWorkPerThread / ((size + 16) * size * width);
    parallel_ranges(count * strips, grain, threads, [&](int64_t task, int64_t end) {
        const Buffer<T> w(size * stride), product(size * stride);
        for (; task < end; ++task) {
            const int64_t entry = task / strips, first = size + task % strips * width;
            const int64_t columns = std::min(width, problem.columns - first);
            if (first == size) {
                if (needs_own_r) unpack(problem.r_of(entry).transposed(), size, size, &r[entry * area], size);
                if (needs_own_q && problem.wants_q())
                    unpack(problem.q_of(entry).transposed(), size, size, &q[entry * area], size);
            }
            pack(problem.a_of(entry).left.from(0, first).transposed(), columns, size, w.data(), stride);
            for (int64_t i = 0; i < size && columns % kTileColumns; ++i) {
                std::fill(&w[i * stride + columns], &w[i * stride + round_up(columns, kTileColumns)], T(1));
            }
            for (int64_t j = 0; j < columns; j += kTileColumns) {
                multiply_columns(square.q_of(entry), size, &w[j], stride, &product[j]);
            }
            unpack(problem.r_of(entry).from(0, first).transposed(), columns, size, product.data(), stride);
        }
    });
}

template void factor_wide<float>(const Problem&, int);
template void factor_wide<double>(const Problem&, int);

}  // namespace ascend_ops::tsqr
