// Solves with a large triangle R, or for many right-hand sides, on the vector cores.
//
// A launch substitutes in one panel of 64 unknowns, with a right-hand side in each lane. Between launches the
// cube sums the terms of the unknowns that are already known.
#pragma once

#include "common/flag.h"
#include "qr/block.h"
#include "qr/blocked_tiling.h"

namespace ascend_ops::tsqr {

class PanelSolver {
public:
    __aicore__ inline PanelSolver(AscendC::TPipe& pipe, const TriangleTiling& tiling)
        : tiling_(tiling),
          top_(tiling.panel * kSide),
          rows_(SideAt(top_, tiling.unknowns)),
          picker_(pipe, kSide),
          square_(Room(pipe, kBlockFloats)),
          x_(Room(pipe, kBlockFloats)),
          known_(Room(pipe, kBlockFloats)),
          column_(Reserve<float>(pipe, kSide)),
          spread_(Reserve<float>(pipe, kSide * kFloatsPerBlock)) {}

    // `sums` is null for the first panel.
    __aicore__ inline void Run(GM_ADDR solvable, GM_ADDR r, GM_ADDR c, GM_ADDR sums, GM_ADDR x) {
        const int64_t size = tiling_.unknowns, sides = tiling_.sides,
                      slices = DivideUp<int64_t>(sides, kSide);
        const Range share = ShareOfCore(tiling_.matrices * slices);
        for (int64_t item = share.begin; item < share.end; ++item) {
            const int64_t matrix = item / slices, left = item % slices * kSide;
            const int64_t corner = (matrix * size + top_) * sides + left;
            const uint32_t columns = SideAt(left, sides);
            LoadBlock(square_, {Global<float>(r)[(matrix * size + top_) * size + top_], size}, rows_, rows_);
            LoadBlock(x_, {Global<float>(c)[corner], sides}, rows_, columns);
            if (sums != nullptr)
                LoadBlock(known_, {Global<float>(sums)[matrix * kSide * sides + left], sides}, rows_,
                          columns);
            const bool is_solvable = ReadFlag(solvable, matrix) != 0;
            Drain();
            if (sums != nullptr) AscendC::Sub(x_, x_, known_, rows_ * kSide);
            if (is_solvable) {
                Substitute();
            } else {
                AscendC::Duplicate(x_, tiling_.nan, rows_ * kSide);
            }
            Drain();
            StoreBlock({Global<float>(x)[corner], sides}, x_, rows_, columns);
            Drain();
        }
    }

private:
    // As in a dot product, the known terms are summed before they are subtracted.
    __aicore__ inline void Substitute() const {
        AscendC::Duplicate(known_, 0.0f, rows_ * kSide);
        for (uint32_t step = 0; step < rows_; ++step) {
            const uint32_t i = tiling_.transposed ? step : rows_ - 1 - step, left = rows_ - 1 - step;
            const uint32_t first = tiling_.transposed ? i + 1 : 0;
            const Floats row = x_[i * kSide];
            if (!tiling_.transposed) picker_.Pick(column_, square_, i, i + 1);
            Spread(spread_, tiling_.transposed ? square_[i * kSide] : column_,
                   tiling_.transposed ? rows_ : i + 1);
            AscendC::Sub(row, row, known_[i * kSide], kSide);
            AscendC::Div(row, row, spread_[i * kFloatsPerBlock], kSide, 1,
                         AscendC::BinaryRepeatParams(1, 1, 0, kRowStride, kRowStride, 0));
            if (left > 0) AddMultiples(known_[first * kSide], row, spread_[first * kFloatsPerBlock], left);
        }
    }

    const TriangleTiling& tiling_;
    const uint32_t top_, rows_;
    const Picker picker_;
    const Floats square_, x_, known_, column_, spread_;
};

}  // namespace ascend_ops::tsqr
