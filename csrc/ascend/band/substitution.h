// Solves with the factors of factor.h, in place, with a right-hand side in each lane.
#pragma once

#include "band/digits.h"

namespace ascend_ops {

// Both sweeps add a finished row's multiples to the k rows ahead of it, so one is the other's mirror image.
// A tile has a halo for those rows, which is carried to the next.
class BandSubstitution {
public:
    __aicore__ inline BandSubstitution(AscendC::TPipe& pipe, const SolveTiling& tiling, GM_ADDR band,
                                       GM_ADDR sides)
        : tiling_(tiling),
          band_(Global<float>(band)),
          sides_(Global<float>(sides)),
          width_(tiling.tile_lanes),
          factor_width_(FactorWidth(tiling)),
          plane_(tiling.tile_rows * width_),
          factor_plane_(RoundUp(tiling.tile_rows, tiling.shared ? kFloatsPerBlock : 1u) * factor_width_),
          halo_(Larger(tiling.k, 1u) * width_),
          carried_(Reserve<float>(pipe, halo_)),
          scratch_(Reserve<float>(pipe, kScratchFloats)),
          digits_(pipe, tiling) {
        pipe.InitBuffer(inputs_, kQueueBuffers, (plane_ + (tiling.k + 1) * factor_plane_) * sizeof(float));
        pipe.InitBuffer(outputs_, kQueueBuffers, (plane_ + halo_) * sizeof(float));
    }

    __aicore__ inline void Run() {
        const int64_t across = DivideUp<int64_t>(tiling_.lanes, width_), n = tiling_.n,
                      rows = tiling_.tile_rows;
        const Range share = ShareOfCore(tiling_.groups * across);
        for (int64_t task = share.begin; task < share.end; ++task) {
            const int64_t group = task / across, lane = task % across * width_;
            lanes_ = Smaller<int64_t>(width_, tiling_.lanes - lane);
            side_start_ = group * n * tiling_.side_pitch + lane;
            band_start_ = tiling_.shared ? group : lane;
            AscendC::Duplicate(carried_, 0.0f, halo_);
            digits_.StartSides();
            for (int64_t first = 0; first < n; first += rows) Sweep<false>(first, Smaller(rows, n - first));
            AscendC::PipeBarrier<PIPE_ALL>();  // the backward sweep reads what was just stored
            AscendC::Duplicate(carried_, 0.0f, halo_);
            digits_.StartSolutions();
            for (int64_t end = n; end > 0; end -= rows)
                Sweep<true>(Larger<int64_t>(end - rows, 0), Smaller(rows, end));
            if (!digits_.MayFail(lanes_, scratch_)) continue;
            AscendC::PipeBarrier<PIPE_ALL>();
            for (int64_t first = 0; first < n; first += rows) CheckDigits(first, Smaller(rows, n - first));
            if (!digits_.Finish(lanes_, scratch_)) continue;
            for (int64_t first = 0; first < n; first += rows) MarkFailures(first, Smaller(rows, n - first));
        }
    }

private:
    static constexpr uint32_t kScratchFloats = 128;  // a float for each row of the tallest tile

    // Plane i has the factors of each row for the i-th lowest of the rows ahead. Plane k has the diagonal,
    // or in the backward sweep the pivots.
    template <bool kBack>
    __aicore__ inline void LoadFactors(const Floats& planes, int64_t first, uint32_t rows) const {
        const uint32_t k = tiling_.k;
        for (uint32_t d = 1; d <= k; ++d) {
            const int64_t wanted = kBack ? first - d : first, begin = Larger<int64_t>(wanted, 0);
            const int64_t end = Smaller(wanted + rows, tiling_.n - d);
            if (begin >= end) continue;
            LoadPlane(planes[(kBack ? k - d : d - 1) * factor_plane_ + (begin - wanted) * factor_width_],
                      DiagonalRow(tiling_, d, begin), end - begin);
        }
        LoadPlane(planes[k * factor_plane_],
                  kBack ? PivotRow(tiling_, first) : DiagonalRow(tiling_, 0, first), rows);
    }

    __aicore__ inline void LoadPlane(const Floats& to, int64_t from, uint32_t rows) const {
        LoadRows(to, band_[from + band_start_],
                 {rows, tiling_.shared ? 1 : lanes_, tiling_.band_pitch, factor_width_});
    }

    // A shared value is loaded with zeros after it, so the sum of its block is the value itself.
    __aicore__ inline void FillBlocks(const Floats& plane, uint32_t rows) const {
        if (!tiling_.shared) return;
        const uint32_t repeats = DivideUp(rows, kFloatsPerBlock);
        AscendC::BlockReduceSum(scratch_, plane, repeats, kFloatsPerRepeat, 1, 1, kFloatsPerBlock);
        AscendC::Brcb(plane, scratch_, repeats, AscendC::BrcbRepeatParams(1, kFloatsPerBlock));
    }

