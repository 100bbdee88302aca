// Shared parts of the factorisation and the substitution. In UB a row has `tile_lanes` floats, and a plane is
// a run of rows of one diagonal.
#pragma once

#include "band/tiling.h"
#include "common/rows.h"

namespace ascend_ops {

// Returns the workspace row that holds A[row + d, row]. For d > 0 the factors later replace it.
__aicore__ inline int64_t DiagonalRow(const SolveTiling& tiling, uint32_t d, int64_t row) {
    return ((tiling.upper ? (tiling.k - d) * tiling.n + d : d * tiling.n) + row) * tiling.band_pitch;
}

// The pivots follow the band, because the check of the solution needs the diagonal too.
__aicore__ inline int64_t PivotRow(const SolveTiling& tiling, int64_t row) {
    return ((tiling.k + 1) * tiling.n + row) * tiling.band_pitch;
}

// The floats of one row of factors in UB. A matrix that all lanes share takes one block.
__aicore__ inline uint32_t FactorWidth(const SolveTiling& tiling) {
    return tiling.shared ? kFloatsPerBlock : tiling.tile_lanes;
}

// to = from / factors, or from * factors, for `rows` rows. A shared factor must fill its block.
template <bool kDivides>
__aicore__ inline void WithFactors(const Floats& to, const Floats& from, const Floats& factors, uint32_t rows,
                                   const SolveTiling& tiling) {
    const uint32_t width = tiling.tile_lanes;
    if (!tiling.shared) {
        if constexpr (kDivides) {
            AscendC::Div(to, from, factors, rows * width);
        } else {
            AscendC::Mul(to, from, factors, rows * width);
        }
        return;
    }
    const AscendC::BinaryRepeatParams strides(1, 1, 0, width / kFloatsPerBlock, width / kFloatsPerBlock, 1);
    for (uint32_t lane = 0; lane < width; lane += kFloatsPerRepeat) {
        const uint32_t lanes = Smaller(kFloatsPerRepeat, width - lane);
        if constexpr (kDivides) {
            AscendC::Div(to[lane], from[lane], factors, lanes, rows, strides);
        } else {
            AscendC::Mul(to[lane], from[lane], factors, lanes, rows, strides);
        }
    }
}

// `count` rows that lie `step` floats apart.
struct SpacedRows {
    Floats first;
    uint32_t step;
};

// to[i] = many[i] / one, or to[i] += many[i] * one, for `count` rows of `lanes` floats.
template <bool kDivides>
__aicore__ inline void WithOneRow(const SpacedRows& to, const SpacedRows& many, const Floats& one,
                                  uint32_t count, uint32_t lanes) {
    if (count > 1 && lanes <= kFloatsPerRepeat) {  // the plan keeps the steps within a repeat's stride
        const AscendC::BinaryRepeatParams strides(1, 1, 1, to.step / kFloatsPerBlock,
                                                  many.step / kFloatsPerBlock, 0);
        if constexpr (kDivides) {
            AscendC::Div(to.first, many.first, one, lanes, count, strides);
        } else {
            AscendC::MulAddDst(to.first, many.first, one, lanes, count, strides);
        }
        return;
    }
    for (uint32_t i = 0; i < count; ++i) {
        if constexpr (kDivides) {
            AscendC::Div(to.first[i * to.step], many.first[i * many.step], one, lanes);
        } else {
            AscendC::MulAddDst(to.first[i * to.step], many.first[i * many.step], one, lanes);
        }
    }
}

}  // namespace ascend_ops
