// TSQR of one matrix. Going up, leaves give their R and nodes merge two into one; going down, the same
// reflectors turn the signs of R's diagonal into Q. The tree depends on the matrix's shape alone.
#pragma once

#include "chain.h"
#include "problem.h"

namespace ascend_ops::tsqr {

// Returns a power of two. Leaves are tall enough for merges to cost little time and memory, and short enough
// for rounding errors not to accumulate along them.
template <class T>
int64_t count_leaves(const Problem& problem) {
    constexpr int64_t kEnoughLeaves = 64;
    const int64_t shortest = std::max<int64_t>(14 * problem.columns, 256);
    const int64_t tallest = std::max<int64_t>(2 * shortest, 16 * tallest_block<T>(problem.columns));
    const int64_t usual = std::max({2 * shortest, problem.rows / kEnoughLeaves, 32768 / problem.columns});
    const int64_t limit = std::clamp(problem.leaf_rows ? problem.leaf_rows : usual, 2 * shortest, tallest);
    int64_t leaves = 1;
    while (problem.rows > leaves * limit) leaves *= 2;
    return leaves;
}

// Returns the most rows of a block. Where a block's reflectors would be a large buffer, and a large part of
// the matrix too, it has half the usual height.
template <class T>
int64_t limit_block_rows(const Problem& problem) {
    constexpr int64_t kLargeBytes = 256 << 10;
    const int64_t usual = tallest_block<T>(problem.columns);
    const bool is_large = usual * problem.rank * int64_t(sizeof(T)) > kLargeBytes;
    return is_large && problem.rows < 8 * usual ? usual / 2 : usual;
}

// Leaves [first, first + count). The merge of its halves has the number of the second half's first leaf.
struct Subtree {
    int64_t first, count;

    Subtree left() const { return {first, count / 2}; }
    Subtree right() const { return {first + count / 2, count / 2}; }
};

template <class T>
class Tree {
public:
    // The tree is cut into `parts` equal subtrees that threads can take. With `own_stash` the leaves'
    // reflectors wait in scratch memory, and otherwise where Q will be.
    NOT_INLINED Tree(const Problem& problem, int64_t leaves, int64_t parts, bool own_stash)
        : problem_(problem),
          leaves_(leaves),
          parts_(parts),
          own_stash_(own_stash),
          tallest_(limit_block_rows<T>(problem)),
          leaf_squares_(squares(problem.rows / leaves + 2 * kRowStep<T>)),
          roots_(parts, problem.rank, problem.columns) {
        if (!problem.wants_q()) return;
        t_ = Buffer<Coefficients<T>>(leaves * leaf_squares_ + (leaves - 1) * squares(problem.rank));
        stash_ = Buffer<T>(((leaves - 1) * problem.rank + (own_stash ? problem.rows : 0)) * problem.rank);
    }

    // The workspace has one triangle for each level below a part, and one in which a half type's reflectors
    // are computed again.
    NOT_INLINED static Workspace<T> workspace(const Problem& problem, int64_t part_leaves) {
        const bool remakes = problem.wants_q() && problem.q.dtype != kDtypeOf<T>;
        const int64_t block_rows = std::min(problem.rows, limit_block_rows<T>(problem));
        return {block_rows, problem.columns, problem.rank, __builtin_ctzll(part_leaves) + remakes};
    }

    void select(int64_t entry) {
        entry_ = entry;
        a_ = problem_.a_of(entry);
    }

    void absorb_part(int64_t part, const Workspace<T>& workspace, int threads) const {
        absorb(subtree_of(part), roots_[part], 0, workspace, threads);
    }

    // Merges the R of `part` into that of the part `distance` before it.
    void merge_parts(int64_t part, int64_t distance, const Workspace<T>& workspace, int threads) const {
        merge(subtree_of(part).first, roots_[part]).absorb(roots_[part - distance], workspace, threads);
    }

    // Writes R with a non-negative diagonal, and replaces it by the signs that were applied.
    void finish_r(const Workspace<T>& workspace, int threads) const {
        constexpr int64_t kStrip = 32, kElementsPerThread = 1 << 15;
        const Triangle<T> r = roots_[0];
        const int64_t rank = problem_.rank, columns = problem_.columns;
        T* signs = workspace.signs.data();
        for (int64_t i = 0; i < round_up(rank, kPanel); ++i) {
            signs[i] = i < rank && std::signbit(r.column(i)[i]) ? -1 : 1;
        }
        const auto write_strips = [&](int64_t strip, int64_t end_strip) {
            for (; strip < end_strip; ++strip) {
                const int64_t first = strip * kStrip, end = std::min(first + kStrip, columns);
                for (int64_t j = first; j < end; ++j) unscale(r, j, signs);
                unpack(problem_.r_of(entry_).from(0, first), rank, end - first, r.column(first), r.stride);
            }
        };
        parallel_ranges(ceil_div(columns, kStrip), kElementsPerThread / (kStrip * rank), threads,
                        write_strips);
        if (!problem_.wants_q()) return;
        roots_.clear(r);
        for (int64_t i = 0; i < rank; ++i) r.column(i)[i] = signs[i];
    }

