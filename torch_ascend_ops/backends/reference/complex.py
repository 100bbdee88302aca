from collections.abc import Sequence

import torch


def complex(real: torch.Tensor, imag: torch.Tensor, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
    """Copies, with no arithmetic: real + 1j * imag would turn an infinite part into NaN."""
    result = real.new_empty(shape, dtype=dtype)
    result.real.copy_(real)
    result.imag.copy_(imag)
    return result
