// A solution has no correct digit if eps max(sqrt(d) |x|) > max(|b| / sqrt(d)), with d the matrix's diagonal:
// b is then smaller than the rounding errors of A x. Each lane is checked as its tiles pass through UB.
//
// The largest d and the largest |x| bound the left side. That nearly always settles it, and the diagonal need
// not be read beside x.
#pragma once

#include "band/solve_tile.h"

namespace ascend_ops {

class DigitCheck {
public:
    __aicore__ inline DigitCheck(AscendC::TPipe& pipe, const SolveTiling& tiling)
        : tiling_(tiling),
          width_(tiling.tile_lanes),
          largest_(Reserve<float>(pipe, tiling.tile_rows * width_)),
          diagonals_(Reserve<float>(pipe, tiling.tile_rows * FactorWidth(tiling))),
          limits_(Reserve<float>(pipe, width_)),
          margins_(Reserve<float>(pipe, width_)) {}

    __aicore__ inline void StartSides() const {
        AscendC::Duplicate(largest_, kLeastNormal, tiling_.tile_rows * width_);
        AscendC::Duplicate(diagonals_, 0.0f, tiling_.tile_rows * FactorWidth(tiling_));
    }

    // Takes a tile of b and of the diagonal, and overwrites both.
    __aicore__ inline void AddSides(const Floats& b, const Floats& diagonal, uint32_t rows) const {
        AscendC::Max(diagonals_, diagonal, diagonals_, rows * FactorWidth(tiling_));
        // Rsqrt has few digits, which are enough for a threshold. Div could flush a subnormal b to zero.
        AscendC::Rsqrt(diagonal, diagonal, rows * FactorWidth(tiling_));
        WithFactors<kMultiply>(b, b, diagonal, rows, tiling_);
        AddMagnitudes(b, b, rows);
    }

    __aicore__ inline void StartSolutions() const {
        FoldRows<kMaximum>(largest_, tiling_.tile_rows, width_);
        AscendC::Mins(limits_, largest_, kLargestFinite, width_);
        AscendC::Duplicate(largest_, 0.0f, tiling_.tile_rows * width_);
    }

    // Takes a tile of values, and overwrites a tile of `scratch`.
    __aicore__ inline void AddMagnitudes(const Floats& values, const Floats& scratch, uint32_t rows) const {
        AscendC::Abs(scratch, values, rows * width_);
        AscendC::Max(largest_, scratch, largest_, rows * width_);
    }

    // Call this after adding the magnitudes of x. If it returns true, add x again, with its diagonal.
    __aicore__ inline bool MayFail(uint32_t lanes, const Floats& scratch) const {
        FoldRows<kMaximum>(largest_, tiling_.tile_rows, width_);
        FoldRows<kMaximum>(diagonals_, tiling_.tile_rows, FactorWidth(tiling_));
        Weigh(largest_, diagonals_, 1);
        AscendC::Muls(largest_, largest_, 2.0f, width_);  // Sqrt need not be monotonic in its last bit
        const bool may_fail = Exceeds(lanes, scratch);
        AscendC::Duplicate(largest_, 0.0f, tiling_.tile_rows * width_);
        return may_fail;
    }

    // Takes a tile of x and of the diagonal, and overwrites both.
    __aicore__ inline void AddSolutions(const Floats& x, const Floats& diagonal, uint32_t rows) const {
        Weigh(x, diagonal, rows);
        AddMagnitudes(x, x, rows);
    }

    // Returns whether any of the first `lanes` lanes has failed.
    __aicore__ inline bool Finish(uint32_t lanes, const Floats& scratch) const {
        FoldRows<kMaximum>(largest_, tiling_.tile_rows, width_);
        return Exceeds(lanes, scratch);
    }

    // Call this after Finish. Returns a row to add to the solutions: NaN in a lane that has failed, and
    // otherwise -0.
    __aicore__ inline const Floats& Failures() const { return margins_; }

private:
    // Smaller values may be flushed to zero, which must not make a lane fail.
    static constexpr float kLeastNormal = 0x1p-126f;

    __aicore__ inline void Weigh(const Floats& x, const Floats& diagonal, uint32_t rows) const {
        AscendC::Sqrt(diagonal, diagonal, rows * FactorWidth(tiling_));
        AscendC::Muls(diagonal, diagonal, kEpsilon, rows * FactorWidth(tiling_));
        WithFactors<kMultiply>(x, x, diagonal, rows, tiling_);
    }

    // Compares the first row of `largest_` with the limits. A negative margin has no square root.
    __aicore__ inline bool Exceeds(uint32_t lanes, const Floats& scratch) const {
        AscendC::Sub(margins_, limits_, largest_, width_);
        AscendC::Sqrt(margins_, margins_, width_);
        AscendC::Muls(margins_, margins_, -0.0f, width_);
        AscendC::ReduceSum(largest_, margins_, scratch, lanes);
        return As<uint32_t>(largest_).GetValue(0) << 1 != 0;
    }

    const SolveTiling& tiling_;
    uint32_t width_;
    Floats largest_, diagonals_, limits_, margins_;
};

}  // namespace ascend_ops
