// The real FFT and its inverse.
#pragma once

#include <cstdint>

#include "../abi.h"

namespace ascend_ops {

// `layout` is n, dim, the input's rank, its sizes, and its strides in its own elements. No size is 0.
// The output is contiguous and has the input's sizes, except along dim. `dtype` is the real type of every
// pointer: Float32 or Float64. Results are multiplied by `scale`.

// Gives n / 2 + 1 bins. The samples are trimmed or padded to n, and multiplied by window[0, n) unless it is
// null.
CPU_EXPORT Status cpu_rfft(const int64_t* layout, Dtype dtype, const void* samples, const void* window,
                           double scale, void* bins, int threads);

// Gives n samples. The bins are trimmed or padded to n / 2 + 1; the imaginary parts of the real ones are
// ignored.
CPU_EXPORT Status cpu_irfft(const int64_t* layout, Dtype dtype, const void* bins, double scale, void* samples,
                            int threads);

}  // namespace ascend_ops
