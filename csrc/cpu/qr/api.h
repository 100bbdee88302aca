#pragma once

#include "abi.h"

// Batched thin QR. Tensors a, q and r, and an integer hint for the rows of a leaf, or 0.
// q and r are contiguous and of a's dtype; q is absent when only R is wanted.
CPU_ENTRY(cpu_tsqr);

// Tensors a, q, r, new_q and new_r, in float32 or float64.
// Writes cpu_tsqr's factors column by column, with the signs that LAPACK gives.
CPU_ENTRY(cpu_lapack_form);
