// The arithmetic of elementwise instructions, on the lanes of one repeat. Only the types that the kernels
// use.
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

using LaneFunction = void (*)(const Lanes&);

// Each refuses a type or a mode that the instruction lacks.
LaneFunction lane_function(Op op, Type type, uint8_t mode, const SimulatorNumerics& numerics);
LaneFunction cast_function(Type to, Type from, AscendC::RoundMode mode);

// The larger value; NaN wins, and +0 beats -0.
inline float maximum(float a, float b) {
    const float equal = from_bits<float>(bits_of(a) & bits_of(b));
    return a == b ? equal : (a > b) | (a != a) ? a : b;
}

}  // namespace simulator