    // The inverse of merge_parts.
    void split_parts(int64_t part, int64_t distance, const Workspace<T>& workspace, int threads) const {
        split(subtree_of(part).first, roots_[part - distance], roots_[part], workspace, threads);
    }

    void expand_part(int64_t part, const Workspace<T>& workspace, int threads) const {
        expand(subtree_of(part), roots_[part], 0, workspace, threads);
    }

    // Does the whole factorisation, for a tree of one part.
    void solve(const Workspace<T>& workspace, int threads) const {
        absorb_part(0, workspace, threads);
        finish_r(workspace, threads);
        if (problem_.wants_q()) expand_part(0, workspace, threads);
    }

private:
    int64_t squares(int64_t rows) const { return ceil_div(rows, tallest_) * ceil_div(problem_.rank, kPanel); }

    Subtree subtree_of(int64_t part) const { return {part * (leaves_ / parts_), leaves_ / parts_}; }

    int64_t first_row(int64_t leaf) const {
        if (leaf == leaves_) return problem_.rows;
        const int64_t steps = problem_.rows / kRowStep<T>;
        return (leaf * (steps / leaves_) + std::min(leaf, steps % leaves_)) * kRowStep<T>;
    }

    View stash_from(int64_t row) const {
        return View{stash_.data(), kDtypeOf<T>, problem_.rank, 1}.from(row, 0);
    }

    NOT_INLINED Chain<T> leaf(int64_t index) const {
        const int64_t row = first_row(index), rank = problem_.rank;
        Chain<T> chain{a_.from_row(row), nullptr, first_row(index + 1) - row,
                       problem_.columns, rank,    tallest_};
        if (!problem_.wants_q()) return chain;
        chain.t = &t_[index * leaf_squares_];
        chain.stash =
            own_stash_ ? stash_from((leaves_ - 1) * rank + row) : problem_.q_of(entry_).from(row, 0);
        chain.expands_next = leaves_ == 1;
        return chain;
    }

    NOT_INLINED Chain<T> merge(int64_t number, const Triangle<T>& right) const {
        const int64_t rank = problem_.rank;
        Chain<T> chain{{right.view()}, right.peaks, rank, rank, rank, tallest_};
        if (!problem_.wants_q()) return chain;
        chain.t = &t_[leaves_ * leaf_squares_ + (number - 1) * squares(rank)];
        chain.stash = stash_from((number - 1) * rank);
        return chain;
    }

    void split(int64_t number, const Triangle<T>& x, const Triangle<T>& right, const Workspace<T>& workspace,
               int threads) const {
        roots_.clear(right);
        merge(number, right).expand(x, right.view(), {}, workspace, threads);
    }

    // The workspace's triangles from `free` on are not in use.
    NOT_INLINED void absorb(Subtree tree, const Triangle<T>& r, int free, const Workspace<T>& workspace,
                            int threads) const {
        if (tree.count == 1) return leaf(tree.first).absorb(r, workspace, threads);
        const Triangle<T> right = workspace.triangles[free];
        absorb(tree.left(), r, free, workspace, threads);
        absorb(tree.right(), right, free + 1, workspace, threads);
        merge(tree.right().first, right).absorb(r, workspace, threads);
    }

    // Goes from right to left, because the last rows are the most likely to be still in the cache.
    NOT_INLINED void expand(Subtree tree, const Triangle<T>& x, int free, const Workspace<T>& workspace,
                            int threads) const {
        if (tree.count == 1) {
            const View q = problem_.q_of(entry_).from(first_row(tree.first), 0);
            const Triangle<T> spare = q.dtype == kDtypeOf<T> ? Triangle<T>{} : workspace.triangles[free];
            return leaf(tree.first).expand(x, q, spare, workspace, threads);
        }
        const Triangle<T> right = workspace.triangles[free];
        split(tree.right().first, x, right, workspace, threads);
        expand(tree.right(), right, free + 1, workspace, threads);
        expand(tree.left(), x, free, workspace, threads);
    }

    // Adding zero turns the -0 that a sign makes below the diagonal back into 0.
    void unscale(const Triangle<T>& r, int64_t column, const T* signs) const {
        const Quad<T> factor = 1 / column_scale(broadcast<T, kPanel>(r.peaks[column]));
        T* values = r.column(column);
        for (int64_t i = 0; i < std::min(column + 1, problem_.rank); i += kPanel) {
            store(values + i, load<T, kPanel>(values + i) * load<T, kPanel>(signs + i) * factor + T(0));
        }
    }

    const Problem& problem_;
    int64_t leaves_, parts_;
    bool own_stash_;
    int64_t tallest_, leaf_squares_;
    Triangles<T> roots_;         // one for each part
    Buffer<Coefficients<T>> t_;  // those of the leaves, then those of the merges
    Buffer<T> stash_;            // the merges' reflectors, then the leaves'
    int64_t entry_ = 0;
    Source a_ = {};
};

}  // namespace ascend_ops::tsqr
