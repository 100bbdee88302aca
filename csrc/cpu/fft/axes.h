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

// Strides count values of T. The spectrum is what the complex steps before a last real one work in.
struct Axis {
    int64_t given;
    int64_t input_stride, output_stride, spectrum_stride;
    bool is_transformed = false;  // so far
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
