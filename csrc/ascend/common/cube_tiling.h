#pragma once

#include <cstdint>

namespace ascend_ops {

// Sizes are multiples of 16.
struct CubeTiles {
    uint32_t m;        // rows of a tile of C
    uint32_t n;        // columns of a tile of C
    uint32_t k;        // depth of the panels of A and B in L1
    uint32_t step;     // depth of their slices in L0
    uint32_t a_slots;  // panels of A that L1 holds: 1 or 2
    uint32_t b_slots;
};

}  // namespace ascend_ops
