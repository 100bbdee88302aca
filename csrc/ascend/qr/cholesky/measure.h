// Decides from the Gram matrix G whether a pass is the last, and by how much to shift G's diagonal.
//
// All norms are those of G scaled to a unit diagonal.
#pragma once

#include "qr/cholesky/state.h"

namespace ascend_ops::tsqr {

class GramMeasurer {
public:
    __aicore__ inline GramMeasurer(AscendC::TPipe& pipe, const CholeskyTiling& tiling)
        : tiling_(tiling),
          layout_(tiling),
          blocks_(pipe),
          picker_(pipe, kSide + 1),
          sums_(Room(pipe, kBlockFloats)),
          diagonal_(Room(pipe, layout_.pitch)),
          weights_(Reserve<float>(pipe, layout_.pitch)),
          totals_(Reserve<float>(pipe, kSide)),
          spread_(Reserve<float>(pipe, kSide * kFloatsPerBlock)),
          scratch_(Room(pipe, 2 * kSide)) {}

    __aicore__ inline void Run(GM_ADDR grams, GM_ADDR vectors, GM_ADDR flags) {
        PassGate gate(flags, tiling_.current_pass);
        const Range share = ShareOfCore(tiling_.matrices);
        for (int64_t matrix = share.begin; matrix < share.end; ++matrix) {
            if (!gate.Runs(matrix)) continue;
            if (tiling_.fold > 1) Unfold(layout_.Gram(grams, matrix, 0, 0));
            int32_t last_pass = TakeDiagonal(grams, matrix);
            if (last_pass == kUndecided) {
                const float squares = SquaredNorm(grams, matrix);
                if (noisy_columns_ == 0 && IsNearIdentity(squares)) {
                    last_pass = tiling_.current_pass;
                } else if (tiling_.current_pass + 1 == tiling_.passes) {
                    last_pass = kGaveUp;
                }
                Store(vectors, matrix, squares);
            }
            WriteFlags(flags, matrix, scratch_, last_pass, false, noisy_columns_);
        }
    }

private:
    // At a distance d from the identity, no squared column of R⁻¹ is longer than 1 / √(1 - d²). So this pass
    // leaves a loss of orthogonality of at most 2.3 times G's rounding errors, if they are independent.
    static constexpr float kNearIdentity = 0.9f;
    // Those of constant columns are not, and can reach 3e-6. A column of G whose squares above the diagonal
    // add up to c multiplies them by about (1 + 3 c) / (1 - c). The bound grows past 256 columns.
    static constexpr float kMostColumnSquares = 0.125f;
    // The shift must cover G's rounding errors. It is this many times G's norm, and no less for a small G.
    static constexpr float kShiftPerNorm = 0x1p-22f, kLeastShift = 0x1p-20f;
    static constexpr float kLeastSquare = 0x1p-100f;
    // A sound pass leaves no column much longer than 1. The bound on the residual relies on that.
    static constexpr float kLongestSquare = 16.0f;

    // The diagonal blocks of the folded matrix are the Gram matrices of every fold-th row.
    __aicore__ inline void Unfold(const GlobalMatrix& gram) {
        const uint32_t size = tiling_.columns;
        for (uint32_t first = 0; first < layout_.width; first += size)
            LoadBlock(sums_[first * kSide], gram.At(first, first), size, size);
        Drain();
        SumRows(sums_, tiling_.fold, size * kSide);
        Drain();
        StoreBlock(gram, sums_, size, size);
        Drain();
    }

    // Returns kUndecided if the pass can go on. A zero column counts as one of unit length.
    __aicore__ inline int32_t TakeDiagonal(GM_ADDR grams, int64_t matrix) {
        for (uint32_t first = 0; first < tiling_.columns; first += kSide) {
            const uint32_t side = SideAt(first, tiling_.columns);
            Floats block = blocks_.Load(layout_.Gram(grams, matrix, first, first), side, side);
            picker_.Pick(diagonal_[first], block, 0, side);
            blocks_.Free(block);
        }
        noisy_columns_ = 0;
        for (uint32_t j = 0; j < tiling_.columns; ++j) {
            const float square = diagonal_.GetValue(j);
            if (tiling_.current_pass == 0 && !IsFinite(square)) return kNotFinite;
            if (tiling_.current_pass > 0 && !(square <= kLongestSquare)) return kGaveUp;
            if (square >= kLeastSquare) continue;
            if (tiling_.current_pass > NoisyPass(tiling_)) return kGaveUp;
            diagonal_.SetValue(j, 1.0f);
            noisy_columns_ =
                Larger(noisy_columns_, tiling_.columns - (j < tiling_.unknowns ? 0 : tiling_.unknowns));
        }
        return kUndecided;
    }

    // Also leaves in `sums_` each column's squares, down to the end of its diagonal block.
    __aicore__ inline float SquaredNorm(GM_ADDR grams, int64_t matrix) {
        const uint32_t size = tiling_.columns, side = SideAt(0, size);
        AscendC::Sqrt(weights_, diagonal_, size);
        AscendC::Duplicate(sums_, 1.0f, size);
        AscendC::Div(weights_, sums_, weights_, size);
        AscendC::Duplicate(sums_, 0.0f, size);
        AscendC::Duplicate(totals_, 0.0f, side);
        for (uint32_t top = 0; top < size; top += kSide) {
            const uint32_t rows = SideAt(top, size);
            Spread(spread_, weights_[top], rows);
            for (uint32_t left = top; left < size; left += kSide) {
                const uint32_t columns = SideAt(left, size);
                Floats block = blocks_.Load(layout_.Gram(grams, matrix, top, left), rows, columns);
                ScaleRows(block, spread_, rows);
                ScaleColumns(block, weights_[left], rows);
                AscendC::Mul(block, block, block, rows * kSide);
                SumRows(block, rows);
                AscendC::Add(sums_[left], sums_[left], block, columns);
                AscendC::Axpy(totals_, block, left == top ? 1.0f : 2.0f, columns);
                blocks_.Free(block);
            }
        }
        return SumOf(totals_, scratch_, side);
    }

    __aicore__ inline bool IsNearIdentity(float squares) const {
        const float size = static_cast<float>(static_cast<int32_t>(tiling_.columns));
        if (!(squares - size <= kNearIdentity * kNearIdentity)) return false;
        AscendC::ReduceMax(scratch_, sums_, spread_, tiling_.columns);
        return scratch_.GetValue(0) - 1.0f <= kMostColumnSquares * Larger(size / 256.0f, 1.0f);
    }

    __aicore__ inline void Store(GM_ADDR vectors, int64_t matrix, float squares) const {
        AscendC::Duplicate(sums_, squares, kFloatsPerBlock);
        AscendC::Sqrt(sums_, sums_, kFloatsPerBlock);
        sums_.SetValue(0, Larger(kShiftPerNorm * sums_.GetValue(0), kLeastShift));
        Drain();
        CopyOut(layout_.VectorOf(vectors, matrix, kShift), sums_, 1);
        CopyOut(layout_.VectorOf(vectors, matrix, kDiagonal), diagonal_, tiling_.columns);
    }

    const CholeskyTiling& tiling_;
    const Layout layout_;
    BlockQueue blocks_;
    const Picker picker_;
    const Floats sums_, diagonal_, weights_, totals_, spread_, scratch_;
    uint32_t noisy_columns_ = 0;  // for the sake of zero columns
};

}  // namespace ascend_ops::tsqr
