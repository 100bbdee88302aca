// Plain Householder QR with one matrix in each vector lane: no sums across lanes, and no padding of rows.
#include <algorithm>

#include "buffer.h"
#include "claims.h"
#include "prefetch.h"
#include "problem.h"
#include "reflector.h"
#include "unroll.h"

namespace ascend_ops::tsqr {
namespace {

constexpr int64_t kRun = 32;  // the longest sum taken term by term
constexpr int64_t kElementsPerThread = 8192;
constexpr int64_t kLargestSize = 3072;  // keeps a group in the L2 cache

// Independent sums and square roots hide each other's latency. They come from this many columns or, in
// matrices of up to kTinySize elements, from this many vectors of matrices.
constexpr int kChains = 4;
constexpr int64_t kTinySize = 64;

// Each element is Depth vectors.
template <class V>
struct LaneMatrix {
    V* data;
    int64_t row_stride, column_stride;

    V* operator()(int64_t row, int64_t column) const {
        return data + row * row_stride + column * column_stride;
    }
};

// Adds to `totals` the products, below row j, of column j of a with Count columns of c from `first` on.
// It starts at the last row: a large element just under the diagonal would round away all small ones after
// it.
template <int Count, int Depth, class V>
SIMD_INLINE void add_products(LaneMatrix<V> a, int64_t j, int64_t rows, LaneMatrix<V> c, int64_t first,
                              V* totals) {
    for (int64_t i = rows - 1; i > j;) {
        V sums[Count * Depth] = {};
        const int64_t run_end = std::max(i - kRun, j);
        do {
            UNROLLED for (int k = 0; k < Count * Depth; ++k) {
                sums[k] = multiply_add(a(i, j)[k % Depth], c(i, first + k / Depth)[k % Depth], sums[k]);
            }
        } while (--i > run_end);
        UNROLLED for (int k = 0; k < Count * Depth; ++k) totals[k] += sums[k];
    }
}

// Multiplies columns [j + 1, end) of c by the reflector below the diagonal in column j of a.
template <int Depth, class V>
SIMD_INLINE void reflect(LaneMatrix<V> a, int64_t j, const V* tau, int64_t rows, LaneMatrix<V> c,
                         int64_t end) {
    in_runs_of<kChains / Depth>(j + 1, end, [&](int64_t first, auto count) INLINED {
        const auto element = [&](int64_t i, int k) -> V& { return c(i, first + k / Depth)[k % Depth]; };
        constexpr int kSums = count * Depth;
        V w[kSums];
        UNROLLED for (int k = 0; k < kSums; ++k) w[k] = element(j, k);
        add_products<count, Depth>(a, j, rows, c, first, w);
        UNROLLED for (int k = 0; k < kSums; ++k) element(j, k) += w[k] *= -tau[k % Depth];
        for (int64_t i = j + 1; i < rows; ++i) {
            V v[Depth];
            UNROLLED for (int d = 0; d < Depth; ++d) v[d] = a(i, j)[d];
            UNROLLED for (int k = 0; k < kSums; ++k) {
                element(i, k) = multiply_add(v[k % Depth], w[k], element(i, k));
            }
        }
    });
}

template <class T, int Depth>
class LaneGroup {
    using V = Vec<T>;

public:
    static constexpr int64_t kMatrices = Depth * kLanes<T>;

    explicit LaneGroup(const Problem& problem)
        : problem_(problem),
          rows_(problem.rows),
          columns_(problem.columns),
          rank_(problem.rank),
          storage_(Depth * (rows_ * columns_ + (rows_ + columns_ + 1) * rank_ + columns_)),
          a_(laid_out_as(problem.a.left, storage_.data(), rows_, columns_)),
          q_(laid_out_as(problem.q, a_.data + Depth * rows_ * columns_, rows_, rank_)),
          r_(laid_out_as(problem.r, q_.data + Depth * rows_ * rank_, rank_, columns_)),
          taus_(r_.data + Depth * rank_ * columns_),
          scales_(taus_ + Depth * rank_) {
        std::fill(r_.data, taus_, V{});
    }

