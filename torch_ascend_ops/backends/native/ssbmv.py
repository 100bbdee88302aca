"""ssbmv by csrc/cpu/band."""

from collections.abc import Sequence
from ctypes import c_char_p, c_double, c_int32

import torch

from ...core.native import describe, kernel, raise_for_status
from ...core.threads import thread_count

_ssbmv = kernel("cpu_ssbmv", c_char_p, c_char_p, c_char_p, c_char_p, c_double, c_double, c_int32, c_int32)


def ssbmv(
    a: torch.Tensor,
    x: torch.Tensor,
    y: torch.Tensor | None,
    alpha: float,
    beta: float,
    upper: bool,
    shape: Sequence[int],
    dtype: torch.dtype,
) -> torch.Tensor:
    out = a.new_empty(size=shape, dtype=dtype)
    addend = None if y is None else describe(y)
    if status := _ssbmv(describe(a), describe(x), addend, describe(out), alpha, beta, upper, thread_count()):
        raise_for_status(status, "ssbmv")
    return out
