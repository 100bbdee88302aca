// The arithmetic of elementwise instructions, on the lanes of one repeat.
#pragma once

#include "api.h"
#include "types.h"

namespace simulator {

// All pointers are into the arena. A source is the target itself or does not overlap it.
struct Lanes {
    uint8_t* target;
    const uint8_t *first, *second, *selector;
    int count;
    uint8_t mode;
    SimulatorNumerics numerics;
};

struct Arithmetic {
    void (*compute)(const Lanes&);
    double cycles_per_repeat;
};

constexpr bool reads_target(Op op) {
    return op == Op::kAxpy || op == Op::kMulAddDst || op == Op::kFusedMulAdd;
}

// Each of these functions refuses a type or a mode that the instruction lacks.
Arithmetic arithmetic(Op op, Type type, uint8_t mode, bool is_950);
Arithmetic conversion(Type to, Type from, AscendC::RoundMode mode, bool is_950);

}  // namespace simulator
