"""lapack_form by csrc/cpu/qr."""

from ctypes import c_char_p, c_int32, c_void_p

import torch

from ...core.native import describe, kernel, raise_for_status
from ...core.threads import thread_count

_lapack_form = kernel("cpu_lapack_form", c_char_p, c_void_p, c_void_p, c_void_p, c_void_p, c_int32)


def lapack_form(a: torch.Tensor, q: torch.Tensor, r: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    new_q, new_r = (
        x if x.dim() == 1 else x.new_empty_strided(x.shape, (*x.stride()[:-2], 1, x.shape[-2]))
        for x in (q, r)
    )
    addresses = (x.data_ptr() if x.dim() > 1 else None for x in (q, r, new_q, new_r))
    if status := _lapack_form(describe(a), *addresses, thread_count()):
        raise_for_status(status, "tsqr")
    return new_q, new_r
