#pragma once

#include "abi.h"

// out = alpha * A @ x + beta * y, contiguous and of `dtype`, for the band a[..., k + 1, n]. Operands are
// described as TensorView reads them, and their batches broadcast to the shape of `out`. y may be null.
CPU_EXPORT ascend_ops::Status cpu_ssbmv(const int64_t* a, const int64_t* x, const int64_t* y,
                                        const int64_t* out, double alpha, double beta, int32_t upper,
                                        int32_t threads);
