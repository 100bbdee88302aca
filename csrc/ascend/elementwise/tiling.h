// Mirrors torch_ascend_ops/ops/elementwise/arithmetic_ascend.py.
#pragma once

#include "common/broadcast_tiling.h"

namespace ascend_ops {

enum ComplexMethod : uint32_t {
    kProduct,
    kProductByReal,
    kQuotient,
    kQuotientByReal,
    kModulus,
    kAngle,
    kDirection,
    kExponential,
    kPolar,
};

struct ComplexTiling {
    BroadcastTiling broadcast;
    uint32_t method;
    uint32_t result_type;
    uint32_t conjugated;  // bit i is set if operand i is read as its conjugate
};

}  // namespace ascend_ops
