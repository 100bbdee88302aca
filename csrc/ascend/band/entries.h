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
          shared_band_(Global<T>(a)),
          x_(pipe, tiling.x, x, 0, count_),
          output_(pipe, tiling, y, out),
          to_rows_(Reserve<int32_t>(pipe, tiling.out.span)),
          diagonal_(Reserve<float>(pipe, RoundUp(count_, kFloatsPerRepeat))),
          sums_(Reserve<float>(pipe, count_)) {
        if (tiling.shared_group > 0) {
            pipe.InitBuffer(groups_, kQueueBuffers, tiling.shared_group * GroupPitch() * sizeof(T));
        } else {
            to_lanes_ = Reserve<int32_t>(pipe, count_);
        }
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
        if (tiling_.shared_group == 0)
            BuildOffsets(to_lanes_, tiling_.diagonal_to_lanes, sizeof(T), sums_, count_);
        BuildOffsets(to_rows_, tiling_.lanes_to_rows, sizeof(float), sums_, tiling_.out.span);
        while (!cursor.Done()) {
            const Extent rows = cursor.Locate(tiling_.out);
            const AscendC::LocalTensor<T> a = a_.template Take<T>(), x = x_.template Take<T>(),
                                          y = output_.addend.template Take<T>();
            cursor.Advance();
            if (!cursor.Done()) Prefetch(cursor);
            const Floats wide_x = Widened(wide_x_, x, count_);
            if (tiling_.shared_group > 0) {
                MultiplyShared(wide_x);
            } else {
                Multiply(a, wide_x);
            }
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

    // Returns the offset of A[0, d] in an entry's band.
    __aicore__ inline int64_t StartOf(uint32_t d) const {
        const BandShape& band = tiling_.band;
        return band.upper ? (band.diagonals - 1 - d) * band.diagonal_stride + d * band.column_stride
                          : d * band.diagonal_stride;
    }

    __aicore__ inline void Multiply(const AscendC::LocalTensor<T>& a, const Floats& x) const {
        for (uint32_t d = 0; d < tiling_.band.diagonals; ++d) {
            const uint32_t count = count_ - d * tiling_.lanes;
            GatherLanes(As<BitsOf<T>>(diagonal_), As<BitsOf<T>>(a), As<uint32_t>(to_lanes_),
                        static_cast<uint32_t>(StartOf(d) * sizeof(T)), count);
            AddTerms(d, Widened(wide_diagonal_, As<T>(diagonal_), count), x);
        }
    }

    __aicore__ inline uint32_t GroupPitch() const {
        return RoundUp<uint32_t>(tiling_.band.n, kBlockBytes / sizeof(T));
    }

    // A row is one block, so Brcb spreads a diagonal over the lanes, and the band need not fit UB.
    __aicore__ inline void MultiplyShared(const Floats& x) {
        const uint32_t n = tiling_.band.n, diagonals = tiling_.band.diagonals, pitch = GroupPitch();
        for (uint32_t first = 0; first < diagonals; first += tiling_.shared_group) {
            const uint32_t end = Smaller(first + tiling_.shared_group, diagonals);
            AscendC::LocalTensor<T> group = groups_.template AllocTensor<T>();
            for (uint32_t d = first; d < end; ++d)
                CopyIn(group[(d - first) * pitch], shared_band_[StartOf(d)], n - d);
            groups_.EnQue(group);
            group = groups_.template DeQue<T>();
            for (uint32_t d = first; d < end; ++d) {
                AscendC::Brcb(diagonal_, Widened(wide_diagonal_, group[(d - first) * pitch], n - d),
                              DivideUp(n - d, kFloatsPerBlock),
                              AscendC::BrcbRepeatParams(1, kFloatsPerBlock));
                AddTerms(d, diagonal_, x);
            }
            groups_.FreeTensor(group);
        }
    }

    // Row i of `diagonal` holds A[i, i + d].
    __aicore__ inline void AddTerms(uint32_t d, const Floats& diagonal, const Floats& x) const {
        const uint32_t shift = d * tiling_.lanes, count = count_ - shift;
        if (d == 0) return AscendC::Mul(sums_, diagonal, x, count);
        AscendC::MulAddDst(sums_, diagonal, x[shift], count);
        AscendC::MulAddDst(sums_[shift], diagonal, x, count);
    }

    const EntriesTiling& tiling_;
    uint32_t count_;
    OperandStream a_;
    AscendC::GlobalTensor<T> shared_band_;
    OperandStream x_;
    ScaledOutput<T> output_;
    InQueue groups_;
    Ints to_lanes_, to_rows_;
    Floats diagonal_, sums_, wide_x_, wide_diagonal_;
};

}  // namespace ascend_ops
