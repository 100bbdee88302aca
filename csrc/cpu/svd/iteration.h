// Implicit QR iteration on a bidiagonal or a symmetric tridiagonal matrix in each lane.
//
// Each lane works on the last block of its own matrix that has not yet split, with its own shift. A sweep
// covers the blocks of all lanes. Outside its block a lane's rotations are the identity, so no result depends
// on the neighbours.
#pragma once

#include <limits>

#include "svd/matrices.h"

namespace ascend_ops::svd {

template <class T>
class Iteration {
    using V = Vec<T>;
    using Mask = MaskOf<V>;

public:
    // d and e have n + 1 elements, which are zero past the matrix. `rotations` has room for 2 n.
    Iteration(int64_t n, V* d, V* e, Rotation<V>* rotations)
        : n_(n), end_(n - 1), d_(d), e_(e), left_(rotations), right_(rotations + n) {}

    // Leaves the singular values in d, with any signs, and rotates u and v. Returns the lanes that failed.
    Mask diagonalise_bidiagonal(const Matrix<V>& u, const Matrix<V>& v) {
        const auto rotate_vectors = [&] {
            if (!u.data) return;
            rotate_columns(u, left_, first_, end_);
            rotate_columns(v, right_, first_, end_);
        };
        for (int64_t sweep = 0; find_blocks() && sweep < kSweepsPerValue * n_; ++sweep) {
            // A shift would round away the small values of a graded block, and cannot pass a zero in d.
            const Mask has_block = begin_ >= 0, is_graded = has_block & (least_ < kGraded * largest_);
            if (any(is_graded)) sweep_without_shift(is_graded), rotate_vectors();
            if (any(has_block & ~is_graded)) sweep_bidiagonal(~is_graded), rotate_vectors();
        }
        return begin_ >= 0;
    }

    // Leaves the eigenvalues in d, and rotates v. Returns the lanes that failed.
    Mask diagonalise_tridiagonal(const Matrix<V>& v) {
        for (int64_t sweep = 0; find_blocks() && sweep < kSweepsPerValue * n_; ++sweep) {
            sweep_tridiagonal();
            if (v.data) rotate_columns(v, right_, first_, end_);
        }
        return begin_ >= 0;
    }

private:
    static constexpr int64_t kSweepsPerValue = 30;  // about two are usual
    static constexpr T kEpsilon = std::numeric_limits<T>::epsilon();
    static constexpr T kGraded = sizeof(T) == 4 ? 0x1p-10 : 0x1p-20;
    // A block that is not graded then has no element of d below kFloor, at which rotations are skipped.
    static constexpr T kNegligible = 4 * kFloor<T> / kGraded;

    // Zeroes the negligible elements of e, and describes each lane's block. Returns whether any lane has one.
    NOT_INLINED bool find_blocks() {
        const V* const d = d_;
        V* const e = e_;
        V begin = V{} - 1, last = begin, head{}, corner[3] = {}, least{}, largest{}, below{};
        int64_t first = 0, end = 0;
        for (int64_t k = end_ - 1; k >= 0; --k) {
            const V index = V{} + T(k), size = abs(e[k]), upper = abs(d[k]), lower = abs(d[k + 1]);
            // An element far smaller than those below it goes too: their shift would underflow on its way.
            const Mask is_kept = (size * size > 4 * kEpsilon * kEpsilon * (upper * lower)) &
                                 (size > larger(kEpsilon * kEpsilon * below, V{} + kNegligible));
            e[k] = is_kept ? e[k] : V{};
            below = is_kept ? larger(below, larger(size, lower)) : V{};
            const Mask is_last = is_kept & (begin < 0),
                       is_inside = is_last | (is_kept & (begin == index + 1));
            corner[0] = is_last ? d[k] : corner[0];
            corner[1] = is_last ? e[k] : corner[1];
            corner[2] = is_last ? d[k + 1] : corner[2];
            last = is_last ? index : last;
            least = is_last ? lower : least;
            begin = is_inside ? index : begin;
            head = is_inside ? d[k] : head;
            least = is_inside & (upper < least) ? upper : least;
            largest = is_inside ? larger(below, larger(upper, largest)) : largest;
            if (any(is_inside)) first = k, end = std::max(end, k + 1);
        }
        first_ = first, end_ = end;
        begin_ = begin, last_ = last, head_ = head, least_ = least, largest_ = largest;
        std::copy_n(corner, 3, corner_);
        return end > 0;
    }

