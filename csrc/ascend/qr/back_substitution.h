// From the R of [a | b] to the least-squares solution and its residuals. Each step needs the one before it,
// and together they are a small part of the factorisation's work, so they run on the scalar unit.
#pragma once

#include "common/rows.h"
#include "qr/tiling.h"

namespace ascend_ops::tsqr {

// Rows of a contiguous tensor, which are visited from last to first.
class RowWindow {
public:
    __aicore__ inline RowWindow(AscendC::TPipe& pipe, GM_ADDR rows, uint32_t width, uint32_t capacity)
        : rows_(Global<float>(rows)), width_(width), capacity_(capacity) {
        pipe.InitBuffer(queue_, 1, capacity * width * sizeof(float));
        held_ = queue_.AllocTensor<float>();
    }

    // No row before `least` will be wanted soon.
    __aicore__ inline void Select(int64_t row, int64_t least) {
        if (row < begin_ || row >= end_) {
            end_ = row + 1;
            begin_ = Larger(least, end_ - capacity_);
            queue_.FreeTensor(held_);
            held_ = queue_.AllocTensor<float>();
            CopyIn(held_, rows_[begin_ * width_], (end_ - begin_) * width_);
            queue_.EnQue(held_);
            held_ = queue_.DeQue<float>();
        }
        start_ = (row - begin_) * width_;
    }

    __aicore__ inline float At(uint32_t column) const { return held_.GetValue(start_ + column); }
    __aicore__ inline void Release() { queue_.FreeTensor(held_); }

private:
    GlobalFloats rows_;
    int64_t width_, capacity_, begin_ = 0, end_ = 0;
    uint32_t start_ = 0;
    InQueue queue_;
    Floats held_;
};

class BackSubstitution {
public:
    __aicore__ inline BackSubstitution(AscendC::TPipe& pipe, const SubstitutionTiling& tiling, GM_ADDR damped,
                                       GM_ADDR plain, GM_ADDR solution, GM_ADDR residuals)
        : tiling_(tiling),
          damped_(pipe, damped, tiling.unknowns + tiling.sides, tiling.window_rows),
          plain_(pipe, plain, tiling.unknowns + tiling.sides, tiling.window_rows),
          solution_(Global<float>(solution)),
          residuals_(Global<float>(residuals)),
          scales_(Reserve<float>(pipe, tiling.unknowns)),
          squares_(Reserve<float>(pipe, tiling.unknowns)) {
        const uint32_t columns = tiling.tile_entries * tiling.tile_sides;
        pipe.InitBuffer(solution_queue_, 1, columns * tiling.unknowns * sizeof(float));
        pipe.InitBuffer(residual_queue_, 1, columns * sizeof(float));
    }

    __aicore__ inline void Run() {
        const int64_t across = DivideUp(tiling_.sides, tiling_.tile_sides);
        const Range share = ShareOfCore(DivideUp<int64_t>(tiling_.entries, tiling_.tile_entries) * across);
        for (int64_t task = share.begin; task < share.end; ++task) {
            first_entry_ = task / across * tiling_.tile_entries;
            first_side_ = task % across * tiling_.tile_sides;
            sides_ = Smaller(tiling_.tile_sides, tiling_.sides - first_side_);
            SolveTile(Smaller<int64_t>(tiling_.tile_entries, tiling_.entries - first_entry_));
        }
        damped_.Release();
        plain_.Release();
    }

private:
    __aicore__ inline void SolveTile(uint32_t entries) {
        const uint32_t unknowns = tiling_.unknowns, pitch = tiling_.tile_sides;
        x_ = solution_queue_.AllocTensor<float>();
        Floats sums = residual_queue_.AllocTensor<float>();
        for (uint32_t entry = entries; entry-- > 0;) {
            x_start_ = entry * unknowns * pitch;
            const bool solvable = Substitute(first_entry_ + entry);
            for (uint32_t i = 0; !solvable && i < unknowns * pitch; ++i)
                x_.SetValue(x_start_ + i, tiling_.nan);
            for (uint32_t side = 0; side < sides_; ++side)
                sums.SetValue(entry * pitch + side, solvable ? 0.0f : tiling_.nan);
            AddMisfits(first_entry_ + entry, sums, entry * pitch);
        }
        solution_queue_.EnQue(x_);
        residual_queue_.EnQue(sums);
        x_ = solution_queue_.DeQue<float>();
        sums = residual_queue_.DeQue<float>();
        const GlobalFloats target = solution_[first_entry_ * unknowns * tiling_.sides + first_side_];
        if (pitch == tiling_.sides) {
            CopyOut(target, x_, entries * unknowns * pitch);
        } else {
            StoreRows(target, x_, {unknowns, sides_, tiling_.sides, pitch});
        }
        CopyOut(residuals_[first_entry_ * tiling_.sides + first_side_], sums, entries * sides_);
        solution_queue_.FreeTensor(x_);
        residual_queue_.FreeTensor(sums);
    }

    // False for a dependent column or a value that is not finite. Ratios to the diagonal overflow only then.
    __aicore__ inline bool Substitute(int64_t entry) {
        const uint32_t unknowns = tiling_.unknowns;
        bool solvable = true;
        for (uint32_t i = tiling_.damped_rows; i-- > 0;) {
            damped_.Select(entry * tiling_.damped_rows + i, first_entry_ * tiling_.damped_rows);
            for (uint32_t j = unknowns; j < unknowns + tiling_.sides; ++j) {
                const float value = damped_.At(j);
                solvable = solvable && value - value == 0.0f;
            }
            if (i >= unknowns) continue;
            const float diagonal = damped_.At(i);
            scales_.SetValue(i, tiling_.least_ratio / diagonal);
            squares_.SetValue(i, 0.0f);
            for (uint32_t j = i; j < unknowns; ++j) {
                const float ratio = damped_.At(j) * scales_.GetValue(j);
                const float squares = squares_.GetValue(j) + ratio * ratio;
                squares_.SetValue(j, squares);
                solvable = solvable && squares < 1.0f;
            }
            for (uint32_t side = 0; side < sides_; ++side)
                x_.SetValue(x_start_ + i * tiling_.tile_sides + side,
                            LeftOf(damped_, i + 1, side) / diagonal);
        }
        return solvable;
    }

    __aicore__ inline void AddMisfits(int64_t entry, const Floats& sums, uint32_t start) {
        for (uint32_t i = tiling_.plain_rows; i-- > tiling_.first_misfit;) {
            plain_.Select(entry * tiling_.plain_rows + i, first_entry_ * tiling_.plain_rows);
            for (uint32_t side = 0; side < sides_; ++side) {
                const float misfit = LeftOf(plain_, i, side);
                sums.SetValue(start + side, sums.GetValue(start + side) + misfit * misfit);
            }
        }
    }

    // A row's right-hand side, less its terms from column `first` on.
    __aicore__ inline float LeftOf(const RowWindow& row, uint32_t first, uint32_t side) const {
        float terms = 0.0f;
        for (uint32_t j = first; j < tiling_.unknowns; ++j)
            terms += row.At(j) * x_.GetValue(x_start_ + j * tiling_.tile_sides + side);
        return row.At(tiling_.unknowns + first_side_ + side) - terms;
    }

    const SubstitutionTiling& tiling_;
    RowWindow damped_, plain_;
    GlobalFloats solution_, residuals_;
    Floats scales_, squares_, x_;
    OutQueue solution_queue_, residual_queue_;
    int64_t first_entry_ = 0;
    uint32_t first_side_ = 0, sides_ = 0, x_start_ = 0;
};

}  // namespace ascend_ops::tsqr
