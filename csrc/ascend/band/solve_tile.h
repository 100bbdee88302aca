// What the factorisation and the substitution share. In UB a row has `tile_lanes` floats, and a plane is a
// run of rows of one diagonal.
#pragma once

#include "band/tiling.h"
#include "common/rows.h"

namespace ascend_ops {

// Where the workspace has row `row` of A[row + d, row], and later of the factors in its place.
__aicore__ inline int64_t DiagonalRow(const SolveTiling& tiling, uint32_t d, int64_t row) {
    return ((tiling.upper ? (tiling.k - d) * tiling.n + d : d * tiling.n) + row) * tiling.band_pitch;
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
