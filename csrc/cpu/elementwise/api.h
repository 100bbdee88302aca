// Outputs have the broadcast shape, and operands are converted to their dtype. An output may have gaps, and
// may be one of the operands.
#pragma once

#include "abi.h"

// Tensors a, b and out = a mod b.
CPU_ENTRY(cpu_floor_mod);

// Tensors real, imag and out = real + imag * i.
CPU_ENTRY(cpu_complex);

// Tensors z and out, a function of z. z is complex64, and is described as float64 so that it moves whole.
CPU_ENTRY(cpu_abs);
CPU_ENTRY(cpu_angle);
CPU_ENTRY(cpu_exp);
CPU_ENTRY(cpu_sgn);

// Tensors modulus and angle in float32, and out in complex64.
CPU_ENTRY(cpu_polar);
