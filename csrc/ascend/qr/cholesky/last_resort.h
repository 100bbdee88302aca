// Householder QR of a matrix on which the passes gave up.
//
// Nearly every call skips this launch, so it is built to be skipped cheaply, and not for speed: one core
// streams the whole matrix through UB for each reflector. The second working copy holds what rounding drops
// from the first, so that many slight changes to an element cannot add up their errors.
#pragma once

#include "qr/cholesky/state.h"

namespace ascend_ops::tsqr {

class LastResort {
public:
    __aicore__ inline LastResort(AscendC::TPipe& pipe, const CholeskyTiling& tiling)
        : tiling_(tiling),
          layout_(tiling),
          size_(tiling.columns),
          high_(Room(pipe, kRows * kSide)),
          low_(Room(pipe, kRows * kSide)),
          change_(Reserve<float>(pipe, kRows * kSide)),
          column_(Room(pipe, kRows * kFloatsPerBlock)),
          spread_(Reserve<float>(pipe, kRows * kFloatsPerBlock)),
          sum_(Room(pipe, 2 * kSide)),
          weights_(Reserve<float>(pipe, size_)),
          signs_(Reserve<float>(pipe, size_)) {}

    __aicore__ inline void Run(GM_ADDR flags, GM_ADDR vectors, GM_ADDR a, GM_ADDR total, GM_ADDR even,
                               GM_ADDR odd) {
        PassGate gate(flags, 0);
        const Range share = ShareOfCore(tiling_.matrices);
        for (int64_t matrix = share.begin; matrix < share.end; ++matrix) {
            if (gate.Runs(matrix)) continue;
            w_ = layout_.Whole(even, matrix);
            rest_ = layout_.Whole(odd, matrix);
            const GlobalMatrix r = layout_.Square(total, matrix);
            if (gate.LastPass(matrix) == kNotFinite) {
                Spoil(r);
                continue;
            }
            Fill(r, size_, size_, 0.0f);
            Fill(rest_, tiling_.rows, size_, 0.0f);
            Start(layout_.Whole(a, matrix), layout_.VectorOf(vectors, matrix, kScales));
            for (uint32_t j = 0; j < size_; ++j) Factor(r, j);
            for (uint32_t j = size_; tiling_.want_q && j-- > 0;) Expand(j);
        }
    }

private:
    static constexpr uint32_t kRows = 128;
    // With elements of this size, no sum of squares overflows, and none that matters underflows.
    static constexpr float kLift = 0x1p40f, kDrop = 0x1p-40f, kNegligibleNorm = 0x1p-40f;
    static constexpr int32_t kNanBits = 0x7fc00000;

    __aicore__ inline uint32_t RowsAt(int64_t row) const {
        return Smaller<int64_t>(kRows, tiling_.rows - row);
    }

    __aicore__ inline void Fill(const GlobalMatrix& to, int64_t rows, uint32_t columns, float value) const {
        AscendC::Duplicate(low_, value, Smaller<int64_t>(kRows, rows) * kSide);
        Drain();
        for (int64_t top = 0; top < rows; top += kRows) {
            for (uint32_t left = 0; left < columns; left += kSide)
                StoreBlock(to.At(top, left), low_, Smaller<int64_t>(kRows, rows - top),
                           SideAt(left, columns));
        }
        Drain();
    }

    // A matrix that is not finite gives NaN, except under R's diagonal.
    __aicore__ inline void Spoil(const GlobalMatrix& r) const {
        As<int32_t>(sum_).SetValue(0, kNanBits);
        const float nan = sum_.GetValue(0);
        if (tiling_.want_q) Fill(w_, tiling_.rows, size_, nan);
        Fill(r, size_, size_, 0.0f);
        AscendC::Duplicate(low_, nan, size_);
        Drain();
        for (uint32_t j = 0; j < size_; ++j) CopyOut(r.At(j, j).data, low_, size_ - j);
        Drain();
    }

    __aicore__ inline void Start(const GlobalMatrix& a, const GlobalFloats& scales) const {
        for (uint32_t left = 0; left < size_; left += kSide) {
            const uint32_t columns = SideAt(left, size_);
            CopyIn(sum_, scales[left], columns);
            for (int64_t top = 0; top < tiling_.rows; top += kRows) {
                LoadBlock(high_, a.At(top, left), RowsAt(top), columns);
                Drain();
                ScaleColumns(high_, sum_, RowsAt(top));
                AscendC::Muls(high_, high_, kLift, RowsAt(top) * kSide);
                Drain();
                StoreBlock(w_.At(top, left), high_, RowsAt(top), columns);
                Drain();
            }
        }
    }

    __aicore__ inline float Get(const GlobalMatrix& at) const {
        CopyIn(column_, at.data, 1);
        Drain();
        return column_.GetValue(0);
    }

    __aicore__ inline void Set(const GlobalMatrix& at, float value) const {
        column_.SetValue(0, value);
        Drain();
        CopyOut(at.data, column_, 1);
        Drain();
    }

    // Each element of the column comes to the start of its own 32 bytes.
    __aicore__ inline void LoadColumn(int64_t top, uint32_t j) const {
        LoadRows(column_, w_.At(top, j).data, {RowsAt(top), 1, size_, kFloatsPerBlock});
        Drain();
    }

