// The real FFT and its inverse, in float32 or float64.
// The output is contiguous and has the input's sizes, except along `axis`, which counts from the last.
#pragma once

#include "../abi.h"

// Tensors samples, window and bins, integers n and axis, and a real scale.
// The samples are trimmed or padded to n, and multiplied by the contiguous window unless it is absent.
CPU_ENTRY(cpu_rfft);

// The same, with bins, an absent window and samples.
// The bins are trimmed or padded to n / 2 + 1; the imaginary parts of the real ones are ignored.
CPU_ENTRY(cpu_irfft);
