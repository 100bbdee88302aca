"""rfft on csrc/cpu/fft."""

from ctypes import c_char_p, c_double, c_int, c_void_p

import torch

from ...core.native import DTYPE_CODES, kernel, raise_for_status
from ...core.threads import thread_count
from .transforms import cast_used_part, describe

_SPECTRA = {torch.float32: torch.complex64, torch.float64: torch.complex128}
_rfft = kernel("cpu_rfft", c_char_p, c_int, c_void_p, c_void_p, c_double, c_void_p, c_int)


def rfft(x: torch.Tensor, n: int, dim: int, scale: float, window: torch.Tensor | None) -> torch.Tensor:
    if x.dtype not in _SPECTRA:
        x = cast_used_part(x, dim, n, torch.float32)
    dtype = x.dtype
    layout, shape = describe(x.shape, x.stride(), n, dim, n // 2 + 1)
    bins = x.new_empty(size=shape, dtype=_SPECTRA[dtype])
    weights = None if window is None else window.data_ptr()
    if status := _rfft(
        layout, DTYPE_CODES[dtype], x.data_ptr(), weights, scale, bins.data_ptr(), thread_count()
    ):
        raise_for_status(status, "rfft")
    return bins
