// Outputs are contiguous and of the broadcast shape, and operands are converted to their dtype.
#pragma once

#include "abi.h"

// Tensors a, b and out = a mod b.
CPU_ENTRY(cpu_floor_mod);

// Tensors real, imag and out = real + imag * i.
CPU_ENTRY(cpu_complex);
