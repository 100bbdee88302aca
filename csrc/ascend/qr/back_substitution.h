// Computes the least-squares solution and its residuals from the R of [a | b]. Each step needs the one before
// it, and together they are a small part of the factorisation's work, so they run on the scalar unit.
#pragma once

#include "qr/independence.h"
#include "qr/tiling.h"

namespace ascend_ops::tsqr {

class BackSubstitution {
public:
    __aicore__ inline BackSubstitution(AscendC::TPipe& pipe, const SubstitutionTiling& tiling, GM_ADDR damped,
                                       GM_ADDR plain, GM_ADDR solution, GM_ADDR residuals)
        : tiling_(tiling),
          damped_(pipe, damped, tiling.unknowns + tiling.sides, tiling.window_rows),
          plain_(pipe, plain, tiling.unknowns + tiling.sides, tiling.window_rows),
          solution_(Global<float>(solution)),
          residuals_(Global<float>(residuals)),
          test_(pipe, tiling.unknowns, tiling.limit) {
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
            if (solvable) AddMisfits(first_entry_ + entry, sums, entry * pitch);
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

    // Returns false for dependent columns or a value that is not finite.
    __aicore__ inline bool Substitute(int64_t entry) {
        const uint32_t unknowns = tiling_.unknowns;
        const int64_t top = entry * tiling_.damped_rows;
        for (uint32_t i = tiling_.damped_rows; i-- > 0;) {
            damped_.Select(top + i, first_entry_ * tiling_.damped_rows);
            for (uint32_t j = unknowns; j < unknowns + tiling_.sides; ++j) {
                const float value = damped_.At(j);
                if (value - value != 0.0f) return false;
            }
            if (i >= unknowns) continue;
            if (!test_.AddRow(damped_, i)) return false;
            const float diagonal = damped_.At(i);
            for (uint32_t side = 0; side < sides_; ++side)
                x_.SetValue(Place(i, side),
                            tiling_.transposed ? 0.0f : MinusKnownTerms(damped_, i + 1, side) / diagonal);
        }
        if (!test_.Passes(damped_, top)) return false;
        if (tiling_.transposed) SubstituteForward(top);
        return true;
    }

    // Until it is solved for, each unknown holds the sum of its row's known terms.
    __aicore__ inline void SubstituteForward(int64_t top) {
        const uint32_t unknowns = tiling_.unknowns;
        for (uint32_t i = 0; i < unknowns; ++i) {
            damped_.Select(top + i, top + unknowns - 1);
            for (uint32_t side = 0; side < sides_; ++side) {
                const float rest = damped_.At(unknowns + first_side_ + side) - x_.GetValue(Place(i, side));
                const float value = rest / damped_.At(i);
                x_.SetValue(Place(i, side), value);
                for (uint32_t j = i + 1; j < unknowns; ++j)
                    x_.SetValue(Place(j, side), x_.GetValue(Place(j, side)) + damped_.At(j) * value);
            }
        }
    }

    __aicore__ inline uint32_t Place(uint32_t unknown, uint32_t side) const {
        return x_start_ + unknown * tiling_.tile_sides + side;
    }

    __aicore__ inline void AddMisfits(int64_t entry, const Floats& sums, uint32_t start) {
        for (uint32_t i = tiling_.plain_rows; i-- > tiling_.first_misfit;) {
            plain_.Select(entry * tiling_.plain_rows + i, first_entry_ * tiling_.plain_rows);
            for (uint32_t side = 0; side < sides_; ++side) {
                const float misfit = MinusKnownTerms(plain_, i, side);
                sums.SetValue(start + side, sums.GetValue(start + side) + misfit * misfit);
            }
        }
    }

    // Returns a row's right-hand side, minus its terms from column `first` on.
    __aicore__ inline float MinusKnownTerms(const RowWindow& row, uint32_t first, uint32_t side) const {
        float terms = 0.0f;
        for (uint32_t j = first; j < tiling_.unknowns; ++j) terms += row.At(j) * x_.GetValue(Place(j, side));
        return row.At(tiling_.unknowns + first_side_ + side) - terms;
    }

    const SubstitutionTiling& tiling_;
    RowWindow damped_, plain_;
    GlobalFloats solution_, residuals_;
    IndependenceTest test_;
    Floats x_;
    OutQueue solution_queue_, residual_queue_;
    int64_t first_entry_ = 0;
    uint32_t first_side_ = 0, sides_ = 0, x_start_ = 0;
};

}  // namespace ascend_ops::tsqr
