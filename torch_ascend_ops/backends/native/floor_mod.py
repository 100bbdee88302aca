"""floor_mod by csrc/cpu/elementwise."""

from collections.abc import Sequence
from ctypes import c_char_p, c_int32, c_void_p

import torch

from ...core.native import DTYPE_CODES, describe, kernel, raise_for_status
from ...core.threads import thread_count

_floor_mod = kernel("cpu_floor_mod", c_char_p, c_char_p, c_void_p, c_int32, c_int32)


def floor_mod(a: torch.Tensor, b: torch.Tensor, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
    out = a.new_empty(size=shape, dtype=dtype)
    if status := _floor_mod(describe(a), describe(b), out.data_ptr(), DTYPE_CODES[dtype], thread_count()):
        raise_for_status(status, "floor_mod")
    return out
