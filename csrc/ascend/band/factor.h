// A = L D L', with a matrix in each lane. The off-diagonals become -L, and D is stored after the band.
#pragma once

#include "band/solve_tile.h"

namespace ascend_ops {

// A tile's planes have k more rows, for its updates of the rows that follow. Those are carried to the next.
class BandFactoriser {
public:
    __aicore__ inline BandFactoriser(AscendC::TPipe& pipe, const SolveTiling& tiling, GM_ADDR band)
        : tiling_(tiling),
          band_(Global<float>(band)),
          width_(tiling.tile_lanes),
          plane_(tiling.tile_rows * width_),
          halo_(tiling.k * width_),
          carried_(Reserve<float>(pipe, Larger(tiling.k * halo_, width_))),
          margins_(Reserve<float>(pipe, plane_)),
          least_margins_(Reserve<float>(pipe, plane_)) {
        pipe.InitBuffer(inputs_, kQueueBuffers, (tiling.k + 1) * (plane_ + halo_) * sizeof(float));
        pipe.InitBuffer(outputs_, kQueueBuffers, (tiling.k + 1) * plane_ * sizeof(float));
    }

    __aicore__ inline void Run() {
        const Range share = ShareOfCore(DivideUp<int64_t>(tiling_.lanes, width_));
        for (int64_t lane = share.begin * width_; lane < share.end * width_; lane += width_) {
            AscendC::Duplicate(carried_, 0.0f, Larger(tiling_.k * halo_, width_));
            AscendC::Duplicate(least_margins_, 1.0f, plane_);
            for (int64_t first = 0; first < tiling_.n; first += tiling_.tile_rows) Factor(lane, first);
        }
    }

private:
    __aicore__ inline Rows Inside(int64_t lane, int64_t first, uint32_t d) const {
        const int64_t rows = Larger<int64_t>(Smaller<int64_t>(tiling_.tile_rows, tiling_.n - d - first), 0);
        return {static_cast<uint32_t>(rows),
                static_cast<uint32_t>(Smaller<int64_t>(width_, tiling_.lanes - lane)), tiling_.band_pitch,
                width_};
    }

    __aicore__ inline void Factor(int64_t lane, int64_t first) {
        const uint32_t k = tiling_.k, tall = plane_ + halo_, rows = Inside(lane, first, 0).count;
        Floats a = inputs_.AllocTensor<float>();
        for (uint32_t d = 0; d <= k; ++d)
            LoadRows(a[d * tall], band_[DiagonalRow(tiling_, d, first) + lane], Inside(lane, first, d));
        inputs_.EnQue(a);
        a = inputs_.DeQue<float>();
        AscendC::Muls(margins_, a, -kLeastPivot, rows * width_);
        for (uint32_t d = 0; d <= k; ++d) {
            const uint32_t filled = Inside(lane, first, d).count * width_, used = d < k ? tall : plane_;
            if (filled < used) AscendC::Duplicate(a[d * tall + filled], 0.0f, used - filled);
            if (d < k) AscendC::Add(a[d * tall], a[d * tall], carried_[d * halo_], halo_);
        }

        Floats factors = outputs_.AllocTensor<float>();
        const bool scales = kDivFlushes && k > 0 && HasTinyDiagonal(a, Inside(lane, first, 0), factors);
        if (scales) FindScales(factors, a, rows * width_);
        for (uint32_t row = 0; k > 0 && row < rows * width_; row += width_) {
            SpacedRows numerators = {a[tall + row], tall};
            const SpacedRows multipliers = {factors[plane_ + row], plane_};
            if (scales) {
                WithOneRow<kMultiply>(multipliers, numerators, factors[row], k, width_);
                AscendC::Mul(factors[row], factors[row], a[row], width_);
                numerators = multipliers;
            }
            AscendC::Muls(factors[row], scales ? factors[row] : a[row], -1.0f, width_);
            WithOneRow<kDivide>(multipliers, numerators, factors[row], k, width_);
            for (uint32_t e = 1; e <= k; ++e) {
                WithOneRow<kMultiplyAdd>({a[row + e * width_], tall}, {a[e * tall + row], tall},
                                         factors[e * plane_ + row], k + 1 - e, width_);
            }
        }
        for (uint32_t d = 0; d < k; ++d)
            AscendC::Muls(carried_[d * halo_], a[d * tall + plane_], 1.0f, halo_);
        AscendC::Muls(factors, a, 1.0f, rows * width_);
        inputs_.FreeTensor(a);
        CheckPivots(factors, rows, first + rows == tiling_.n);

        outputs_.EnQue(factors);
        factors = outputs_.DeQue<float>();
        StoreRows(band_[PivotRow(tiling_, first) + lane], factors, Inside(lane, first, 0));
        for (uint32_t d = 1; d <= k; ++d)
            StoreRows(band_[DiagonalRow(tiling_, d, first) + lane], factors[d * plane_],
                      Inside(lane, first, d));
        outputs_.FreeTensor(factors);
    }

    // Beside a larger diagonal, a subnormal element is below the rounding errors. NaN counts as tiny.
    __aicore__ inline bool HasTinyDiagonal(const Floats& diagonal, const Rows& tile,
                                           const Floats& scratch) const {
        AscendC::Min(scratch, diagonal, diagonal[tile.count / 2 * width_], DivideUp(tile.count, 2u) * width_);
        FoldRows<kMinimum>(scratch, DivideUp(tile.count, 2u), width_);
        AscendC::ReduceMin(scratch, scratch, scratch[plane_], tile.length);
        return !(scratch.GetValue(0) > 0x1p-64f);
    }

    // Finds powers of two near 1 / sqrt(diagonal), which lift a division's operands out of the subnormal
    // range. An inverse would do that too, but only a division finds the exact zero pivot of a singular
    // chain.
    __aicore__ static inline void FindScales(const Floats& scales, const Floats& diagonal, uint32_t count) {
        constexpr int32_t kExponentUnit = 1 << 23, kLargestScale = (127 + 63) * kExponentUnit;
        const Ints bits = As<int32_t>(scales);
        AscendC::ShiftRight(bits, As<int32_t>(diagonal), 24, count);
        AscendC::Muls(bits, bits, -kExponentUnit, count);
        AscendC::Adds(bits, bits, kLargestScale, count);
    }

    // The logarithm of the least margin is finite only if all are positive. Otherwise the last pivot becomes
    // NaN, and with it the solution.
    __aicore__ inline void CheckPivots(const Floats& pivots, uint32_t rows, bool is_last) const {
        AscendC::Add(margins_, margins_, pivots, rows * width_);
        AscendC::Min(least_margins_, margins_, least_margins_, rows * width_);
        if (!is_last) return;
        AscendC::Ln(least_margins_, least_margins_, plane_);
        for (uint32_t row = 0; row < plane_; row += width_)
            AscendC::Axpy(pivots[(rows - 1) * width_], least_margins_[row], 0.0f, width_);
    }

    const SolveTiling& tiling_;
    GlobalFloats band_;
    uint32_t width_, plane_, halo_;
    Floats carried_, margins_, least_margins_;
    InQueue inputs_;
    OutQueue outputs_;
};

}  // namespace ascend_ops
