"""The function tsqr, and the checks of its operator."""

from typing import NamedTuple

import torch
from torch.compiler import is_dynamo_compiling

from ...core.backend import Call, Output
from ...core.checks import check_dtype, check_precision
from ...core.dtypes import FLOATS
from ...core.operators import ENTRIES, admit_subclasses
from ...core.selection import runs_on_ascend

ASCEND_MAX_COLUMNS = 1024
MAX_ELEMENTS = 1 << 40  # an expanded input can be this large with no output to refuse it


class QR(NamedTuple):
    Q: torch.Tensor
    R: torch.Tensor


def tsqr(a: torch.Tensor, *, mode: str = "reduced", block_size: int | None = None) -> QR:
    """QR of `a[..., M, N]` by a tree of Householder factorisations.

    Gives `Q[..., M, K]` and `R[..., K, N]` with K = min(M, N). R's diagonal is never negative, so a
    full-rank matrix has one answer. `mode="r"` skips Q and returns it empty. `block_size` is a hint for
    the rows of one leaf: it changes speed, and the result only by rounding.
    """
    if type(a) is torch.Tensor and mode == "reduced" and block_size is None and not is_dynamo_compiling():
        return QR._make(ENTRIES["tsqr"](a))
    admit_subclasses(a)
    return QR(*torch.ops.ascend.tsqr.default(a, mode=mode, block_size=block_size))


def check_tsqr(a: torch.Tensor, *, mode: str = "reduced", block_size: int | None = None) -> Call:
    check_dtype("tsqr", "a", a, FLOATS)
    check_precision("tsqr", "a", a.dtype, a)
    if a.dim() < 2:
        raise ValueError(f"tsqr: a must have at least 2 dimensions; got shape {tuple(a.shape)}")
    if mode not in ("reduced", "r"):
        raise ValueError(f"tsqr: mode must be 'reduced' or 'r'; got {mode!r}")
    if block_size is not None and block_size <= 0:
        raise ValueError(f"tsqr: block_size must be positive; got {block_size}")
    if runs_on_ascend(a) and a.shape[-1] > ASCEND_MAX_COLUMNS:
        raise ValueError(
            f"tsqr: on Ascend a may have at most {ASCEND_MAX_COLUMNS} columns; got {a.shape[-1]}"
        )
    if isinstance(count := a.numel(), int) and count > MAX_ELEMENTS:
        raise ValueError(f"tsqr: a may have at most {MAX_ELEMENTS} elements; got {count}")
    *batch, rows, columns = a.shape
    rank = torch.sym_min(rows, columns)
    q, r = (0,) if mode == "r" else (*batch, rows, rank), (*batch, rank, columns)
    return Call((a,), (Output(q, a.dtype), Output(r, a.dtype)), (mode != "r", block_size))
