// Every matrix product of svd and eigh, on the cube.
#pragma once

#include "common/cube.h"
#include "common/flag.h"
#include "svd/record.h"
#include "svd/tiling.h"

namespace ascend_ops::svd {

// Pair p is the blocks at places 2 p and 2 p + 1. Place 0 keeps its block, and the others move round a ring,
// as the players of a round-robin tournament do. After a sweep all are back where they started.
__aicore__ inline uint32_t NextPlace(uint32_t place, uint32_t pairs) {
    if (place < 2) return 2 * place;
    if (place % 2 == 1) return place - 2;
    return place + 2 < 2 * pairs ? place + 2 : place + 1;
}

__aicore__ inline Matrix MatrixOf(GM_ADDR address, const SvdOperand& operand, int64_t entry, int64_t group) {
    const int64_t start = entry * operand.entry_stride + group * operand.group_stride;
    return {reinterpret_cast<__gm__ float*>(address) + start, operand.row_stride, operand.column_stride};
}

__aicore__ inline void MultiplyGroups(AscendC::TPipe& pipe, const SvdProductTiling& tiling, GM_ADDR a,
                                      GM_ADDR b, GM_ADDR records, GM_ADDR c) {
    const int64_t down = DivideUp<int64_t>(tiling.rows, tiling.band_rows);
    const int64_t in_group = down * DivideUp<int64_t>(tiling.columns, tiling.band_columns);
    const int64_t in_entry = in_group * tiling.groups;
    const Range share = ShareOfCore(tiling.entries * in_entry);
    CubeProduct cube(pipe, tiling.tiles);
    for (int64_t entry = share.begin / in_entry; entry * in_entry < share.end; ++entry) {
        if (tiling.sweep >= 0 && ReadFlag(records, entry * kRecordWords + kFirstFlag + tiling.sweep) == 0)
            continue;
        const int64_t first = entry * in_entry, end = Smaller(in_entry, share.end - first);
        for (int64_t item = Larger<int64_t>(share.begin - first, 0); item < end; ++item) {
            const int64_t group = item / in_group, band = item % down;
            const int64_t row = band * tiling.band_rows,
                          column = item % in_group / down * tiling.band_columns;
            const int64_t place = tiling.moves ? NextPlace(2 * group + band, tiling.groups) : 0;
            const Matrix target = tiling.moves
                                      ? MatrixOf(c, tiling.c, entry, 0).At(place * tiling.band_rows, column)
                                      : MatrixOf(c, tiling.c, entry, group).At(row, column);
            cube.Multiply(target, MatrixOf(a, tiling.a, entry, group).At(row, 0),
                          MatrixOf(b, tiling.b, entry, group).At(0, column),
                          Smaller<int64_t>(tiling.band_rows, tiling.rows - row),
                          Smaller<int64_t>(tiling.band_columns, tiling.columns - column), tiling.depth);
        }
    }
    cube.Finish();
}

}  // namespace ascend_ops::svd
