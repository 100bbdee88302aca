#pragma once

#include "abi.h"

// Tensors a[..., k + 1, n], x, y and out, an integer `upper`, and reals alpha and beta.
// out = alpha * A @ x + beta * y is contiguous, and the batches broadcast to its shape. y may be absent.
CPU_ENTRY(cpu_ssbmv);
