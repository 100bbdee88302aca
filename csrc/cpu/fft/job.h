// One call's work, and the two drivers that can do it.
//
// The inverse has no kernels of its own. Fold a spectrum into the real signal h[k] = Re X[k] - Im X[k], whose
// even part is the cosines' and whose odd part the sines'. With H = rfft(h), the samples are x[j] = Re H[j] -
// Im H[j] and x[n - j] = Re H[j] + Im H[j]. The drivers fold as they read and unfold as they write.
#pragma once

#include <cstdint>

#include "../batch.h"

namespace ascend_ops::fft {

enum Operand { kInput, kOutput };

// Strides and offsets count values of T, also where an element is complex.
template <class T>
struct Job {
    bool inverse;
    int64_t n;
    int64_t available;  // input elements of each signal that are used; the rest are zero
    const T* input;
    T* output;
    int64_t input_stride, output_stride;
    Batch<2> signals;
    const T* window;
    T scale;
    int threads;
};

// A thread is worth waking for this many samples.
constexpr int64_t kSamplesPerThread = 1 << 14;

// A signal in every lane.
template <class T>
void run_across_lanes(const Job<T>& job);

// One signal at a time, dealt out to the lanes. n is a multiple of their number L, and at least 2 L L.
template <class T>
void run_interlaced(const Job<T>& job);

// One signal at a time, as a matrix whose columns, and then rows, fill the lanes.
template <class T>
void run_split(const Job<T>& job);

}  // namespace ascend_ops::fft
