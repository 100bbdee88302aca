"""irfft on csrc/cpu/fft."""

from ctypes import c_char_p, c_double, c_int, c_void_p

import torch

from ...core.native import DTYPE_CODES, kernel, raise_for_status
from ...core.threads import thread_count
from .transforms import cast_used_part, describe

_PARTS = {torch.complex64: torch.float32, torch.complex128: torch.float64}
_irfft = kernel("cpu_irfft", c_char_p, c_int, c_void_p, c_double, c_void_p, c_int)


def irfft(x: torch.Tensor, n: int, dim: int, scale: float) -> torch.Tensor:
    if x.dtype not in _PARTS:
        x = cast_used_part(x, dim, n // 2 + 1, torch.complex64)
    dtype = _PARTS[x.dtype]
    layout, shape = describe(x.shape, x.stride(), n, dim, n)
    samples = x.new_empty(size=shape, dtype=dtype)
    if status := _irfft(layout, DTYPE_CODES[dtype], x.data_ptr(), scale, samples.data_ptr(), thread_count()):
        raise_for_status(status, "irfft")
    return samples
