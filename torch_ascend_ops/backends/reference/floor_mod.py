from collections.abc import Sequence

import numpy as np
import torch


def floor_mod(a: torch.Tensor, b: torch.Tensor, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
    """NumPy's remainder, except that an integer divisor of 0 gives the dividend."""
    wide = torch.float64 if dtype.is_floating_point else torch.int64
    dividend, divisor = (operand.to(dtype).to(wide).numpy(force=True) for operand in (a, b))
    with np.errstate(all="ignore"):
        remainder = np.remainder(dividend, divisor)
    if not dtype.is_floating_point:
        remainder = np.where(divisor == 0, dividend, remainder)
    return a.new_empty(shape, dtype=dtype).copy_(torch.as_tensor(remainder))