    // Factors matrices [entry, entry + count).
    void solve(int64_t entry, int64_t count) const {
        const View a = problem_.a_of(entry).left, r = problem_.r_of(entry);
        const View q = problem_.wants_q() ? problem_.q_of(entry) : View{};
        const int64_t left_columns = std::min(problem_.a.left_columns, columns_);
        if (count < kMatrices) std::fill(a_.data, q_.data, V{});
        read(0, entry, count, 0, left_columns);
        if (left_columns < columns_) read(1, entry, count, left_columns, columns_ - left_columns);
        bool scaled;
        {
            [[maybe_unused]] const FlushToZero flush;
            scaled = scale_columns(following(a, rows_ * left_columns, columns_));
            triangulate(following(r, rank_ * columns_, rank_));
            if (q.data) form_q(following(q, rows_ * rank_, rank_));
        }
        if (scaled) unscale_r();
        write(r_, rank_ * columns_, r, problem_.r_step, count);
        if (q.data) write(q_, rows_ * rank_, q, problem_.q_step, count);
    }

private:
    static T* elements(V* vectors) { return reinterpret_cast<T*>(vectors); }

    static bool lies_by_columns(const View& view) { return view.row_stride == 1 && view.column_stride != 1; }

    static LaneMatrix<V> laid_out_as(const View& view, V* data, int64_t rows, int64_t columns) {
        if (lies_by_columns(view)) return {data, Depth, Depth * rows};
        return {data, Depth * columns, Depth};
    }

    // Prefetches the next group's matrices of `size` elements, if they follow this group's without gaps.
    static BurstPrefetcher following(const View& matrices, int64_t size, int64_t steps) {
        const int64_t bytes = kMatrices * size * item_bytes(matrices.dtype);
        return {uintptr_t(matrices.data) + bytes, bytes / steps};
    }

    // A line is a row or a column, whichever the input has in consecutive memory; lines that follow each
    // other there count as one. Matrices along the innermost batch dimension are read together.
    void read(int part, int64_t entry, int64_t count, int64_t first_column, int64_t columns) const {
        const View& a = part ? problem_.a.right : problem_.a.left;
        const Batch<2>& batch = problem_.batch;
        const bool down = lies_by_columns(a) || columns == 1;
        int64_t length = down ? rows_ : columns, lines = down ? columns : rows_;
        const int64_t step = down ? a.row_stride : a.column_stride;
        const int64_t line_stride = down ? a.column_stride : a.row_stride;
        const int64_t own_step = down ? a_.row_stride : a_.column_stride;
        const int64_t own_line_stride = down ? a_.column_stride : a_.row_stride;
        if (line_stride == length * step && own_line_stride == length * own_step)
            length *= std::exchange(lines, 1);
        const int64_t inner = batch.rank ? batch.sizes[0] : 1;
        const int64_t spacing = batch.rank ? batch.strides[0][part] : 0;
        for (int64_t lane = 0, run; lane < count; lane += run) {
            run = std::min(count - lane, inner - (entry + lane) % inner);
            const Source source = problem_.a_of(entry + lane);
            const View matrices{(part ? source.right : source.left).data, a.dtype, spacing, step};
            for (int64_t line = 0; line < lines; ++line) {
                pack(matrices.advanced(line * line_stride), run, length,
                     elements(a_(0, first_column) + line * own_line_stride) + lane, own_step * kLanes<T>);
            }
        }
    }

    static void write(LaneMatrix<V> matrix, int64_t size, const View& to, int64_t step, int64_t count) {
        unpack(View{to.data, to.dtype, step, 1}, count, size, elements(matrix.data), kMatrices);
    }

    // Returns whether any column needed scaling.
    bool scale_columns(BurstPrefetcher ahead) const {
        const LaneMatrix<V> a = a_;
        MaskOf<V> scaled{};
        for (int64_t j = 0; j < columns_; ++j) {
            ahead.step();
            V peaks[Depth] = {};
            for (int64_t i = 0; i < rows_; ++i) {
                UNROLLED for (int d = 0; d < Depth; ++d) peaks[d] = larger(peaks[d], abs(a(i, j)[d]));
            }
            UNROLLED for (int d = 0; d < Depth; ++d) {
                scales_[Depth * j + d] = peaks[d];
                scaled |= ~is_ordinary(peaks[d]);
            }
        }
        if (!any(scaled)) return false;
        for (int64_t k = 0; k < Depth * columns_; ++k) {
            const V scale = scales_[k] = column_scale(scales_[k]);
            for (int64_t i = 0; i < rows_; ++i) a(i, k / Depth)[k % Depth] *= scale;
        }
        return true;
    }

    void unscale_r() const {
        for (int64_t k = 0; k < Depth * columns_; ++k) {
            const V factor = 1 / scales_[k];
            for (int64_t i = 0; i < std::min(k / Depth + 1, rank_); ++i)
                r_(i, k / Depth)[k % Depth] *= factor;
        }
    }

