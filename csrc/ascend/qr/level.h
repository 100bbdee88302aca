// The positions of a level's nodes.
#pragma once

#include "common/arithmetic.h"
#include "qr/tiling.h"

namespace ascend_ops::tsqr {

// Nodes and rows are both numbered through all the matrices.
__aicore__ inline Range RowsOfNode(const TsqrLevel& level, int64_t node) {
    const int64_t index = node % level.nodes;
    const int64_t each = level.rows / level.nodes;
    const int64_t extra = level.rows % level.nodes;
    const int64_t begin = node / level.nodes * level.rows + index * each + Smaller(index, extra);
    return {begin, begin + each + (index < extra ? 1 : 0)};
}

// Some rows of a node, which may be none.
struct Band {
    int64_t node;
    int64_t first;  // counted through all the matrices
    uint32_t first_in_node;
    uint32_t rows;
};

__aicore__ inline int64_t BandsOfNode(const TsqrLevel& level, uint32_t band_rows) {
    return DivideUp<int64_t>(DivideUp(level.rows, level.nodes), band_rows);
}

__aicore__ inline Range ShareOfBands(const TsqrLevel& level, uint32_t band_rows) {
    return ShareOfCore(level.matrices * level.nodes * BandsOfNode(level, band_rows));
}

__aicore__ inline Band BandAt(const TsqrLevel& level, uint32_t band_rows, int64_t index) {
    const int64_t bands = BandsOfNode(level, band_rows);
    const Range rows = RowsOfNode(level, index / bands);
    const uint32_t offset = index % bands * band_rows;
    return {index / bands, rows.begin + offset, offset,
            Smaller<uint32_t>(band_rows, rows.end - rows.begin - offset)};
}

// The row of the next level that holds the first of a node's `rank` rows of R. The others follow `siblings`
// rows apart.
__aicore__ inline int64_t RowInParent(const TsqrLevel& level, int64_t node, uint32_t rank) {
    const int64_t sibling = node % level.siblings;
    return (node - sibling) * rank + sibling;
}

}  // namespace ascend_ops::tsqr
