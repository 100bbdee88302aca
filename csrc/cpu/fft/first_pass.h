// The first pass of a LaneFft, which takes its inputs from memory straight into its registers.
#pragma once

#include <cstdint>

#include "pieces.h"
#include "slots.h"
#include "stream.h"

namespace ascend_ops::fft {

// Input j of transform g is at offset j * stride + g * step in the pieces.
template <class T, int Count>
struct Reading {
    Pieces<const T, Count> pieces;
    int64_t stride, step;
    T sign;  // the factor of the imaginary parts

    // Each input also prefetches as many values from here, with a stride and a step of their own.
    Stream ahead;
    int64_t ahead_stride, ahead_step;
};

// Leaves `count` transforms one after another in `data`. A radix with a prime factor above 5 is left undone:
// then this only copies, and returns false.
template <class T, int Count>
bool run_first_pass(int radix, const Reading<T, Count>& from, int64_t count,
                    const Slots<ComplexVec<T>>& slots, ComplexVec<T>* data);

}  // namespace ascend_ops::fft
