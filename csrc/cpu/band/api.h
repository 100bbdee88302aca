#pragma once

#include "abi.h"

// Tensors a[..., k + 1, n], x, y and out, an integer `upper`, and reals alpha and beta.
// out = alpha * A @ x + beta * y is contiguous, and the batches broadcast to its shape. y may be absent.
CPU_ENTRY(cpu_ssbmv);

// Tensors a[..., k + 1, n] with k < n, b and out, and an integer `upper`. out = A^-1 b is contiguous, in the
// float32 or float64 in which a and b are computed, and their batches broadcast to its shape.
CPU_ENTRY(cpu_solveh_banded);
