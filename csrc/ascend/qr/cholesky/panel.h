// One panel of 64 rows of the Cholesky factor R and of R⁻ᵀ, by elimination on [G | I].
//
// Each core repeats the elimination of the diagonal block, and takes one other block along. That is as stable
// as an unblocked factorisation, which a product with the diagonal block's inverse would not be.
#pragma once

#include "qr/cholesky/state.h"

namespace ascend_ops::tsqr {

class PanelFactoriser {
public:
    __aicore__ inline PanelFactoriser(AscendC::TPipe& pipe, const CholeskyTiling& tiling)
        : tiling_(tiling),
          layout_(tiling),
          top_(tiling.step * kSide),
          rows_(SideAt(top_, tiling.columns)),
          square_(Room(pipe, kBlockFloats)),
          block_(Room(pipe, kBlockFloats)),
          sums_(Room(pipe, 2 * kBlockFloats)),
          zeros_(Room(pipe, kBlockFloats)),
          diagonal_(Room(pipe, kSide + kFloatsPerBlock)),
          pivots_(Reserve<float>(pipe, 3 * kSide)),
          spread_(Reserve<float>(pipe, kSide * kFloatsPerBlock)) {}

    __aicore__ inline void Run(GM_ADDR flags, GM_ADDR vectors, GM_ADDR grams, GM_ADDR sums, GM_ADDR factor,
                               GM_ADDR inverse, GM_ADDR total) {
        PassGate gate(flags, tiling_.current_pass);
        const Range share = ShareOfCore(tiling_.matrices * layout_.panels);
        for (int64_t item = share.begin; item < share.end; ++item) {
            const int64_t matrix = item / layout_.panels;
            if (!gate.Runs(matrix)) continue;
            left_ = item % layout_.panels * kSide;
            columns_ = SideAt(left_, tiling_.columns);
            Load(matrix, vectors, grams,
                 {Global<float>(sums)[matrix * kSide * layout_.pitch], layout_.pitch});
            Start(gate.IsLast(matrix));
            Eliminate(gate.IsLast(matrix));
            Normalise();
            Drain();
            const Floats r = left_ < top_ ? zeros_ : left_ > top_ ? block_ : square_;
            Store(layout_.Square(factor, matrix), r);
            Store(layout_.Square(inverse, matrix), left_ > top_ ? zeros_ : block_);
            if (tiling_.current_pass == 0)
                StoreBlock(layout_.Square(total, matrix).At(top_, left_), r, rows_, columns_);
            Drain();
        }
    }

private:
    __aicore__ inline void Load(int64_t matrix, GM_ADDR vectors, GM_ADDR grams,
                                const GlobalMatrix& sums) const {
        LoadBlock(square_, layout_.Gram(grams, matrix, top_, top_), rows_, rows_);
        if (left_ > top_) LoadBlock(block_, layout_.Gram(grams, matrix, top_, left_), rows_, columns_);
        if (top_ > 0) LoadBlock(sums_, sums.At(0, top_), rows_, rows_);
        if (top_ > 0 && left_ != top_)
            LoadBlock(left_ < top_ ? block_ : sums_[kBlockFloats], sums.At(0, left_), rows_, columns_);
        CopyIn(diagonal_, layout_.VectorOf(vectors, matrix, kDiagonal)[top_], rows_);
        CopyIn(diagonal_[kSide], layout_.VectorOf(vectors, matrix, kShift), 1);
        AscendC::Duplicate(zeros_, 0.0f, kBlockFloats);
        if (left_ == top_) AscendC::Duplicate(block_, 0.0f, rows_ * kSide);
        Drain();
    }

    // In the last pass the diagonal is kept apart from its slight changes, which would all round one way.
    __aicore__ inline void Start(bool is_last) const {
        for (uint32_t i = 0; i < rows_; ++i) {
            square_.SetValue(i * kSide + i, is_last ? 0.0f : diagonal_.GetValue(i));
            if (left_ == top_) block_.SetValue(i * kSide + i, 1.0f);
        }
        if (top_ > 0) AscendC::Sub(square_, square_, sums_, rows_ * kSide);
        if (top_ > 0 && left_ > top_) AscendC::Sub(block_, block_, sums_[kBlockFloats], rows_ * kSide);
    }

    __aicore__ inline void Eliminate(bool is_last) const {
        const float shift = diagonal_.GetValue(kSide);
        const Floats multipliers = pivots_[kSide];
        for (uint32_t k = 0; k < rows_; ++k) {
            const float length = diagonal_.GetValue(k), least = shift * length;
            const float found = square_.GetValue(k * kSide + k) + (is_last ? length : least);
            // Only rounding takes a pivot below the shift. Any R will do as long as it passes the review.
            const float magnitude = found < 0.0f ? -found : found,
                        pivot = magnitude > least ? magnitude : least;
            pivots_.SetValue(k, pivot);
            const uint32_t next = k + 1, below = rows_ - next;
            if (below == 0) break;
            AscendC::Muls(multipliers, square_[k * kSide], -1.0f / pivot, kSide);
            Spread(spread_, multipliers, rows_);
            AddMultiples(square_[next * kSide], square_[k * kSide], spread_[next * kFloatsPerBlock], below);
            AddMultiples(block_[next * kSide], block_[k * kSide], spread_[next * kFloatsPerBlock], below);
        }
    }

    // Divides each row by the root of its pivot, and negates R. A Newton step removes the errors of Sqrt and
    // Div, which would make R and its inverse disagree.
    __aicore__ inline void Normalise() const {
        const Floats factors = pivots_[kSide], errors = pivots_[2 * kSide];
        AscendC::Sqrt(errors, pivots_, rows_);
        AscendC::Duplicate(factors, 1.0f, rows_);
        AscendC::Div(factors, factors, errors, rows_);
        AscendC::Mul(errors, factors, pivots_, rows_);
        AscendC::Mul(errors, errors, factors, rows_);
        AscendC::Adds(errors, errors, -1.0f, rows_);
        AscendC::Mul(errors, errors, factors, rows_);
        AscendC::Axpy(factors, errors, -0.5f, rows_);
        Spread(spread_, factors, rows_);
        ScaleRows(block_, spread_, rows_);
        if (left_ > top_) AscendC::Muls(block_, block_, -1.0f, rows_ * kSide);
        if (left_ != top_) return;
        for (uint32_t i = 0; i < rows_; ++i) square_.SetValue(i * kSide + i, pivots_.GetValue(i));
        ScaleRows(square_, spread_, rows_);
        AscendC::Muls(square_, square_, -1.0f, rows_ * kSide);
        for (uint32_t i = 1; i < rows_; ++i) AscendC::Duplicate(square_[i * kSide], 0.0f, i);
    }

    __aicore__ inline void Store(const GlobalMatrix& to, const Floats& block) const {
        if (tiling_.fold == 1) return StoreBlock(to.At(top_, left_), block, rows_, columns_);
        StoreBlock(to, zeros_, layout_.width, layout_.width);
        AscendC::PipeBarrier<PIPE_MTE3>();
        for (uint32_t first = 0; first < layout_.width; first += rows_)
            StoreBlock(to.At(first, first), block, rows_, rows_);
    }

    const CholeskyTiling& tiling_;
    const Layout layout_;
    const uint32_t top_, rows_;
    const Floats square_, block_, sums_, zeros_, diagonal_, pivots_, spread_;
    uint32_t left_ = 0, columns_ = 0;
};

}  // namespace ascend_ops::tsqr
