// The equations of a piece in UB, with a piece in each lane, and their elimination.
#pragma once

#include "band/lane_rows.h"
#include "band/pieces.h"

namespace ascend_ops {

// The rows are the interior's, the right separator's, and the left separator's. Each starts at its diagonal
// element and has its `near` elements within the band, those in the left separator's columns, and -b. The
// rows are packed, so the last ones form a triangle. A spare row comes before the first.
class Front {
public:
    // `band` counts the diagonals. `numerators` is a row of kInverseNumerator.
    __aicore__ inline Front(const Floats& floats, const Floats& numerators, uint32_t interior, uint32_t band,
                            uint32_t separator, uint32_t width)
        : floats_(floats),
          numerators_(numerators),
          interior_(interior),
          band_(band),
          s_(separator),
          width_(width) {}

    __aicore__ inline uint32_t Longest() const { return band_ + s_ + 1; }
    __aicore__ inline uint32_t Near(uint32_t row) const { return Smaller(band_, interior_ + s_ - row); }
    __aicore__ inline uint32_t Right(uint32_t r) const { return interior_ + r; }
    __aicore__ inline uint32_t Left(uint32_t r) const { return interior_ + s_ + r; }

    // Returns the number of elements before `row`, with the spare row.
    __aicore__ inline uint32_t Before(uint32_t row) const {
        const uint32_t shortened = Larger(row + band_, Left(0) + 1) - Left(0) - 1;
        return (row + 1) * Longest() - shortened * (shortened + 1) / 2;
    }

    __aicore__ inline Floats At(uint32_t row, uint32_t element = 0) const {
        return floats_[(Before(row) + element) * width_];
    }

    // Each interior row keeps its pivot, and leaves its multipliers in the row before it, which is free by
    // then. The separators' rows are updated only for a record.
    __aicore__ inline void Eliminate(bool for_record) const {
        for (uint32_t row = 0; row < interior_; ++row) {
            const uint32_t near = Near(row), length = near + s_ + 1;
            const Floats given = At(row), multipliers = Multipliers(row);
            AscendC::Div(floats_, numerators_, given, width_);
            AscendC::Muls(floats_, floats_, -1.0f / kInverseNumerator, width_);
            WithOneRow<kMultiply>({multipliers[width_], width_}, {given[width_], width_}, floats_, length - 1,
                                  width_);
            const uint32_t targets = for_record ? near + s_ : Smaller(near, interior_ - row);
            for (uint32_t e = 1; e < targets; ++e) {
                const uint32_t target = e < near ? row + e : Left(e - near);
                const Floats by = multipliers[e * width_];
                if (e >= near || Near(target) == near - e) {
                    AddMultiple(At(target), given[e * width_], by, length - e);
                } else {
                    AddMultiple(At(target), given[e * width_], by, near - e);
                    AddMultiple(At(target, Near(target)), given[near * width_], by, s_ + 1);
                }
            }
        }
    }

    __aicore__ inline void StoreRecord(const PieceWorkspace& workspace) const {
        for (uint32_t r = 0; r < s_; ++r) {
            workspace.Store(workspace.RightRow(r), At(Right(r)), 2 * s_ + 1 - r);
            workspace.Store(workspace.LeftRow(r), At(Left(r)), s_ + 1 - r);
        }
    }

    // `x` has the rows of the left separator, the interior and the right separator. Fills in the interior's,
    // and overwrites the multipliers.
    __aicore__ inline void Substitute(const Floats& x) const {
        for (uint32_t row = interior_; row-- > 0;) {
            const uint32_t ahead = Near(row) - 1;
            const Floats terms = Multipliers(row)[width_], solution = x[(s_ + row) * width_];
            AscendC::Mul(terms, terms, solution[width_], ahead * width_);
            AscendC::Mul(terms[ahead * width_], terms[ahead * width_], x, s_ * width_);
            FoldRowsInto<kSum>(solution, terms, ahead + s_ + 1, width_);
        }
    }

private:
    __aicore__ inline Floats Multipliers(uint32_t row) const { return row > 0 ? At(row - 1) : floats_; }

    __aicore__ inline void AddMultiple(const Floats& to, const Floats& from, const Floats& by,
                                       uint32_t count) const {
        WithOneRow<kMultiplyAdd>({to, width_}, {from, width_}, by, count, width_);
    }

    Floats floats_, numerators_;
    uint32_t interior_, band_, s_, width_;
};

}  // namespace ascend_ops
