// Shared parts of the factorisation and the substitution. In UB a row has `tile_lanes` floats, and a plane is
// a run of rows of one diagonal.
#pragma once

#include "band/lane_rows.h"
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

// Applies the product to `from` and `factors`, for `rows` rows. A shared factor must fill its block.
template <RowOperation kProduct>
__aicore__ inline void WithFactors(const Floats& to, const Floats& from, const Floats& factors, uint32_t rows,
                                   const SolveTiling& tiling) {
    const uint32_t width = tiling.tile_lanes;
    if (!tiling.shared) return Apply<kProduct>(to, from, factors, rows * width);
    const AscendC::BinaryRepeatParams strides(1, 1, 0, width / kFloatsPerBlock, width / kFloatsPerBlock, 1);
    for (uint32_t lane = 0; lane < width; lane += kFloatsPerRepeat)
        Apply<kProduct>(to[lane], from[lane], factors, Smaller(kFloatsPerRepeat, width - lane), rows,
                        strides);
}

}  // namespace ascend_ops
