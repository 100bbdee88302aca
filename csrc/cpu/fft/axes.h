// A transform over several axes, as one job for each.
#pragma once

#include <vector>

#include "job.h"

namespace ascend_ops::fft {

struct Step {
    Kind kind;
    int64_t axis, n;
    double scale;
};

// Strides count values of T. The spectrum is the work area of the complex steps that come before a last real
// step.
struct Axis {
    int64_t given;
    int64_t input_stride, output_stride, spectrum_stride;
    bool is_transformed = false;  // by the steps so far
};

template <class T>
struct Transform {
    const T *input, *window;
    T* output;
    bool is_real;
    std::vector<Axis> axes;  // innermost in the output first
    std::vector<Step> steps;
};

template <class T>
void run_steps(Transform<T> transform, int threads);

}  // namespace ascend_ops::fft
