#pragma once

#include "abi.h"

// Batched thin QR of [a | b]. Tensors a, b, q and r, and an integer hint for the rows of a leaf, or 0.
// q and r are of one dtype, in whose precision all are computed. Their matrices are evenly spaced, have no
// gaps, and are row-major, or else column-major and not of a half type. q is absent when only R is wanted. b
// may be absent, and must be unless [a | b] is tall.
CPU_ENTRY(cpu_tsqr);

// Tensors a, r and signs, in float32 or float64, a boolean tensor for the batch, and an integer. Finds the
// signs that LAPACK gives the rows of cpu_tsqr's R, or gives ones if the integer is 0. Marks the entries
// whose signs it cannot determine, and those that are not finite.
CPU_ENTRY(cpu_lapack_signs);

// Tensors signs, q and r, whose matrices are column-major. Gives the factors those signs, in place.
CPU_ENTRY(cpu_apply_signs);

// Tensors damped, plain, solution and residuals, contiguous in float32 or float64. Then an integer, which
// asks for a solve with the transpose of R, and a real: the singular value at which columns are dependent.
// `damped` is the R of [a | b] with any ridge rows. `plain` is the R without them, or absent if there are
// none.
CPU_ENTRY(cpu_back_substitute);
