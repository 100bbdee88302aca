// Ends a projection that was made twice. The first gave c = Qᵀb and the misfit r = b - Q c, and the second
// gave d = Qᵀr, which is what rounding left of r in Q's range. So d moves from the misfit to c.
#pragma once

#include "qr/block.h"
#include "qr/blocked_tiling.h"

namespace ascend_ops::tsqr {

class ProjectionCorrector {
public:
    __aicore__ inline ProjectionCorrector(AscendC::TPipe& pipe, const CorrectionTiling& tiling)
        : tiling_(tiling),
          block_(Room(pipe, kBlockFloats)),
          c_(Room(pipe, kBlockFloats)),
          moved_(Reserve<float>(pipe, kSide)),
          misfits_(Room(pipe, kSide)) {}

    // `bands` has the squared norms of r's columns in each band of rows.
    __aicore__ inline void Run(GM_ADDR d, GM_ADDR bands, GM_ADDR c, GM_ADDR misfits) {
        const int64_t sides = tiling_.sides, slices = DivideUp<int64_t>(sides, kSide);
        const Range share = ShareOfCore(tiling_.matrices * slices);
        for (int64_t item = share.begin; item < share.end; ++item) {
            const int64_t matrix = item / slices, left = item % slices * kSide;
            const int64_t corner = matrix * tiling_.unknowns * sides + left;
            const uint32_t columns = SideAt(left, sides);
            Move({Global<float>(c)[corner], sides}, {Global<float>(d)[corner], sides}, columns);
            SumBands({Global<float>(bands)[matrix * tiling_.bands * sides + left], sides}, columns);
            // A misfit that has overflowed must stay infinite.
            AscendC::Mins(moved_, moved_, kLargestFinite, columns);
            AscendC::Sub(misfits_, misfits_, moved_, columns);
            AscendC::Maxs(misfits_, misfits_, 0.0f, columns);
            Drain();
            CopyOut(Global<float>(misfits)[matrix * sides + left], misfits_, columns);
            Drain();
        }
    }

private:
    // Adds d to c, and leaves the squared norms of its columns in `moved_`.
    __aicore__ inline void Move(const GlobalMatrix& c, const GlobalMatrix& d, uint32_t columns) const {
        AscendC::Duplicate(moved_, 0.0f, columns);
        for (uint32_t top = 0; top < tiling_.unknowns; top += kSide) {
            const uint32_t rows = SideAt(top, tiling_.unknowns);
            LoadBlock(c_, c.At(top, 0), rows, columns);
            LoadBlock(block_, d.At(top, 0), rows, columns);
            Drain();
            AscendC::Add(c_, c_, block_, rows * kSide);
            AscendC::Mul(block_, block_, block_, rows * kSide);
            SumRows(block_, rows);
            AscendC::Add(moved_, moved_, block_, columns);
            Drain();
            StoreBlock(c.At(top, 0), c_, rows, columns);
            Drain();
        }
    }

    __aicore__ inline void SumBands(const GlobalMatrix& bands, uint32_t columns) const {
        AscendC::Duplicate(misfits_, 0.0f, columns);
        for (uint32_t top = 0; top < tiling_.bands; top += kSide) {
            const uint32_t rows = SideAt(top, tiling_.bands);
            LoadBlock(block_, bands.At(top, 0), rows, columns);
            Drain();
            SumRows(block_, rows);
            AscendC::Add(misfits_, misfits_, block_, columns);
            Drain();
        }
    }

    const CorrectionTiling& tiling_;
    const Floats block_, c_, moved_, misfits_;
};

}  // namespace ascend_ops::tsqr
