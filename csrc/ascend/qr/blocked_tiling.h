// Launch parameters of the methods that work in blocks of 64 columns; ops/qr/tiling computes them.
#pragma once

#include <cstdint>

#include "common/cube_tiling.h"

namespace ascend_ops {

// kSquaredDifference also replaces the second matrix by the first minus the second.
enum ColumnReduction : uint32_t { kLargestMagnitude, kTotal, kSquaredDifference };

// Reduces each band of rows of each matrix to one row. The results are contiguous.
struct ColumnsTiling {
    int64_t matrices;
    int64_t rows;
    int64_t columns;  // also the distance between rows
    int64_t matrix_stride;
    uint32_t bands;
    uint32_t chunk;        // columns in one work item
    uint32_t reduction;    // a ColumnReduction
    int32_t current_pass;  // of Cholesky QR, if the launch has flags
};

struct BatchStrides {
    int64_t matrix;
    int64_t row;
    int64_t column;
};

// C = A B for each matrix. With several parts, each sums a range of the depth into a C of its own.
struct BatchProductTiling {
    int64_t matrices;
    int64_t rows;
    int64_t columns;
    int64_t depth;
    int64_t parts;
    BatchStrides a;
    BatchStrides b;
    BatchStrides c;  // the parts of a matrix follow each other, `c.matrix` apart
    uint32_t adds_to_c;
    uint32_t swaps_operands;  // the launch's second operand is A
    CubeTiles tiles;
};

struct CholeskyTiling {
    int32_t current_pass;
    uint32_t step;  // the panel of this launch
    int64_t matrices;
    int64_t rows;
    int64_t parts;  // ranges of rows whose Gram matrices are summed apart
    uint32_t columns;
    uint32_t fold;   // the cube takes this many rows as one
    uint32_t bands;  // work items that share the rows of a matrix, in this launch
    uint32_t chunk;  // columns in a work item of the scaling
    int32_t passes;  // the most that the launches allow
    uint32_t want_q;
    uint32_t unknowns;  // in a fit, the leading columns that are `a`; otherwise 0
    CubeTiles tiles;
};

// Corrects Qᵀb and the misfits, for contiguous matrices.
struct CorrectionTiling {
    int64_t matrices;
    int64_t sides;
    uint32_t unknowns;
    uint32_t bands;  // of the misfit's rows; none if it is known to be zero
};

// Solves R X = C, or Rᵀ X = C, for contiguous matrices.
struct TriangleTiling {
    int64_t matrices;
    int64_t sides;
    uint32_t unknowns;
    uint32_t panel;
    uint32_t transposed;
    float limit;  // the inverse square of the singular value at which columns are dependent
    float nan;
};

// Replays LAPACK's reflections on the top square of contiguous matrices.
struct SignsTiling {
    int64_t matrices;
    int64_t rows;
    uint32_t columns;  // no more than the rows
    uint32_t bands;    // of the largest magnitudes under the square
    uint32_t step;
};

}  // namespace ascend_ops
