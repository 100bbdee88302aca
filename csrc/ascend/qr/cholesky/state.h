// What the launches of Cholesky QR keep in device memory for each matrix.
//
// The working copy W starts as A with scaled columns, and ends as Q. A pass takes the Cholesky factor R of
// G = WᵀW, replaces W by W R⁻¹, and multiplies the product T of the earlier factors by R.
#pragma once

#include "common/flag.h"
#include "qr/block.h"
#include "qr/blocked_tiling.h"

namespace ascend_ops::tsqr {

// kNoisyColumns says how many of the last columns get noise.
enum Flag : uint32_t { kLastPass, kRefines, kNoisyColumns, kFlags = 8 };

// The values of kLastPass that are no pass. The launches of a pass run if it is not after the last one.
constexpr int32_t kUndecided = 1000, kGaveUp = -1, kNotFinite = -2;

// A matrix's vectors, each of a value for each column, except that kShift has only one.
enum Vector : uint32_t { kScales, kUnscales, kDiagonal, kShift, kVectors };

// The Gram matrix is kept in strips of this many rows, each from its diagonal block on.
constexpr uint32_t kStripRows = 128;

// perturb.h gives the reason.
__aicore__ inline int32_t NoisyPass(const CholeskyTiling& tiling) { return tiling.unknowns > 0 ? 1 : 0; }

class PassGate {
public:
    __aicore__ inline PassGate(GM_ADDR flags, int32_t pass) : flags_(flags), pass_(pass) {}

    __aicore__ inline bool Runs(int64_t matrix) { return pass_ <= LastPass(matrix); }
    __aicore__ inline bool IsLast(int64_t matrix) { return pass_ == LastPass(matrix); }
    __aicore__ inline uint32_t Read(int64_t matrix, Flag flag) const {
        return ReadFlag(flags_, matrix * kFlags + flag);
    }

    __aicore__ inline int32_t LastPass(int64_t matrix) {
        if (matrix != matrix_) last_pass_ = ReadFlag(flags_, matrix * kFlags + kLastPass);
        matrix_ = matrix;
        return last_pass_;
    }

private:
    GM_ADDR flags_;
    const int32_t pass_;
    int64_t matrix_ = -1;
    int32_t last_pass_ = 0;
};

// Only a launch that gives each matrix to one core may write its flags.
__aicore__ inline void WriteFlags(GM_ADDR flags, int64_t matrix, const Floats& room, int32_t last_pass,
                                  bool refines, uint32_t noisy_columns) {
    const Ints values = As<int32_t>(room);
    values.SetValue(kLastPass, last_pass);
    values.SetValue(kRefines, refines ? 1 : 0);
    values.SetValue(kNoisyColumns, static_cast<int32_t>(noisy_columns));
    Drain();
    CopyOut(Global<int32_t>(flags)[matrix * kFlags], values, kNoisyColumns + 1);
    Drain();
}

// The squares hold -R, R⁻ᵀ and ±T. With folded rows, the first two are repeated along the diagonal.
struct Layout {
    __aicore__ inline explicit Layout(const CholeskyTiling& tiling)
        : columns(tiling.columns),
          width(tiling.columns * tiling.fold),
          pitch(RoundUp(width, kSide)),
          panels(pitch / kSide),
          floats(tiling.rows * tiling.columns) {}

    __aicore__ inline int64_t SquareStart(int64_t matrix) const { return matrix * width * pitch; }

    __aicore__ inline GlobalMatrix Square(GM_ADDR squares, int64_t matrix) const {
        return {Global<float>(squares)[SquareStart(matrix)], pitch};
    }

    __aicore__ inline GlobalMatrix Whole(GM_ADDR matrices, int64_t matrix) const {
        return {Global<float>(matrices)[matrix * floats], columns};
    }

    __aicore__ inline GlobalFloats VectorOf(GM_ADDR vectors, int64_t matrix, Vector vector) const {
        return Global<float>(vectors)[(matrix * kVectors + vector) * pitch];
    }

    __aicore__ inline int64_t GramPitch(uint32_t row) const { return width - row / kStripRows * kStripRows; }

    // `column` is not left of the strip's diagonal block.
    __aicore__ inline int64_t GramOffset(int64_t index, uint32_t row, uint32_t column) const {
        const uint32_t last = (width - 1) / kStripRows * kStripRows, top = row / kStripRows * kStripRows;
        const int64_t all = StripStart(last) + (width - last) * (width - last);
        return index * all + StripStart(top) + (row - top) * GramPitch(row) + column - top;
    }

    __aicore__ inline GlobalMatrix Gram(GM_ADDR grams, int64_t matrix, uint32_t row, uint32_t column) const {
        return {Global<float>(grams)[GramOffset(matrix, row, column)], GramPitch(row)};
    }

    const uint32_t columns, width, pitch, panels;
    const int64_t floats;

private:
    __aicore__ inline int64_t StripStart(int64_t top) const {
        return top * (2 * width + kStripRows - top) / 2;
    }
};

}  // namespace ascend_ops::tsqr