    // Returns how far Wilkinson's shift lies below the last element of a symmetric 2 x 2 corner. `gap` is the
    // first diagonal element minus the last. A shift is never formed, because a cluster would lose its
    // digits.
    static V shift_below(V gap, V off_diagonal) {
        const V ratio = gap / (2 * off_diagonal), root = sqrt(multiply_add(ratio, ratio, V{} + 1));
        return off_diagonal / (ratio + (ratio < 0 ? -root : root));
    }

    // Golub and Kahan's step on B, with the shift from the corner of B B'.
    void sweep_bidiagonal(Mask lanes) {
        V *const d = d_, *const e = e_;
        const auto [p, between, q] = corner_;
        const V below = shift_below(multiply_add(p - q, p + q, between * between), between * q);
        const V start = multiply_add(head_ - q, head_ + q, below) / head_, begin = lanes ? begin_ : V{} - 1;
        V x{}, bulge{};
        for (int64_t k = first_; k < end_; ++k) {
            const Mask starts = begin == T(k);
            x = starts ? start : x;
            const auto right = right_[k] = make_rotation(x, starts ? e[k] : bulge);
            if (k > first_) e[k - 1] = starts ? V{} : x;
            x = multiply_add(right.c, d[k], right.s * e[k]);
            const V above = multiply_add(right.c, e[k], -right.s * d[k]), next = right.c * d[k + 1];
            const auto left = left_[k] = make_rotation(x, right.s * d[k + 1]);
            d[k] = x;
            d[k + 1] = multiply_add(left.c, next, -left.s * above);
            x = multiply_add(left.c, above, left.s * next);
            bulge = left.s * e[k + 1];
            e[k + 1] *= left.c;
        }
        e[end_ - 1] = x;
    }

    // Demmel and Kahan's step. It subtracts nothing, so each element keeps its relative accuracy.
    void sweep_without_shift(Mask lanes) {
        V *const d = d_, *const e = e_;
        Rotation<V> left{V{} + 1, V{}}, right = left;
        Mask was_inside{};
        for (int64_t k = first_; k <= end_; ++k) {
            const Mask is_inside = lanes & (begin_ <= T(k)) & (last_ >= T(k));
            V x = d[k] * right.c;
            right = right_[k] = make_rotation(x, is_inside ? e[k] : V{});
            if (k > first_) e[k - 1] = was_inside ? left.s * x : e[k - 1];
            x *= left.c;
            left = left_[k] = make_rotation(x, d[k + 1] * right.s);
            d[k] = x;
            was_inside = is_inside;
        }
    }

    void sweep_tridiagonal() {
        V *const d = d_, *const e = e_;
        const V start = (head_ - corner_[2]) + shift_below(corner_[0] - corner_[2], corner_[1]);
        V x{}, bulge{};
        for (int64_t k = first_; k < end_; ++k) {
            const Mask starts = begin_ == T(k);
            x = starts ? start : x;
            const auto [c, s] = right_[k] = make_rotation(x, starts ? e[k] : bulge);
            if (k > first_) e[k - 1] = starts ? V{} : x;
            const V change = multiply_add(s, d[k + 1] - d[k], c * (2 * e[k]));
            d[k] = multiply_add(s, change, d[k]);
            d[k + 1] = multiply_add(-s, change, d[k + 1]);
            x = multiply_add(c, change, -e[k]);
            bulge = s * e[k + 1];
            e[k + 1] *= c;
        }
        e[end_ - 1] = x;
    }

    const int64_t n_;
    int64_t first_ = 0, end_;  // the elements of e that the blocks of all lanes span
    V *const d_, *const e_;
    Rotation<V>*const left_, *const right_;
    // Of each lane's block:
    V begin_{}, last_{};      // its first and last index in e, or -1 if there is no block
    V head_{}, corner_[3]{};  // its first d, and its last d, e and d
    V least_{}, largest_{};   // its smallest |d|, and its largest element
};

}  // namespace ascend_ops::svd