    // Loads a block of W, and spreads column j of its rows.
    __aicore__ inline void LoadWithColumn(int64_t top, uint32_t left, uint32_t columns, uint32_t j) const {
        LoadBlock(high_, w_.At(top, left), RowsAt(top), columns);
        LoadColumn(top, j);
        AscendC::WholeReduceSum(change_, column_, 1, RowsAt(top), 1, 1, 1);
        Spread(spread_, change_, RowsAt(top));
    }

    // Leaves in `sum_` the products of column j with some columns, from row `first` on. The blocks are added
    // by Kahan's method.
    __aicore__ inline void Dot(uint32_t j, int64_t first, uint32_t left, uint32_t columns) const {
        AscendC::Duplicate(sum_, 0.0f, 2 * kSide);
        for (int64_t top = first; top < tiling_.rows; top += kRows) {
            LoadWithColumn(top, left, columns, j);
            ScaleRows(high_, spread_, RowsAt(top));
            SumRows(high_, RowsAt(top));
            AddExactly(sum_, sum_[kSide], high_, kSide);
            Drain();
        }
    }

    // Adds `change`, which it overwrites, to high + low.
    __aicore__ inline static void AddExactly(const Floats& high, const Floats& low, const Floats& change,
                                             uint32_t count) {
        AscendC::Add(change, change, low, count);
        AscendC::Adds(low, high, 0.0f, count);
        AscendC::Add(high, high, change, count);
        AscendC::Sub(low, low, high, count);
        AscendC::Add(low, low, change, count);
    }

    // Applies I + weight v vᵀ to the columns after j, where v is column j from the diagonal down.
    __aicore__ inline void Reflect(uint32_t j) const {
        for (uint32_t left = j + 1; left < size_; left += kSide) {
            const uint32_t columns = SideAt(left, size_);
            Dot(j, j, left, columns);
            AscendC::Muls(sum_, sum_, weights_.GetValue(j), kSide);
            for (int64_t top = j; top < tiling_.rows; top += kRows) {
                const uint32_t rows = RowsAt(top);
                LoadBlock(low_, rest_.At(top, left), rows, columns);
                LoadWithColumn(top, left, columns, j);
                AscendC::Mul(change_, sum_, spread_, kSide, rows,
                             AscendC::BinaryRepeatParams(1, 1, 0, kRowStride, 0, 1));
                AddExactly(high_, low_, change_, rows * kSide);
                Drain();
                StoreBlock(w_.At(top, left), high_, rows, columns);
                StoreBlock(rest_.At(top, left), low_, rows, columns);
                Drain();
            }
        }
    }

    // Makes and applies reflector j, and moves row j to R with the sign that makes the diagonal positive.
    __aicore__ inline void Factor(const GlobalMatrix& r, uint32_t j) const {
        Dot(j, j + 1, j, 1);
        const float under = sum_.GetValue(0), alpha = Get(w_.At(j, j));
        AscendC::Duplicate(sum_, alpha * alpha + under, kFloatsPerBlock);
        AscendC::Sqrt(sum_, sum_, kFloatsPerBlock);
        const float norm = sum_.GetValue(0), sign = alpha < 0.0f ? 1.0f : -1.0f, head = alpha - sign * norm;
        weights_.SetValue(j, norm > kNegligibleNorm ? -2.0f / (head * head + under) : 0.0f);
        signs_.SetValue(j, sign);
        Set(w_.At(j, j), head);
        Set(r.At(j, j), norm * kDrop);
        Reflect(j);
        const uint32_t count = size_ - j - 1;
        if (count == 0) return;
        CopyIn(high_, w_.At(j, j + 1).data, count);
        Drain();
        AscendC::Muls(high_, high_, sign * kDrop, count);
        Drain();
        CopyOut(r.At(j, j + 1).data, high_, count);
        Fill(w_.At(j, j + 1), 1, count, 0.0f);
        Fill(rest_.At(j, j + 1), 1, count, 0.0f);
    }

    // Applies reflector j to the later columns of Q, and replaces it by its own column of Q.
    __aicore__ inline void Expand(uint32_t j) const {
        Reflect(j);
        const float head = Get(w_.At(j, j)), sign = signs_.GetValue(j),
                    factor = sign * weights_.GetValue(j) * head;
        for (int64_t top = j + 1; top < tiling_.rows; top += kRows) {
            LoadColumn(top, j);
            AscendC::Muls(column_, column_, factor, RowsAt(top) * kFloatsPerBlock);
            Drain();
            StoreRows(w_.At(top, j).data, column_, {RowsAt(top), 1, size_, kFloatsPerBlock});
            Drain();
        }
        Set(w_.At(j, j), sign + factor * head);
        Fill(rest_.At(j, j), tiling_.rows - j, 1, 0.0f);
    }

    const CholeskyTiling& tiling_;
    const Layout layout_;
    const uint32_t size_;
    const Floats high_, low_, change_, column_, spread_, sum_, weights_, signs_;
    GlobalMatrix w_ = {}, rest_ = {};
};

}  // namespace ascend_ops::tsqr