    // Leaves the reflectors below a's diagonal, and on it the signs that R's rows were given.
    void triangulate(BurstPrefetcher ahead) const {
        const LaneMatrix<V> a = a_, r = r_;
        const int64_t rows = rows_, columns = columns_;
        for (int64_t j = 0; j < rank_; ++j) {
            ahead.step();
            V* const tau = taus_ + Depth * j;
            V tails[Depth] = {}, tail_scales[Depth], signs[Depth];
            add_products<1, Depth>(a, j, rows, a, j, tails);
            UNROLLED for (int d = 0; d < Depth; ++d) {
                const V head = a(j, j)[d];
                const auto reflector =
                    j + 1 < rows ? make_reflector(head, tails[d]) : Reflector<V>{head, {}, {}};
                r(j, j)[d] = abs(reflector.beta);
                a(j, j)[d] = signs[d] = copysign(V{} + 1, reflector.beta);
                tau[d] = reflector.tau;
                tail_scales[d] = reflector.tail_scale;
            }
            for (int64_t i = j + 1; i < rows; ++i) {
                UNROLLED for (int d = 0; d < Depth; ++d) a(i, j)[d] *= tail_scales[d];
            }
            reflect<Depth>(a, j, tau, rows, a, columns);
            for (int64_t k = j + 1; k < columns; ++k) {
                UNROLLED for (int d = 0; d < Depth; ++d) r(j, k)[d] = a(j, k)[d] * signs[d];
            }
        }
    }

    void form_q(BurstPrefetcher ahead) const {
        const LaneMatrix<V> a = a_, q = q_;
        const int64_t rows = rows_, rank = rank_;
        for (int64_t j = rank - 1; j >= 0; --j) {
            ahead.step();
            const V* const tau = taus_ + Depth * j;
            for (int64_t k = j + 1; k < rank; ++k) {
                UNROLLED for (int d = 0; d < Depth; ++d) q(j, k)[d] = in_register(V{});
            }
            reflect<Depth>(a, j, tau, rows, q, rank);
            V w[Depth];
            UNROLLED for (int d = 0; d < Depth; ++d) {
                const V sign = a(j, j)[d];
                w[d] = -tau[d] * sign;
                q(j, j)[d] = sign + w[d];
            }
            for (int64_t i = j + 1; i < rows; ++i) {
                UNROLLED for (int d = 0; d < Depth; ++d) q(i, j)[d] = a(i, j)[d] * w[d];
            }
        }
    }

    const Problem& problem_;
    const int64_t rows_, columns_, rank_;
    const Buffer<V> storage_;
    const LaneMatrix<V> a_, q_, r_;
    V *const taus_, *const scales_;
};

template <class Group>
void factor_in_groups(const Problem& problem, int threads) {
    const int64_t count = problem.batch.count();
    const int64_t grain = kElementsPerThread / (Group::kMatrices * problem.rows * problem.columns);
    parallel_claims(ceil_div(count, Group::kMatrices), grain, threads, [&](Claims claims) {
        const Group group(problem);
        claims.for_each([&](int64_t task) {
            const int64_t entry = task * Group::kMatrices;
            group.solve(entry, std::min(Group::kMatrices, count - entry));
        });
    });
}

}  // namespace

template <class T>
bool suits_lanes(const Problem& problem) {
    const int64_t filled = std::min<int64_t>(problem.batch.count(), kLanes<T>);
    // Measured: with full lanes of float32, the block method becomes as fast at 64 rows, or later if there
    // are few columns.
    const int64_t rows = 4 * filled * 64 / kVectorBytes, size = problem.rows * problem.columns;
    // A group's scratch must not outgrow a batch of large matrices.
    const bool is_many = problem.batch.count() >= 8 * kLanes<T>;
    return size <= std::min(rows * (problem.columns + 6), is_many ? kLargestSize : kLargestSize / 3);
}

template <class T>
void factor_in_lanes(const Problem& problem, int threads) {
    using Deep = LaneGroup<T, kChains>;
    const bool deep =
        problem.rows * problem.columns <= kTinySize && problem.batch.count() >= 2 * Deep::kMatrices;
    (deep ? factor_in_groups<Deep> : factor_in_groups<LaneGroup<T, 1>>)(problem, threads);
}

template bool suits_lanes<float>(const Problem&);
template bool suits_lanes<double>(const Problem&);
template void factor_in_lanes<float>(const Problem&, int);
template void factor_in_lanes<double>(const Problem&, int);

}  // namespace ascend_ops::tsqr
