// Finds the signs of LAPACK's diagonal of R, by the elimination that ops/qr/reference.py defines.
//
// A launch eliminates one panel of 64 columns. Each core repeats that for the diagonal block, and takes one
// block beside or under it along. Between launches the cube adds the panel's changes to those of the earlier
// panels.
#pragma once

#include "qr/block.h"
#include "qr/blocked_tiling.h"

namespace ascend_ops::tsqr {

// Two fractions of a column's norm: the error of an element of R, and how near to the norm a pivot must be to
// count as the whole column.
constexpr float kNoise = 8 * 0x1p-23f, kWhole = 1.0f - 128 * 0x1p-23f;

__aicore__ inline float Magnitude(float value) { return value < 0.0f ? -value : value; }

// The divider may take a subnormal number for zero.
__aicore__ inline float HeadOf(float pivot, float diagonal) {
    const float head = pivot < 0.0f ? pivot - diagonal : pivot + diagonal;
    return Magnitude(head) >= 0x1p-126f ? head : 1.0f;
}

// LAPACK leaves a column alone if it is zero under the diagonal. Otherwise the pivot changes its sign.
// Earlier reflections may have mixed the rows under the square into a column that had nothing there.
__aicore__ inline float SignOf(float pivot, float diagonal, bool is_zero_below, bool is_mixed) {
    const bool is_kept = is_zero_below && (!is_mixed || Magnitude(pivot) > diagonal * kWhole);
    return (pivot < 0.0f) == is_kept ? -1.0f : 1.0f;
}

// For each matrix, `notes` has a row of pivots, and for each panel of rows the columns' sums of magnitudes.
struct SignsLayout {
    __aicore__ inline explicit SignsLayout(const SignsTiling& tiling)
        : tiling(tiling), rank(tiling.columns), panels(DivideUp(rank, kSide)) {}

    __aicore__ inline GlobalMatrix Of(GM_ADDR matrices, int64_t matrix, int64_t rows, int64_t columns) const {
        return {Global<float>(matrices)[matrix * rows * columns], columns};
    }

    __aicore__ inline GlobalMatrix R(GM_ADDR r, int64_t matrix) const {
        return Of(r, matrix, rank, tiling.columns);
    }
    __aicore__ inline GlobalMatrix Notes(GM_ADDR notes, int64_t matrix) const {
        return Of(notes, matrix, 1 + panels, rank);
    }

    const SignsTiling& tiling;
    const uint32_t rank, panels;
};

class SignsPanel {
public:
    __aicore__ inline SignsPanel(AscendC::TPipe& pipe, const SignsTiling& tiling)
        : tiling_(tiling),
          layout_(tiling),
          corner_(tiling.step * kSide),
          side_(SideAt(corner_, layout_.rank)),
          picker_(pipe, kSide),
          square_(Room(pipe, 2 * kBlockFloats)),
          block_(Room(pipe, 2 * kBlockFloats)),
          changes_(Room(pipe, kBlockFloats)),
          temporary_(Reserve<float>(pipe, kBlockFloats)),
          rows_(Room(pipe, 4 * kSide)),
          spread_(Reserve<float>(pipe, kSide * kFloatsPerBlock)),
          bits_(Reserve<uint8_t>(pipe, kBlockFloats / 8)) {}

