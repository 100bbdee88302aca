// A transform along one axis, and the drivers that can do it. Its output may be its input.
//
// The inverses have no passes of their own. The complex one is the forward one between two conjugations.
// For the real one, except when interlaced, fold a spectrum into the real signal h[k] = Re X[k] - Im X[k],
// whose even part is the cosines' and whose odd part the sines'. With H = rfft(h), the samples are x[j] = Re
// H[j] - Im H[j] and x[n - j] = Re H[j] + Im H[j]. The drivers fold as they read and unfold as they write.
#pragma once

#include <cstdint>

#include "../batch.h"
#include "slab.h"

namespace ascend_ops::fft {

enum Operand { kInput, kOutput };

enum class Kind { Forward, Backward, ToHalf, FromHalf };

constexpr int input_parts(Kind kind) { return kind == Kind::ToHalf ? 1 : 2; }
constexpr int output_parts(Kind kind) { return kind == Kind::FromHalf ? 1 : 2; }

// Strides and offsets count values of T, also where an element is complex.
template <class T>
struct Job {
    Kind kind;
    int64_t n;
    int64_t available;  // input elements of each signal that are used; the rest are zero
    const T* input;
    T* output;
    int64_t input_stride, output_stride;
    Batch<2> signals;
    const T* window;
    T scale;
    int threads;

    // Only the driver across the lanes takes the following.
    bool is_two_sided = false, conjugates = false;  // real input gives all n bins, or their conjugates
    Slab slab;                                      // the n elements are transformed along the axes of this
    T input_scale = 1;                              // for a slab

    // The factor of the imaginary parts at the input and output of a complex transform.
    T sign() const { return kind == Kind::Backward ? -1 : 1; }
};

// The number of samples that justifies one more thread.
constexpr int64_t kSamplesPerThread = 1 << 14;

// Runs the job with the fastest of the drivers below.
template <class T>
void run_job(const Job<T>& job);

// Transforms a signal in every lane.
template <class T, bool IsComplex>
void run_across_lanes(const Job<T>& job);

// Transforms a few signals at a time, each spread over `width` lanes. n is a multiple of the width, and at
// least its square; twice that if real. The output is dense.
template <class T>
void run_interlaced(const Job<T>& job, int width);

// Like run_interlaced, for complex signals of a length that has a width_in_registers().
template <class T>
void run_in_registers(const Job<T>& job);

// Transforms one signal at a time, as a matrix whose columns, and then rows, fill the lanes.
template <class T, bool IsComplex>
void run_split(const Job<T>& job);

}  // namespace ascend_ops::fft
