// Many short vectors: each lane takes one batch entry. In the layout [row][lane], a diagonal's two
// products are plain vector instructions over its valid rows, so the corner is never touched.
#pragma once

#include "band/output.h"
#include "band/tiling.h"

namespace ascend_ops {

template <typename T>
class EntriesProduct {
public:
    using Tiling = EntriesTiling;

    __aicore__ inline EntriesProduct(AscendC::TPipe& pipe, const EntriesTiling& tiling, GM_ADDR a, GM_ADDR x,
                                     GM_ADDR y, GM_ADDR out)
        : tiling_(tiling),
          count_(tiling.lanes * static_cast<uint32_t>(tiling.band.n)),
          a_(pipe, tiling.a, a, 0, tiling.a.footprint.span),
          x_(pipe, tiling.x, x, 0, count_),
          output_(pipe, tiling, y, out),
          to_lanes_(Reserve<int32_t>(pipe, count_)),
          to_rows_(Reserve<int32_t>(pipe, tiling.out.span)),
          diagonal_(Reserve<float>(pipe, count_)),
          sums_(Reserve<float>(pipe, count_)) {
        if constexpr (sizeof(T) < sizeof(float)) {
            wide_x_ = Reserve<float>(pipe, count_);
            wide_diagonal_ = Reserve<float>(pipe, count_);
        }
    }

    __aicore__ inline void Run() {
        TileCursor cursor(tiling_.loops);
        Prefetch(cursor);
        x_.BuildTable(sums_);
        output_.addend.BuildTable(sums_);
        BuildOffsets(to_lanes_, tiling_.diagonal_to_lanes, sizeof(T), sums_, count_);
        BuildOffsets(to_rows_, tiling_.lanes_to_rows, sizeof(float), sums_, tiling_.out.span);
        while (!cursor.Done()) {
            const Extent rows = cursor.Locate(tiling_.out);
            const AscendC::LocalTensor<T> a = a_.template Take<T>(), x = x_.template Take<T>(),
                                          y = output_.addend.template Take<T>();
            cursor.Advance();
            if (!cursor.Done()) Prefetch(cursor);
            Multiply(a, Widened(wide_x_, x, count_));
            GatherLanes(diagonal_, sums_, As<uint32_t>(to_rows_), 0, rows.span);
            output_.Store(rows, diagonal_, y, sums_);
        }
        a_.Release();
        x_.Release();
        output_.addend.Release();
    }

private:
    __aicore__ inline void Prefetch(const TileCursor& cursor) {
        a_.Prefetch(cursor);
        x_.Prefetch(cursor);
        output_.addend.Prefetch(cursor);
    }

    __aicore__ inline void Multiply(const AscendC::LocalTensor<T>& a, const Floats& x) const {
        const BandShape& band = tiling_.band;
        for (int64_t d = 0; d < band.diagonals; ++d) {
            const int64_t first =
                band.upper ? (band.diagonals - 1 - d) * band.diagonal_stride + d * band.column_stride
                           : d * band.diagonal_stride;
            const uint32_t shift = static_cast<uint32_t>(d) * tiling_.lanes;
            const uint32_t count = count_ - shift;
            GatherLanes(As<BitsOf<T>>(diagonal_), As<BitsOf<T>>(a), As<uint32_t>(to_lanes_),
                        static_cast<uint32_t>(first * sizeof(T)), count);
            const Floats diagonal = Widened(wide_diagonal_, As<T>(diagonal_), count);  // A[i, i + d]
            if (d == 0) {
                AscendC::Mul(sums_, diagonal, x, count);
            } else {
                AscendC::MulAddDst(sums_, diagonal, x[shift], count);
                AscendC::MulAddDst(sums_[shift], diagonal, x, count);
            }
        }
    }

    const EntriesTiling& tiling_;
    uint32_t count_;
    OperandStream a_, x_;
    ScaledOutput<T> output_;
    Ints to_lanes_, to_rows_;
    Floats diagonal_, sums_, wide_x_, wide_diagonal_;
};

}  // namespace ascend_ops
