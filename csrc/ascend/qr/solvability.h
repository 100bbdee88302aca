// Decides on the vector unit whether a fit has a solution: its right-hand sides must be finite, and the
// columns of R independent. csrc/cpu/qr/independence.h has the method.
#pragma once

#include "qr/block.h"
#include "qr/blocked_tiling.h"

namespace ascend_ops::tsqr {

class SolvabilityTest {
public:
    __aicore__ inline SolvabilityTest(AscendC::TPipe& pipe, const TriangleTiling& tiling)
        : tiling_(tiling),
          size_(tiling.unknowns),
          pitch_(RoundUp(size_, kSide)),
          blocks_(pipe),
          picker_(pipe, kSide + 1),
          buffer_(Room(pipe, kBlockFloats)),
          diagonal_(Reserve<float>(pipe, pitch_)),
          squares_(Reserve<float>(pipe, pitch_)),
          w_(Reserve<float>(pipe, pitch_)),
          scratch_(Room(pipe, 2 * kSide)) {}

    // Copies the misfits to the residuals, or makes those NaN. Both may be null.
    __aicore__ inline void Run(GM_ADDR r, GM_ADDR c, GM_ADDR misfits, GM_ADDR residuals, GM_ADDR solvable) {
        const Range share = ShareOfCore(tiling_.matrices);
        for (int64_t matrix = share.begin; matrix < share.end; ++matrix) {
            r_ = {Global<float>(r)[matrix * size_ * size_], size_};
            const int64_t count = size_ * tiling_.sides;
            const bool passes = AreFinite(Global<float>(c)[matrix * count], count) && AreIndependent();
            As<int32_t>(scratch_).SetValue(0, passes ? 1 : 0);
            Drain();
            CopyOut(Global<int32_t>(solvable)[matrix], As<int32_t>(scratch_), 1);
            for (int64_t first = 0; residuals != nullptr && first < tiling_.sides; first += kBlockFloats) {
                const uint32_t floats = Smaller<int64_t>(kBlockFloats, tiling_.sides - first);
                if (passes) CopyIn(buffer_, Global<float>(misfits)[matrix * tiling_.sides + first], floats);
                if (!passes) AscendC::Duplicate(buffer_, tiling_.nan, floats);
                Drain();
                CopyOut(Global<float>(residuals)[matrix * tiling_.sides + first], buffer_, floats);
                Drain();
            }
            Drain();
        }
    }

private:
    static constexpr float kLeastNormal = 0x1p-126f;

    // Zero times a value is NaN unless the value is finite.
    __aicore__ inline bool AreFinite(const GlobalFloats& values, int64_t count) {
        const uint32_t most = Smaller<int64_t>(count, kBlockFloats);
        AscendC::Duplicate(buffer_, 0.0f, most);
        for (int64_t first = 0; first < count; first += kBlockFloats) {
            const uint32_t floats = Smaller<int64_t>(kBlockFloats, count - first);
            Floats tile = blocks_.Load(values[first], floats);
            AscendC::Axpy(buffer_, tile, 0.0f, floats);
            blocks_.Free(tile);
        }
        return SumOf(buffer_, scratch_, most) == 0.0f;
    }

    // Loads a block of U, which is R with each column divided by its diagonal element.
    __aicore__ inline Floats LoadU(uint32_t top, uint32_t left) {
        const uint32_t rows = SideAt(top, size_), columns = SideAt(left, size_);
        const Floats block = blocks_.Load(r_.At(top, left), rows, columns);
        AscendC::Div(block, block, diagonal_[left], columns, rows,
                     AscendC::BinaryRepeatParams(1, 1, 1, kRowStride, kRowStride, 0));
        return block;
    }

    __aicore__ inline bool AreIndependent() {
        AscendC::Duplicate(squares_, 0.0f, pitch_);
        for (uint32_t left = 0; left < size_; left += kSide) {
            const uint32_t columns = SideAt(left, size_);
            Floats block = blocks_.Load(r_.At(left, left), columns, columns);
            picker_.Pick(diagonal_[left], block, 0, columns);
            blocks_.Free(block);
            for (uint32_t top = 0; top <= left; top += kSide) {
                block = LoadU(top, left);
                AscendC::Mul(block, block, block, SideAt(top, size_) * kSide);
                SumRows(block, SideAt(top, size_));
                AscendC::Add(squares_[left], squares_[left], block, columns);
                blocks_.Free(block);
            }
        }
        float product = 3.0f;
        for (uint32_t j = 0; j < size_; ++j) {
            const float squares = squares_.GetValue(j);
            if (!(diagonal_.GetValue(j) >= kLeastNormal && squares < tiling_.limit)) return false;
            if (product < tiling_.limit) product *= squares;
        }
        if (product < tiling_.limit) return true;
        const float first = SolveBackward();
        AscendC::Mul(w_, w_, squares_, size_);
        return SolveForward() / tiling_.limit < first;
    }

    // Solves U w = a fixed random vector, and returns the squared norm of w weighted by the columns' norms.
    __aicore__ inline float SolveBackward() {
        uint32_t random = 1;
        float norm = 0.0f;
        AscendC::Duplicate(w_, 0.0f, pitch_);
        for (uint32_t end = size_; end > 0;) {
            const uint32_t top = (end - 1) / kSide * kSide, rows = end - top;
            AscendC::Duplicate(buffer_, 0.0f, rows * kSide);
            for (uint32_t left = top + kSide; left < size_; left += kSide) {
                Floats block = LoadU(top, left);
                AscendC::MulAddDst(buffer_, block, w_[left], SideAt(left, size_), rows,
                                   AscendC::BinaryRepeatParams(1, 1, 1, kRowStride, kRowStride, 0));
                blocks_.Free(block);
            }
            Floats block = LoadU(top, top);
            for (uint32_t i = rows; i-- > 0;) {
                AscendC::MulAddDst(buffer_[i * kSide], block[i * kSide], w_[top], rows);
                AscendC::WholeReduceSum(scratch_, buffer_[i * kSide], kSide, 1, 1, 1, kRowStride);
                random = random * 1664525u + 1013904223u;
                const float value =
                    static_cast<float>(static_cast<int32_t>(random)) * 0x1p-31f - scratch_.GetValue(0);
                w_.SetValue(top + i, value);
                norm += squares_.GetValue(top + i) * value * value;
            }
            blocks_.Free(block);
            end = top;
        }
        return norm;
    }

    // Solves Uᵀ y = w, and returns the squared norm of y.
    __aicore__ inline float SolveForward() {
        float norm = 0.0f;
        for (uint32_t top = 0; top < size_; top += kSide) {
            const uint32_t rows = SideAt(top, size_);
            Floats block = LoadU(top, top);
            for (uint32_t i = 0; i < rows; ++i) {
                const float y = w_.GetValue(top + i);
                scratch_.SetValue(i, y);
                AscendC::Axpy(w_[top], block[i * kSide], -y, rows);
                norm += y * y;
            }
            blocks_.Free(block);
            Spread(buffer_, scratch_, rows);
            for (uint32_t left = top + kSide; left < size_; left += kSide) {
                block = LoadU(top, left);
                ScaleRows(block, buffer_, rows);
                SumRows(block, rows);
                AscendC::Sub(w_[left], w_[left], block, SideAt(left, size_));
                blocks_.Free(block);
            }
        }
        return norm;
    }

    const TriangleTiling& tiling_;
    const uint32_t size_, pitch_;
    BlockQueue blocks_;
    const Picker picker_;
    const Floats buffer_, diagonal_, squares_, w_, scratch_;
    GlobalMatrix r_ = {};
};

}  // namespace ascend_ops::tsqr
