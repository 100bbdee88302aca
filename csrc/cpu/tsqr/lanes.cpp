// Plain Householder QR with one matrix in each vector lane: no sums across lanes, and no padding of rows.
#include <algorithm>

#include "buffer.h"
#include "parallel.h"
#include "problem.h"
#include "reflector.h"
#include "unroll.h"

namespace ascend_ops::tsqr {
namespace {

constexpr int64_t kRun = 32;  // the longest sum taken term by term
constexpr int64_t kElementsPerThread = 8192;
constexpr int64_t kLargestSize = 1152;  // with full lanes; past it a group spills out of the L1 cache
constexpr int kColumnsAtOnce = 4;

template <class V>
struct LaneMatrix {
    V* data;
    int64_t row_stride, column_stride;

    V& operator()(int64_t row, int64_t column) const {
        return data[row * row_stride + column * column_stride];
    }
};

// Adds to `totals` the products, below row j, of column j of a with Count columns of c from `first` on.
template <int Count, class V>
SIMD_INLINE void add_products(LaneMatrix<V> a, int64_t j, int64_t rows, LaneMatrix<V> c, int64_t first,
                              V* totals) {
    for (int64_t begin = j + 1; begin < rows; begin += kRun) {
        V sums[Count] = {};
        for (int64_t i = begin; i < std::min(begin + kRun, rows); ++i) {
            UNROLLED for (int k = 0; k < Count; ++k) sums[k] =
                multiply_add(a(i, j), c(i, first + k), sums[k]);
        }
        UNROLLED for (int k = 0; k < Count; ++k) totals[k] += sums[k];
    }
}

// Multiplies Count columns of c, from `first` on, by the reflector below the diagonal in column j of a.
template <int Count, class V>
SIMD_INLINE void reflect(LaneMatrix<V> a, int64_t j, V tau, int64_t rows, LaneMatrix<V> c, int64_t first) {
    V w[Count];
    UNROLLED for (int k = 0; k < Count; ++k) w[k] = c(j, first + k);
    add_products<Count>(a, j, rows, c, first, w);
    UNROLLED for (int k = 0; k < Count; ++k) c(j, first + k) += w[k] *= -tau;
    for (int64_t i = j + 1; i < rows; ++i) {
        const V v = a(i, j);
        UNROLLED for (int k = 0; k < Count; ++k) c(i, first + k) = multiply_add(v, w[k], c(i, first + k));
    }
}

template <class T>
class LaneGroup {
    using V = Vec<T>;

public:
    explicit LaneGroup(const Problem& problem)
        : problem_(problem),
          rows_(problem.rows),
          columns_(problem.columns),
          rank_(problem.rank),
          by_columns_(problem.a.row_stride == 1 && problem.a.column_stride != 1),
          storage_(rows_ * columns_ + (rows_ + columns_ + 2) * rank_ + columns_),
          a_{storage_.data(), by_columns_ ? 1 : columns_, by_columns_ ? rows_ : 1},
          q_{a_.data + rows_ * columns_, rank_, 1},
          r_{q_.data + rows_ * rank_, columns_, 1},
          taus_(r_.data + rank_ * columns_),
          signs_(taus_ + rank_),
          scales_(signs_ + rank_) {
        std::fill_n(r_.data, rank_ * columns_, V{});
    }

    // Matrices [entry, entry + count), at which the cursor starts and past which it ends.
    void solve(BatchCursor<1>& cursor, int64_t entry, int64_t count) const {
        read(cursor, count);
        {
            [[maybe_unused]] const FlushToZero flush;
            scale_columns();
            triangulate();
            if (problem_.wants_q()) form_q();
        }
        form_r();
        write(r_, rank_ * columns_, problem_.r_of(entry), count);
        if (problem_.wants_q()) write(q_, rows_ * rank_, problem_.q_of(entry), count);
    }

private:
    static T* elements(V* vectors) { return reinterpret_cast<T*>(vectors); }

