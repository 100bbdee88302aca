"""The definitions of floor_mod and complex."""

import numpy as np
import torch

from .operands import as_tensor


def floor_mod(a: torch.Tensor | float, b: torch.Tensor | float, out: torch.Tensor) -> None:
    """Compute NumPy's remainder, except that an integer divisor of 0 gives the dividend."""
    wide = torch.float64 if out.is_floating_point() else torch.int64
    dividend, divisor = (as_tensor(operand, out.dtype).to(wide).numpy(force=True) for operand in (a, b))
    with np.errstate(all="ignore"):
        remainder = np.remainder(dividend, divisor)
    if not out.is_floating_point():
        remainder = np.where(divisor == 0, dividend, remainder)
    out.copy_(torch.as_tensor(remainder))


def complex(real: torch.Tensor, imag: torch.Tensor, out: torch.Tensor) -> None:
    """Copy the parts, with no arithmetic: real + 1j * imag would turn an infinite part into NaN."""
    out.real.copy_(real)
    out.imag.copy_(imag)
