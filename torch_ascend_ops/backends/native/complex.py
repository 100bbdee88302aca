"""complex by csrc/cpu/elementwise."""

from collections.abc import Sequence
from ctypes import c_char_p, c_int32, c_void_p

import torch

from ...core.native import DTYPE_CODES, describe, kernel, raise_for_status
from ...core.threads import thread_count

_PART_CODES = {
    torch.complex32: DTYPE_CODES[torch.float16],
    torch.complex64: DTYPE_CODES[torch.float32],
    torch.complex128: DTYPE_CODES[torch.float64],
}
_complex = kernel("cpu_complex", c_char_p, c_char_p, c_void_p, c_int32, c_int32)


def complex(real: torch.Tensor, imag: torch.Tensor, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
    out = real.new_empty(size=shape, dtype=dtype)
    if status := _complex(describe(real), describe(imag), out.data_ptr(), _PART_CODES[dtype], thread_count()):
        raise_for_status(status, "complex")
    return out