    // `changes` holds the sums of the earlier panels' changes. This one's are `lower` times `upper`.
    __aicore__ inline void Run(GM_ADDR a, GM_ADDR r, GM_ADDR largest, GM_ADDR changes, GM_ADDR lower,
                               GM_ADDR upper, GM_ADDR notes) {
        const uint32_t rank = layout_.rank, later = layout_.panels - tiling_.step - 1, blocks = 1 + 2 * later;
        const Range share = ShareOfCore(tiling_.matrices * blocks);
        for (int64_t item = share.begin; item < share.end; ++item) {
            const int64_t matrix = item / blocks;
            const uint32_t index = item % blocks;
            const uint32_t top = corner_ + (index > later ? index - later : 0) * kSide;
            const uint32_t left = corner_ + (index > later ? 0 : index) * kSide;
            a_ = layout_.Of(a, matrix, tiling_.rows, tiling_.columns);
            r_ = layout_.R(r, matrix);
            largest_ = Global<float>(largest)[matrix * tiling_.columns];
            sums_ = layout_.Of(changes, matrix, rank, rank);
            Load(square_, corner_, corner_);
            if (index > 0) Load(block_, top, left);
            Eliminate(SideAt(top, rank), top > corner_, left > corner_);
            Drain();
            if (left > corner_) {
                StoreBlock(layout_.Of(upper, matrix, kSide, rank).At(0, left), block_, side_,
                           SideAt(left, rank));
            } else if (top > corner_) {
                StoreBlock(layout_.Of(lower, matrix, rank, kSide).At(top, 0), block_, SideAt(top, rank),
                           side_);
            }
            if (left == corner_) Note(layout_.Notes(notes, matrix), index > 0 ? block_ : square_, top);
            Drain();
        }
    }

private:
    // Loads a block of A with its changes so far, and after it that block of R.
    __aicore__ inline void Load(const Floats& to, uint32_t top, uint32_t left) const {
        const uint32_t rows = SideAt(top, layout_.rank), columns = SideAt(left, layout_.rank),
                       count = rows * kSide;
        const Floats target = to[kBlockFloats];
        LoadBlock(to, a_.At(top, left), rows, columns);
        LoadBlock(target, r_.At(top, left), rows, columns);
        if (corner_ > 0) LoadBlock(changes_, sums_.At(top, left), rows, columns);
        CopyIn(rows_, largest_[left], columns);
        Drain();
        // LAPACK keeps the zeros of a sparse matrix exactly, and so may have a pivot of +0. Our R has noise
        // there.
        AscendC::Muls(rows_, rows_, kNoise, kSide);
        AscendC::Abs(temporary_, target, count);
        AscendC::Sub(temporary_, temporary_, rows_, kSide, rows,
                     AscendC::BinaryRepeatParams(1, 1, 1, kRowStride, kRowStride, 0));
        AscendC::CompareScalar(bits_, temporary_, 0.0f, AscendC::CMPMODE::GT, count);
        AscendC::Select(temporary_, bits_, target, 0.0f, AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE, count);
        AscendC::CompareScalar(bits_, to, 0.0f, AscendC::CMPMODE::EQ, count);
        AscendC::Select(target, bits_, temporary_, target, AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE, count);
        if (corner_ > 0) AscendC::Add(to, to, changes_, count);
        Drain();
    }

    __aicore__ inline void SpreadColumn(const Floats& block, uint32_t j, uint32_t rows) const {
        picker_.Pick(rows_, block, j, rows);
        Spread(spread_, rows_, rows);
    }

    // Leaves each column under the diagonal as it stood when its turn came.
    __aicore__ inline void Eliminate(uint32_t block_rows, bool is_under, bool is_beside) const {
        const Floats change = rows_[2 * kSide], pivots = rows_[3 * kSide];
        for (uint32_t j = 0; j < side_; ++j) {
            const uint32_t next = j + 1, below = side_ - next;
            const float pivot = square_.GetValue(j * kSide + j), sign = pivot < 0.0f ? -1.0f : 1.0f;
            pivots.SetValue(j, pivot);
            AscendC::Duplicate(rows_[kSide], -HeadOf(pivot, square_.GetValue(kBlockFloats + j * kSide + j)),
                               kSide);
            MakeChange(change, square_, j, sign);
            AscendC::Duplicate(change, 0.0f, next);
            if (is_beside) MakeChange(block_[j * kSide], block_, j, sign);
            if (below > 0) {
                SpreadColumn(square_, j, side_);
                const Floats multipliers = spread_[next * kFloatsPerBlock];
                AddMultiples(square_[next * kSide], change, multipliers, below);
                if (is_beside) AddMultiples(block_[next * kSide], block_[j * kSide], multipliers, below);
            }
            if (!is_under) continue;
            SpreadColumn(block_, j, block_rows);
            AddMultiples(block_, change, spread_, block_rows);
        }
    }

