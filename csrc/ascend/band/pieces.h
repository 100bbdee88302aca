// A long system is cut into pieces, and solved by L D L' in nested-dissection order, a piece in each lane.
//
// The first s = max(k, 1) rows of a piece are its left separator, and the rest are its interior. Its right
// separator is the next piece's left one. The last piece is padded with rows of the identity.
//
//   1. piece_solver.h eliminates each interior. What remains is the piece's record: a matrix and a right-hand
//      side for its two separators.
//   2. merge.h joins neighbours in pairs by eliminating the separator between them, until one is left. Then
//      it goes back down the tree, and solves for the separators.
//   3. piece_solver.h eliminates the interiors again, with the same roundings, and solves for them. That
//   costs
//      less than storing the factors.
//   4. piece_check.h raises a flag if a system is near one of the rules for NaN. Those rules speak of the
//   pivots
//      in natural order. So the flag starts the launches of factor.h and substitution.h, which decide.
//
// The workspace has a column for each piece. Piece p of system i has column i + systems * (p with its bits
// reversed). So at each level of the tree, column c is merged with column c + half, and no lane ever moves.
#pragma once

#include "band/tiling.h"
#include "common/rows.h"

namespace ascend_ops {

// The first rows of the workspace. With d the diagonal and e = kDoubt eps, a piece's measures are:
enum Measure : uint32_t {
    kLargestSide,   // max(|b| / sqrt(d))
    kLargestError,  // max(e sqrt(d) |x|), or NaN if a pivot is at most kDoubt times the least
    kExcess,  // sum(x b - e d x^2). If a system's is negative, its scaled matrix has an eigenvalue below e.
    kMeasures,
};
constexpr float kDoubt = 4.0f;

class PieceWorkspace {
public:
    __aicore__ inline PieceWorkspace(const PiecesTiling& tiling, GM_ADDR workspace)
        : floats_(Global<float>(workspace)), pitch_(tiling.pitch), s_(Larger(tiling.k, 1u)) {}

    __aicore__ inline uint32_t Separator() const { return s_; }

    // The solutions of the left separator and of the right one, and the pivots of the left one.
    static constexpr uint32_t kLeftSolution = kMeasures;
    __aicore__ inline uint32_t RightSolution() const { return kLeftSolution + s_; }
    __aicore__ inline uint32_t LeftPivots() const { return kLeftSolution + 2 * s_; }
    // The record's row r of the right separator has [right | left | b], and that of the left one [left | b].
    // Only the upper triangle is stored. Both functions locate the diagonal element.
    __aicore__ inline uint32_t Record() const { return kLeftSolution + 3 * s_; }
    __aicore__ inline uint32_t RightRow(uint32_t r) const { return Record() + r * (RightPitch() + 1); }
    __aicore__ inline uint32_t LeftRow(uint32_t r) const {
        return Record() + s_ * RightPitch() + r * (s_ + 2);
    }
    __aicore__ inline uint32_t RightPitch() const { return 2 * s_ + 1; }

    // The copies that follow move `lanes` columns from `column` on. A row in UB has `width` floats.
    __aicore__ inline void Select(int64_t column, uint32_t lanes, uint32_t width) {
        column_ = column, lanes_ = lanes, width_ = width;
    }

    __aicore__ inline void Load(const Floats& to, uint32_t row, uint32_t rows, uint32_t step = 1) const {
        LoadRows(to, floats_[row * pitch_ + column_], {rows, lanes_, step * pitch_, width_});
    }

    __aicore__ inline void Store(uint32_t row, const Floats& from, uint32_t rows) const {
        StoreRows(floats_[row * pitch_ + column_], from, {rows, lanes_, pitch_, width_});
    }

private:
    GlobalFloats floats_;
    int64_t pitch_, column_ = 0;
    uint32_t s_, lanes_ = 0, width_ = 0;
};

// Counts through the workspace's columns, and knows the system and the piece of each.
class PieceCursor {
public:
    __aicore__ inline PieceCursor(const PiecesTiling& tiling, int64_t column)
        : tiling_(tiling), system_(column % tiling.systems) {
        const int64_t reversed = column / tiling.systems;
        for (uint32_t bit = 0; bit < tiling.levels; ++bit) piece_ = piece_ << 1 | (reversed >> bit & 1);
    }

    __aicore__ inline void Advance() {
        if (++system_ < tiling_.systems) return;
        system_ = 0;
        // Add one at the highest bit, and carry downwards.
        int64_t bit = int64_t{1} << tiling_.levels >> 1;
        for (; piece_ & bit; bit >>= 1) piece_ ^= bit;
        piece_ |= bit;
    }

    __aicore__ inline int64_t System() const { return tiling_.first_system + system_; }
    __aicore__ inline int64_t FirstRow() const { return piece_ * tiling_.piece_rows; }

    // Returns how many of the piece's rows have an element on diagonal d.
    __aicore__ inline uint32_t RowsOn(uint32_t d) const {
        return Smaller<int64_t>(Larger<int64_t>(tiling_.n - d - FirstRow(), 0), tiling_.piece_rows);
    }

private:
    const PiecesTiling& tiling_;
    int64_t system_, piece_ = 0;
};

}  // namespace ascend_ops
