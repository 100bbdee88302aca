// Fourier transforms along one axis or several, in float32 or float64.
#pragma once

#include "../abi.h"

// Tensors input, window and output; integers is_real, which describes the input, and a count of steps; for
// each step the integers kind, axis and n; then for each a real scale. Steps run in order, and axes count
// from the last. The output is contiguous. The input is no longer than a step reads, and is padded with
// zeros. Only a single step to a half spectrum may have a window, which is contiguous. A step from a half
// spectrum ignores the imaginary parts of its real bins.
CPU_ENTRY(cpu_fft);

// Tensors frames, window, divisors and signal, all of one dtype; integers hop and start. Sets
// signal[t * hop + j - start] to the sum of frames[t, j] * window[j], and then divides each signal by the
// divisors, if there are any. All but the frames are contiguous.
CPU_ENTRY(cpu_overlap_add);
