"""tsqr on csrc/cpu/tsqr."""

import ctypes
import struct

import torch

from .library import DTYPE_CODES, kernel, raise_for_status, thread_count


def tsqr(a: torch.Tensor, want_q: bool, block_size: int | None) -> tuple[torch.Tensor, torch.Tensor]:
    shape = a.shape
    *batch, rows, columns = shape
    rank = min(rows, columns)
    q = a.new_empty(*batch, rows, rank) if want_q else a.new_empty(0)
    r = a.new_empty(*batch, rank, columns)
    # `TsqrCall` of api.h. One packed argument costs less than ctypes' conversion of many.
    call = struct.pack(
        f"PPPqqii{2 * len(shape)}q",
        a.data_ptr(),
        q.data_ptr() if want_q else 0,
        r.data_ptr(),
        block_size or 0,
        len(shape),
        DTYPE_CODES[a.dtype],
        thread_count(),
        *shape,
        *a.stride(),
    )
    if status := kernel("cpu_tsqr", ctypes.c_char_p)(call):
        raise_for_status(status, "tsqr")
    return q, r