    // Gives the change to row j of a block, over the negated head. Each later row adds a multiple of it.
    __aicore__ inline void MakeChange(const Floats& to, const Floats& block, uint32_t j, float sign) const {
        const Floats target = block[kBlockFloats + j * kSide];
        AscendC::Muls(target, target, sign, kSide);
        AscendC::Add(target, target, block[j * kSide], kSide);
        AscendC::Div(to, target, rows_[kSide], kSide);
    }

    __aicore__ inline void Note(const GlobalMatrix& notes, const Floats& block, uint32_t top) const {
        const uint32_t rows = SideAt(top, layout_.rank);
        if (top > corner_) {
            AscendC::Abs(changes_, block, rows * kSide);
        } else {
            Drain();
            AscendC::Duplicate(changes_, 0.0f, rows * kSide);
            for (uint32_t i = 1; i < rows; ++i) AscendC::Abs(changes_[i * kSide], block[i * kSide], i);
            CopyOut(notes.At(0, corner_).data, rows_[3 * kSide], side_);
        }
        SumRows(changes_, rows);
        Drain();
        CopyOut(notes.At(1 + top / kSide, corner_).data, changes_, side_);
    }

    const SignsTiling& tiling_;
    const SignsLayout layout_;
    const uint32_t corner_, side_;
    const Picker picker_;
    const Floats square_, block_, changes_, temporary_, rows_, spread_;
    const Bytes bits_;
    GlobalMatrix a_ = {}, r_ = {}, sums_ = {};
    GlobalFloats largest_;
};

// `tails` has the largest magnitudes of each band of rows under the square.
__aicore__ inline void FinishSigns(const SignsTiling& tiling, GM_ADDR r, GM_ADDR notes, GM_ADDR tails,
                                   GM_ADDR signs) {
    AscendC::TPipe pipe;
    const SignsLayout layout(tiling);
    const Floats square = Room(pipe, kBlockFloats), below = Room(pipe, kBlockFloats);
    const Floats tail = Room(pipe, Larger(tiling.bands, 1U) * kSide), values = Room(pipe, kSide);
    const Range share = ShareOfCore(tiling.matrices);
    for (int64_t matrix = share.begin; matrix < share.end; ++matrix) {
        bool is_mixed = false;
        for (uint32_t left = 0; left < layout.rank; left += kSide) {
            const uint32_t side = SideAt(left, layout.rank), panel = left / kSide;
            LoadBlock(square, layout.R(r, matrix).At(left, left), side, side);
            CopyIn(values, layout.Notes(notes, matrix).At(0, left).data, side);
            LoadBlock(below, layout.Notes(notes, matrix).At(1 + panel, left), layout.panels - panel, side);
            if (tiling.bands > 0)
                LoadBlock(tail, layout.Of(tails, matrix, tiling.bands, tiling.columns).At(0, left),
                          tiling.bands, side);
            Drain();
            SumRows(below, layout.panels - panel);
            SumRows(tail, tiling.bands);
            for (uint32_t j = 0; j < side; ++j) {
                const bool has_tail = tiling.bands > 0 && tail.GetValue(j) != 0.0f;
                is_mixed = is_mixed || has_tail;
                const bool is_zero_below = !has_tail && below.GetValue(j) == 0.0f;
                values.SetValue(
                    j, SignOf(values.GetValue(j), square.GetValue(j * kSide + j), is_zero_below, is_mixed));
            }
            Drain();
            CopyOut(Global<float>(signs)[matrix * layout.rank + left], values, side);
            Drain();
        }
    }
}

}  // namespace ascend_ops::tsqr