    // A line is a row or a column, whichever the input has in consecutive memory; lines that follow each
    // other there count as one. Evenly spaced matrices are read together.
    void read(BatchCursor<1>& cursor, int64_t count) const {
        const View& a = problem_.a;
        int64_t length = by_columns_ ? rows_ : columns_, lines = by_columns_ ? columns_ : rows_;
        const int64_t step = by_columns_ ? a.row_stride : a.column_stride;
        const int64_t line_stride = by_columns_ ? a.column_stride : a.row_stride;
        if (line_stride == length * step) length *= std::exchange(lines, 1);
        if (count < kLanes<T>) std::fill_n(a_.data, rows_ * columns_, V{});
        const int64_t spacing = problem_.batch.rank ? problem_.batch.strides[0][0] : 0;
        for (int64_t lane = 0, run; lane < count; lane += run) {
            const int64_t offset = cursor.offset();
            for (run = 0; lane + run < count && cursor.offset() == offset + run * spacing; ++run)
                cursor.next();
            for (int64_t line = 0; line < lines; ++line) {
                const View matrices =
                    View{a.data, a.dtype, spacing, step}.advanced(offset + line * line_stride);
                pack(matrices, run, length, elements(a_.data + line * length) + lane, kLanes<T>);
            }
        }
    }

    static void write(LaneMatrix<V> matrix, int64_t size, const View& to, int64_t count) {
        unpack(View{to.data, to.dtype, size, 1}, count, size, elements(matrix.data), kLanes<T>);
    }

    void scale_columns() const {
        const LaneMatrix<V> a = a_;
        for (int64_t j = 0; j < columns_; ++j) {
            V peak{};
            for (int64_t i = 0; i < rows_; ++i) peak = larger(peak, abs(a(i, j)));
            const V scale = scales_[j] = column_scale(peak);
            if (!any(scale != 1)) continue;
            for (int64_t i = 0; i < rows_; ++i) a(i, j) *= scale;
        }
    }

    void triangulate() const {
        const LaneMatrix<V> a = a_;
        for (int64_t j = 0; j < rank_; ++j) {
            V tail_squared{};
            add_products<1>(a, j, rows_, a, j, &tail_squared);
            const Reflector<V> reflector = make_reflector(a(j, j), tail_squared);
            a(j, j) = reflector.beta;
            taus_[j] = reflector.tau;
            signs_[j] = copysign(V{} + 1, reflector.beta);
            for (int64_t i = j + 1; i < rows_; ++i) a(i, j) *= reflector.tail_scale;
            in_runs_of<kColumnsAtOnce>(j + 1, columns_, [&](int64_t first, auto count) {
                reflect<count>(a, j, reflector.tau, rows_, a, first);
            });
        }
    }

    void form_q() const {
        const LaneMatrix<V> a = a_, q = q_;
        for (int64_t j = rank_ - 1; j >= 0; --j) {
            const V tau = taus_[j], w = -tau * signs_[j];
            in_runs_of<kColumnsAtOnce>(
                j + 1, rank_, [&](int64_t first, auto count) { reflect<count>(a, j, tau, rows_, q, first); });
            for (int64_t i = 0; i < j; ++i) q(i, j) = V{};
            q(j, j) = signs_[j] + w;
            for (int64_t i = j + 1; i < rows_; ++i) q(i, j) = a(i, j) * w;
        }
    }

    void form_r() const {
        const LaneMatrix<V> a = a_, r = r_;
        for (int64_t j = 0; j < columns_; ++j) {
            const V factor = 1 / scales_[j];
            for (int64_t i = 0; i < std::min(j + 1, rank_); ++i) r(i, j) = a(i, j) * signs_[i] * factor;
        }
    }

    const Problem& problem_;
    const int64_t rows_, columns_, rank_;
    const bool by_columns_;
    const Buffer<V> storage_;
    const LaneMatrix<V> a_, q_, r_;
    V *const taus_, *const signs_, *const scales_;
};

}  // namespace

template <class T>
bool suits_lanes(const Problem& problem) {
    const int64_t filled = std::min<int64_t>(problem.batch.count(), kLanes<T>);
    return problem.rows * (problem.columns + 2) * kLanes<T> <= kLargestSize * filled;
}

template <class T>
void factor_in_lanes(const Problem& problem, int threads) {
    const int64_t count = problem.batch.count();
    const int64_t grain = kElementsPerThread / (kLanes<T> * problem.rows * problem.columns);
    parallel_ranges(ceil_div(count, kLanes<T>), grain, threads, [&](int64_t first, int64_t end) {
        const LaneGroup<T> group(problem);
        BatchCursor<1> cursor(problem.batch, first * kLanes<T>);
        for (int64_t entry = first * kLanes<T>; entry < end * kLanes<T>; entry += kLanes<T>) {
            group.solve(cursor, entry, std::min<int64_t>(kLanes<T>, count - entry));
        }
    });
}

template bool suits_lanes<float>(const Problem&);
template bool suits_lanes<double>(const Problem&);
template void factor_in_lanes<float>(const Problem&, int);
template void factor_in_lanes<double>(const Problem&, int);

}  // namespace ascend_ops::tsqr
