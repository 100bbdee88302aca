"""tsqr by csrc/cpu/qr."""

from ctypes import c_char_p, c_int32, c_int64, c_void_p

import torch

from ...core.native import describe, kernel, raise_for_status
from ...core.threads import thread_count

_tsqr = kernel("cpu_tsqr", c_char_p, c_void_p, c_void_p, c_int64, c_int32)


def tsqr(a: torch.Tensor, want_q: bool, block_size: int | None) -> tuple[torch.Tensor, torch.Tensor]:
    *batch, rows, columns = a.shape
    rank = min(rows, columns)
    q = a.new_empty(*batch, rows, rank) if want_q else a.new_empty(0)
    r = a.new_empty(*batch, rank, columns)
    q_address = q.data_ptr() if want_q else None
    if status := _tsqr(describe(a), q_address, r.data_ptr(), block_size or 0, thread_count()):
        raise_for_status(status, "tsqr")
    return q, r
