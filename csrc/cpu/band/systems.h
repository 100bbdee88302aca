// The band systems that are solved together, and the copies between their tensors and dense scratch.
// V is a vector with a system in each lane, or a scalar for one system.
#pragma once

#include <algorithm>

#include "batch.h"
#include "buffer.h"
#include "packing.h"

namespace ascend_ops::band {

enum Operand { kBand, kSide, kSolution };

template <class V, class = void>
struct Scalar {
    using Type = V;
};
template <class V>
struct Scalar<V, std::void_t<ElementOf<V>>> {
    using Type = ElementOf<V>;
};
template <class V>
using ScalarOf = typename Scalar<V>::Type;

// Rows that are staged at once.
constexpr int64_t kStagedRows = 128;

struct Problem {
    View operands[3];  // A[j + d, j] is the band's element (d, j); the others have one row
    int64_t n, stored_k;
    Batch<3> matrices;  // the dimensions along which the band changes
    Batch<3> sides;     // the dimensions along which only the right-hand side changes

    // A diagonal matrix gets a zero off-diagonal, so that a NaN reaches every row.
    int64_t k() const { return std::max<int64_t>(stored_k, 1); }
};

template <class V>
class Systems {
    using T = ScalarOf<V>;

public:
    static constexpr int kMost = sizeof(V) / sizeof(T);

    // Takes the entries of `batch` from `first` on.
    Systems(const Problem& problem, const Batch<3>& batch, int64_t first)
        : problem_(problem), count_(std::min<int64_t>(kMost, batch.count() - first)) {
        BatchCursor<3> at(batch, first);
        for (int lane = 0; lane < count_; ++lane, at.next()) {
            for (int operand = 0; operand < 3; ++operand) offsets_[operand][lane] = at.offset(operand);
        }
    }

    // Takes the system in one lane of `all`.
    template <class Lanes>
    Systems(const Systems<Lanes>& all, int lane) : problem_(all.problem_), count_(1) {
        for (int operand = 0; operand < 3; ++operand) offsets_[operand][0] = all.offsets_[operand][lane];
    }

    int count() const { return count_; }

    Systems moved_by(const Batch<3>& batch, int64_t entry) const {
        const BatchCursor<3> at(batch, entry);
        Systems moved = *this;
        for (int operand = 0; operand < 3; ++operand) {
            for (int lane = 0; lane < count_; ++lane) moved.offsets_[operand][lane] += at.offset(operand);
        }
        return moved;
    }

    V* lone_solution() const {
        return static_cast<V*>(problem_.operands[kSolution].data) + offsets_[kSolution][0];
    }

    // to[d * kStagedRows + j] = A[first + j + d, first + j], or 0 outside the matrix; then b, as d = k + 1.
    void stage(int64_t first, int64_t count, V* to) const { stage(first, count, to, false); }

    // The same with A[first + j - d, first + j], for a sweep from the last row. None may be outside the
    // matrix.
    void stage_upwards(int64_t first, int64_t count, V* to) const { stage(first, count, to, true); }

    void load(Operand operand, int64_t row, int64_t first, int64_t count, V* to) const {
        T* const values = reinterpret_cast<T*>(to);
        const View line = problem_.operands[operand].from(row, first);
        if (kMost == 1) return pack(line.advanced(offsets_[operand][0]).transposed(), count, 1, values, 0);
        if (count_ < kMost) std::fill_n(to, count, V{});
        in_runs(operand, line,
                [&](const View& run, int lane, int lanes) { pack(run, lanes, count, values + lane, kMost); });
    }

    void store(int64_t first, int64_t count, const V* from) const {
        in_runs(kSolution, problem_.operands[kSolution].from(0, first),
                [&](const View& run, int lane, int lanes) {
                    unpack(run, lanes, count, reinterpret_cast<const T*>(from) + lane, kMost);
                });
    }

private:
    template <class>
    friend class Systems;

    NOT_INLINED void stage(int64_t first, int64_t count, V* to, bool is_upwards) const {
        const int64_t next = is_upwards ? -count : count;
        for (int64_t d = 0; d <= problem_.k(); ++d, to += kStagedRows) {
            const int64_t start = is_upwards ? first - d : first;
            const int64_t inside =
                d > problem_.stored_k ? 0 : std::clamp<int64_t>(problem_.n - d - start, 0, count);
            if (inside) load(kBand, d, start, inside, to), prefetch_rows(kBand, d, start + next);
            std::fill(to + inside, to + count, V{});
        }
        load(kSide, 0, first, count, to);
        prefetch_rows(kSide, 0, first + next);
    }

    // A lone system's next rows arrive while its sweep waits for divisions.
    void prefetch_rows(Operand operand, int64_t row, int64_t first) const {
        const View& all = problem_.operands[operand];
        const int64_t start = offsets_[operand][0] + row * all.row_stride + first * all.column_stride;
        for (int64_t j = 0; kMost == 1 && j < kStagedRows; j += kCacheLineBytes / sizeof(T))
            prefetch(all.data, (start + j) * int64_t(sizeof(T)));
    }

    // Evenly spaced systems are the rows of one view.
    template <class Body>
    void in_runs(Operand operand, const View& line, const Body& body) const {
        const int64_t* const offsets = offsets_[operand];
        for (int lane = 0, end; lane < count_; lane = end) {
            const int64_t spacing = lane + 1 < count_ ? offsets[lane + 1] - offsets[lane] : 0;
            for (end = lane + 1; end < count_ && offsets[end] - offsets[end - 1] == spacing;) ++end;
            body(View{line.data, line.dtype, spacing, line.column_stride}.advanced(offsets[lane]), lane,
                 end - lane);
        }
    }

    const Problem& problem_;
    int count_;
    int64_t offsets_[3][kMost + 1] = {};
};

// The factors of A = L D L', and the intermediate result D^-1 L^-1 b.
template <class V>
struct Factors {
    V* lower;         // L[j + d, j] is at j * k + d - 1
    V* pivots;        // null unless they are needed again
    V* intermediate;  // becomes the solution
};

}  // namespace ascend_ops::band
