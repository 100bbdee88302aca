// Checks the factor R of a pass that is not the last, and decides how to apply it.
//
// With W's columns at unit length, rounding changes column k of W R⁻¹ by about u xₖ, where xₖ is the norm of
// column k of R⁻¹. So the residual of column j is about u times its growth, the root of Σₖ (xₖ Rₖⱼ)².
#pragma once

#include "qr/cholesky/state.h"

namespace ascend_ops::tsqr {

class FactorReviewer {
public:
    __aicore__ inline FactorReviewer(AscendC::TPipe& pipe, const CholeskyTiling& tiling)
        : tiling_(tiling),
          layout_(tiling),
          blocks_(pipe),
          sums_(Reserve<float>(pipe, kBlockFloats)),
          diagonal_(Room(pipe, layout_.pitch + kFloatsPerBlock)),
          lengths_(Reserve<float>(pipe, layout_.pitch)),
          growths_(Reserve<float>(pipe, layout_.pitch)),
          spread_(Reserve<float>(pipe, kSide * kFloatsPerBlock)),
          scratch_(Room(pipe, 3 * kSide)) {}

    __aicore__ inline void Run(GM_ADDR vectors, GM_ADDR factor, GM_ADDR inverse, GM_ADDR flags) {
        PassGate gate(flags, tiling_.current_pass);
        const uint32_t size = tiling_.columns;
        const Range share = ShareOfCore(tiling_.matrices);
        for (int64_t matrix = share.begin; matrix < share.end; ++matrix) {
            if (gate.LastPass(matrix) != kUndecided) continue;
            CopyIn(diagonal_, layout_.VectorOf(vectors, matrix, kDiagonal), size);
            CopyIn(diagonal_[layout_.pitch], layout_.VectorOf(vectors, matrix, kShift), 1);
            AscendC::Duplicate(lengths_, 0.0f, layout_.pitch);
            AscendC::Duplicate(growths_, 0.0f, layout_.pitch);
            uint32_t noisy_columns = gate.Read(matrix, kNoisyColumns);
            Drain();
            const float shift = diagonal_.GetValue(layout_.pitch);
            float trace = 0.0f, trace_of_unknowns = 0.0f;
            for (uint32_t top = 0; top < size; top += kSide) {
                SpreadInverseNorms(layout_.Square(inverse, matrix), top);
                const uint32_t rows = SideAt(top, size), unknowns = tiling_.unknowns;
                if (top < unknowns && unknowns <= top + rows)
                    trace_of_unknowns = trace + SumOf(scratch_, scratch_[kSide], unknowns - top);
                trace += SumOf(scratch_, scratch_[kSide], rows);
                AddRows(layout_.Square(factor, matrix), top);
            }
            if (trace * shift > kSingular) noisy_columns = Larger(noisy_columns, size - tiling_.unknowns);
            if (trace_of_unknowns * shift > kSingular) noisy_columns = size;
            const float most = MostSquaredGrowth();
            bool is_sound = true, refines = false;
            for (uint32_t j = 0; j < size; ++j) {
                const float length = diagonal_.GetValue(j), growth = growths_.GetValue(j);
                is_sound = is_sound && lengths_.GetValue(j) <= kLongest * length &&
                           growth <= kMostRefinedGrowth * kMostRefinedGrowth * length;
                refines = refines || growth > most * length;
            }
            WriteFlags(flags, matrix, scratch_, is_sound ? kUndecided : kGaveUp, refines, noisy_columns);
        }
    }

private:
    // The squared length of a column of R over that of W. It is above 1 only by the shift and by rounding.
    static constexpr float kLongest = 1.25f;
    // Refinement squares the residual, which this growth keeps near 1e-6.
    static constexpr float kMostRefinedGrowth = 16000.0f;
    // The shift times Σ xₖ² counts the eigenvalues of G that are lost in the shift.
    static constexpr float kSingular = 0.5f;

    // Without refinement, the worst residuals that we found are u √N / 3 times the growth. This keeps them at
    // 2e-6, a bound that grows past 256 columns. The passes' residuals add up, so later ones get a third of
    // that.
    __aicore__ inline float MostSquaredGrowth() const {
        const float size = static_cast<float>(static_cast<int32_t>(Larger(tiling_.columns, 12U)));
        const float allowance = Larger(size / 256.0f, 1.0f) * (tiling_.current_pass == 0 ? 100.0f : 36.0f);
        return allowance * allowance / size;
    }

    // Spreads xₖ² for the panel's rows, and leaves them in `scratch_` too.
    __aicore__ inline void SpreadInverseNorms(const GlobalMatrix& inverse, uint32_t top) {
        const uint32_t rows = SideAt(top, tiling_.columns);
        AscendC::Duplicate(sums_, 0.0f, rows * kSide);
        for (uint32_t left = 0; left <= top; left += kSide) {
            const uint32_t columns = SideAt(left, tiling_.columns);
            Floats block = blocks_.Load(inverse.At(top, left), rows, columns);
            AscendC::Mul(block, block, block, rows * kSide);
            ScaleColumns(block, diagonal_[left], rows);
            AscendC::Add(sums_, sums_, block, columns, rows,
                         AscendC::BinaryRepeatParams(1, 1, 1, kRowStride, kRowStride, kRowStride));
            blocks_.Free(block);
        }
        AscendC::WholeReduceSum(scratch_, sums_, kSide, rows, 1, 1, kRowStride);
        Spread(spread_, scratch_, rows);
    }

    __aicore__ inline void AddRows(const GlobalMatrix& factor, uint32_t top) {
        const uint32_t rows = SideAt(top, tiling_.columns);
        for (uint32_t left = top; left < tiling_.columns; left += kSide) {
            const uint32_t columns = SideAt(left, tiling_.columns);
            Floats block = blocks_.Load(factor.At(top, left), rows, columns);
            AscendC::Mul(sums_, block, block, rows * kSide);
            AscendC::Mul(block, block, block, rows * kSide);
            ScaleRows(block, spread_, rows);
            SumRows(sums_, rows);
            SumRows(block, rows);
            AscendC::Add(lengths_[left], lengths_[left], sums_, columns);
            AscendC::Add(growths_[left], growths_[left], block, columns);
            blocks_.Free(block);
        }
    }

    const CholeskyTiling& tiling_;
    const Layout layout_;
    BlockQueue blocks_;
    const Floats sums_, diagonal_, lengths_, growths_, spread_, scratch_;
};

}  // namespace ascend_ops::tsqr
