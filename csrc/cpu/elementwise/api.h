#pragma once

#include "abi.h"

// out = a mod b, contiguous and of the broadcast shape. Operands are described as TensorView reads them, and
// are converted to `dtype`.
CPU_EXPORT ascend_ops::Status cpu_floor_mod(const int64_t* a, const int64_t* b, void* out,
                                            ascend_ops::Dtype dtype, int32_t threads);

// out = real + imag * i, contiguous and of the broadcast shape. Operands are described as TensorView reads
// them, and are converted to `part_dtype`.
CPU_EXPORT ascend_ops::Status cpu_complex(const int64_t* real, const int64_t* imag, void* out,
                                          ascend_ops::Dtype part_dtype, int32_t threads);
