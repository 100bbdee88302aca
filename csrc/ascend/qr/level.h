// Where the nodes of a level lie.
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

// The row of the next level that holds the first of a node's `rank` rows of R. The others follow `siblings`
// rows apart.
__aicore__ inline int64_t RowInParent(const TsqrLevel& level, int64_t node, uint32_t rank) {
    const int64_t sibling = node % level.siblings;
    return (node - sibling) * rank + sibling;
}

}  // namespace ascend_ops::tsqr
