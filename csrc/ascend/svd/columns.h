// The columns of small matrices in UB, a matrix in each lane, and Jacobi's steps on them.
#pragma once

#include "svd/angles.h"
#include "svd/tiling.h"

namespace ascend_ops::svd {

// The first row is the diagonal: each column's coupling with itself. The images follow, and then the basis.
//
// Even steps pair columns 0 and 1, 2 and 3 and so on; odd steps pair 1 and 2, 3 and 4. If each step exchanges
// its pairs, then after as many steps as columns all pairs have met, and the order is reversed. No data has
// to move.
class LaneColumns {
public:
    __aicore__ inline LaneColumns(AscendC::TPipe& pipe, const SvdLaneLayout& layout, const Angles& angles)
        : layout_(layout),
          angles_(angles),
          height_(layout.rows + layout.columns),
          state_{ReserveBanks(pipe, (1 + height_) * layout.pitch), layout.pitch},
          scratch_(ReserveBanks(pipe, layout.scratch_floats)) {}

    __aicore__ inline Floats Diagonal() const { return state_.first; }
    __aicore__ inline Grid Image() const { return state_.At(1, 0); }
    __aicore__ inline Grid Basis() const { return state_.At(1 + layout_.rows, 0); }
    __aicore__ inline Floats Scratch() const { return scratch_; }

    __aicore__ inline uint32_t StartOf(uint32_t column) const {
        return column % 2 * layout_.odd_start + column / 2 * layout_.lanes;
    }

    // Returns the products of the columns of `a` with those of `b`, at the start of the scratch.
    __aicore__ inline Floats Dot(const Grid& a, const Grid& b, uint32_t rows, uint32_t length) const {
        Apply<Op::kMul>({scratch_, length}, a, b, rows, length);
        Fold<Op::kAdd>(scratch_, rows, length);
        return scratch_;
    }

    // Computes the diagonal anew. Rotations only update it, which loses the digits of values that shrink.
    __aicore__ inline void Measure(uint32_t length) const {
        const Floats products = Dot(layout_.singular ? Image() : Basis(), Image(), layout_.rows, length);
        AscendC::Adds(Diagonal(), products, 0.0F, length);
    }

    __aicore__ inline void Rotate(uint32_t step) const {
        const Pairs pairs = PairsOf(step);
        if (pairs.length == 0) return;
        const Floats alpha = Diagonal()[pairs.x], beta = Diagonal()[pairs.y];
        Mix(Image(), height_, pairs, angles_.Rotation(alpha, beta, Couplings(pairs), pairs.length, true));
    }

    __aicore__ inline void Reverse() const {
        const Factors exchange = angles_.Exchange();
        for (uint32_t step = 0; step < layout_.columns; ++step)
            Mix(Image(), height_, PairsOf(step), exchange);
    }

    // Sorts the diagonal. Equal values keep their order.
    __aicore__ inline void Sort(bool with_columns) const {
        for (uint32_t step = 0; step < layout_.columns; ++step) {
            const Pairs pairs = PairsOf(step);
            if (pairs.length == 0) continue;
            const Factors factors = angles_.Ordering(Diagonal()[pairs.x], Diagonal()[pairs.y], pairs.length);
            Mix(state_, with_columns ? 1 + height_ : 1, pairs, factors);
        }
    }

private:
    // `length` floats of each row from `x`, and as many from `y`.
    struct Pairs {
        uint32_t x, y, length;
    };

    __aicore__ inline Pairs PairsOf(uint32_t step) const {
        const uint32_t first = step % 2;
        return {StartOf(first), StartOf(first + 1), (layout_.columns - first) / 2 * layout_.lanes};
    }

    __aicore__ inline Floats Couplings(const Pairs& pairs) const {
        const uint32_t rows = layout_.rows, n = pairs.length;
        const Grid x = Image().At(0, pairs.x), y = Image().At(0, pairs.y);
        if (layout_.singular) return Dot(x, y, rows, n);
        // Rounding makes v_i . w_j differ from v_j . w_i, and only their mean can be rotated away.
        const Grid products = {scratch_, n};
        Apply<Op::kMul>(products, Basis().At(0, pairs.x), y, rows, n);
        Apply<Op::kMul>(products.At(rows, 0), Basis().At(0, pairs.y), x, rows, n);
        Fold<Op::kAdd>(scratch_, 2 * rows, n);
        AscendC::Muls(scratch_, scratch_, 0.5F, n);
        return scratch_;
    }

    __aicore__ inline void Mix(const Grid& grid, uint32_t rows, const Pairs& pairs,
                               const Factors& factors) const {
        const Grid x = grid.At(0, pairs.x), y = grid.At(0, pairs.y);
        const Grid from_y = {scratch_, layout_.odd_start}, from_x = from_y.At(rows, 0);
        Apply<Op::kMul>(from_y, y, {factors.xy, 0}, rows, pairs.length);
        Apply<Op::kMul>(from_x, x, {factors.yx, 0}, rows, pairs.length);
        Apply<Op::kScaleAndAdd>(x, {factors.xx, 0}, from_y, rows, pairs.length);
        Apply<Op::kScaleAndAdd>(y, {factors.yy, 0}, from_x, rows, pairs.length);
    }

    const SvdLaneLayout& layout_;
    const Angles& angles_;
    const uint32_t height_;  // of a column
    const Grid state_;
    const Floats scratch_;
};

}  // namespace ascend_ops::svd