    template <bool kBack>
    __aicore__ inline void Sweep(int64_t first, uint32_t rows) {
        const uint32_t k = tiling_.k, floats = rows * width_, start = kBack ? halo_ : 0,
                       ahead = kBack ? 0 : floats;
        const GlobalFloats stored = sides_[side_start_ + first * tiling_.side_pitch];
        const Rows tile = {rows, lanes_, tiling_.side_pitch, width_};
        Floats input = inputs_.AllocTensor<float>();
        LoadRows(input, stored, tile);
        LoadFactors<kBack>(input[plane_], first, rows);
        inputs_.EnQue(input);
        input = inputs_.DeQue<float>();

        Floats x = outputs_.AllocTensor<float>();
        const Floats diagonal = input[plane_ + k * factor_plane_];
        FillBlocks(diagonal, rows);
        if constexpr (kBack) {
            Divide(x[start], input, diagonal, rows);
        } else {
            AscendC::Muls(x, input, 1.0f, floats);
            digits_.AddSides(input, diagonal, rows);
        }
        AscendC::Duplicate(x[ahead], 0.0f, halo_);
        AscendC::Add(x[kBack ? floats : 0], x[kBack ? floats : 0], carried_, halo_);
        for (uint32_t step = 0; step < rows; ++step) {
            const uint32_t row = kBack ? rows - 1 - step : step, at = start + row * width_;
            const uint32_t reach = Smaller<int64_t>(k, kBack ? first + row : tiling_.n - 1 - first - row);
            if (reach == 0) continue;
            AddMultiples(x[kBack ? at - reach * width_ : at + width_],
                         input[plane_ + (kBack ? k - reach : 0) * factor_plane_ + row * factor_width_], x[at],
                         reach);
        }
        AscendC::Muls(carried_, x[ahead], 1.0f, halo_);
        if constexpr (kBack) digits_.AddMagnitudes(x[start], input, rows);
        inputs_.FreeTensor(input);

        outputs_.EnQue(x);
        x = outputs_.DeQue<float>();
        StoreRows(stored, x[start], tile);
        outputs_.FreeTensor(x);
    }

    __aicore__ inline void Divide(const Floats& x, const Floats& y, const Floats& pivots,
                                  uint32_t rows) const {
        if constexpr (kDivFlushes) {
            AscendC::Duplicate(x, kInverseNumerator, rows * width_);
            WithFactors<kDivide>(x, x, pivots, rows, tiling_);
            AscendC::Muls(x, x, 1.0f / kInverseNumerator, rows * width_);
            AscendC::Mul(x, x, y, rows * width_);
        } else {
            WithFactors<kDivide>(x, y, pivots, rows, tiling_);
        }
    }

    __aicore__ inline void CheckDigits(int64_t first, uint32_t rows) {
        Floats input = inputs_.AllocTensor<float>();
        LoadRows(input, sides_[side_start_ + first * tiling_.side_pitch],
                 {rows, lanes_, tiling_.side_pitch, width_});
        LoadPlane(input[plane_], DiagonalRow(tiling_, 0, first), rows);
        inputs_.EnQue(input);
        input = inputs_.DeQue<float>();
        FillBlocks(input[plane_], rows);
        digits_.AddSolutions(input, input[plane_], rows);
        inputs_.FreeTensor(input);
    }

    __aicore__ inline void MarkFailures(int64_t first, uint32_t rows) {
        const GlobalFloats stored = sides_[side_start_ + first * tiling_.side_pitch];
        const Rows tile = {rows, lanes_, tiling_.side_pitch, width_};
        Floats input = inputs_.AllocTensor<float>();
        LoadRows(input, stored, tile);
        inputs_.EnQue(input);
        input = inputs_.DeQue<float>();
        Floats x = outputs_.AllocTensor<float>();
        for (uint32_t row = 0; row < rows * width_; row += width_)
            AscendC::Add(x[row], input[row], digits_.Failures(), width_);
        inputs_.FreeTensor(input);
        outputs_.EnQue(x);
        x = outputs_.DeQue<float>();
        StoreRows(stored, x, tile);
        outputs_.FreeTensor(x);
    }

    __aicore__ inline void AddMultiples(const Floats& to, const Floats& factors, const Floats& row,
                                        uint32_t count) const {
        if (!tiling_.shared)
            return WithOneRow<kMultiplyAdd>({to, width_}, {factors, factor_plane_}, row, count, width_);
        for (uint32_t i = 0; i < count; ++i)
            AscendC::Axpy(to[i * width_], row, factors.GetValue(i * factor_plane_), width_);
    }

    const SolveTiling& tiling_;
    GlobalFloats band_, sides_;
    uint32_t width_, factor_width_, plane_, factor_plane_, halo_;
    Floats carried_, scratch_;
    DigitCheck digits_;
    InQueue inputs_;
    OutQueue outputs_;
    uint32_t lanes_ = 0;
    int64_t side_start_ = 0, band_start_ = 0;
};

}  // namespace ascend_ops
