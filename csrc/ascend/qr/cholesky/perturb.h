// Adds fixed pseudo-random noise to the first rows of a nearly singular matrix, far less than the bounds
// allow.
//
// Dependent columns that round alike, such as equal or constant ones, would otherwise stay dependent in every
// pass. A zero column becomes noise of unit length, and its column of R is later scaled by zero.
//
// The noise is sized by whole columns, so it drowns the light rows under a few heavy ones. Those rows can
// decide a fit. So a fit gets its noise one pass later, when only dependent columns are still nearly
// singular. And in [a | b], `a` gets none for the sake of `b`.
#pragma once

#include "qr/cholesky/state.h"

namespace ascend_ops::tsqr {

class Perturber {
public:
    __aicore__ inline Perturber(AscendC::TPipe& pipe, const CholeskyTiling& tiling)
        : tiling_(tiling),
          layout_(tiling),
          rows_(Smaller<int64_t>(tiling.rows, Larger(kRowsPerColumn * tiling.columns, kSide))),
          block_(Room(pipe, kBlockFloats)),
          sizes_(Room(pipe, 2 * kSide)),
          bits_(Reserve<int32_t>(pipe, kBlockFloats)),
          noise_(Reserve<float>(pipe, kBlockFloats)) {}

    __aicore__ inline void Run(GM_ADDR flags, GM_ADDR vectors, GM_ADDR copy) {
        PassGate gate(flags, tiling_.current_pass);
        const uint32_t blocks = DivideUp(rows_, kSide) * layout_.panels;
        const Range share = ShareOfCore(tiling_.matrices * blocks);
        for (int64_t item = share.begin; item < share.end;) {
            const int64_t matrix = item / blocks, end = Smaller(share.end, (matrix + 1) * blocks);
            const uint32_t noisy = gate.Read(matrix, kNoisyColumns);
            for (; noisy > 0 && item < end && gate.Runs(matrix); ++item)
                Perturb(vectors, copy, matrix, item % blocks, tiling_.columns - noisy);
            item = end;
        }
    }

private:
    static constexpr uint32_t kRowsPerColumn = 4;
    static constexpr float kRelativeNorm = 2e-7f;

    __aicore__ inline void Perturb(GM_ADDR vectors, GM_ADDR copy, int64_t matrix, uint32_t index,
                                   uint32_t first_noisy) const {
        const uint32_t top = index / layout_.panels * kSide, left = index % layout_.panels * kSide;
        const uint32_t rows = SideAt(top, rows_), columns = SideAt(left, tiling_.columns);
        if (left + columns <= first_noisy) return;
        const GlobalMatrix place = layout_.Whole(copy, matrix).At(top, left);
        LoadBlock(block_, place, rows, columns);
        CopyIn(sizes_, layout_.VectorOf(vectors, matrix, kDiagonal)[left], columns);
        CopyIn(sizes_[kSide], layout_.VectorOf(vectors, matrix, kUnscales)[left], columns);
        MakeNoise(index, rows * kSide);
        Drain();
        // Uniform noise between -1 and 1 has a mean square of a third.
        AscendC::Muls(sizes_, sizes_, 3.0f / static_cast<float>(static_cast<int32_t>(rows_)), columns);
        AscendC::Sqrt(sizes_, sizes_, columns);
        for (uint32_t j = 0; j < columns; ++j) {
            const bool is_zero = sizes_.GetValue(kSide + j) == 0.0f;
            const float norm = left + j < first_noisy ? 0.0f : is_zero ? 1.0f : kRelativeNorm;
            sizes_.SetValue(j, sizes_.GetValue(j) * (norm * 0x1p-31f));
        }
        ScaleColumns(noise_, sizes_, rows);
        AscendC::Add(block_, block_, noise_, rows * kSide);
        Drain();
        StoreBlock(place, block_, rows, columns);
        Drain();
    }

    // Hashes each element's index. The products wrap, and the shifts bring their high bits down again.
    __aicore__ inline void MakeNoise(uint32_t index, uint32_t count) const {
        AscendC::CreateVecIndex(bits_, static_cast<int32_t>(index * kBlockFloats + 1), count);
        for (uint32_t round = 0; round < 4; ++round) {
            AscendC::Muls(bits_, bits_, round % 2 == 0 ? 0x2c1b3c6d : 0x297a2d39, count);
            AscendC::ShiftRight(As<uint32_t>(noise_), As<uint32_t>(bits_), 15U, count);
            AscendC::Add(bits_, bits_, As<int32_t>(noise_), count);
        }
        AscendC::Cast(noise_, bits_, AscendC::RoundMode::CAST_RINT, count);
    }

    const CholeskyTiling& tiling_;
    const Layout layout_;
    const uint32_t rows_;
    const Floats block_, sizes_;
    const Ints bits_;
    const Floats noise_;
};

}  // namespace ascend_ops::tsqr
