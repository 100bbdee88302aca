#pragma once

#include "abi.h"

// Batched thin QR of `a`, which is described as TensorView reads it and is not empty. q and r are contiguous
// and of a's dtype; q is null when only R is wanted. `leaf_rows` is a hint, or 0.
CPU_EXPORT ascend_ops::Status cpu_tsqr(const int64_t* a, void* q, void* r, int64_t leaf_rows,
                                       int32_t threads);

// Writes cpu_tsqr's factors of a float32 or float64 `a` column by column, with the signs that LAPACK gives.
CPU_EXPORT ascend_ops::Status cpu_lapack_form(const int64_t* a, const void* q, const void* r, void* new_q,
                                              void* new_r, int32_t threads);
