"""ascend::tsqr"""

from typing import NamedTuple

import torch

from ...core.checks import check_dtype, check_precision
from ...core.dtypes import FLOATS
from ...core.operators import define, prepare_for
from ...core.selection import compute, runs_on_ascend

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
    prepare_for(a)
    if mode == "reduced" and block_size is None:  # passing keywords costs over a microsecond
        return QR(*torch.ops.ascend.tsqr.default(a))
    return QR(*torch.ops.ascend.tsqr.default(a, mode=mode, block_size=block_size))


def check(a: torch.Tensor, mode: str, block_size: int | None) -> None:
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


def _fake(
    a: torch.Tensor, *, mode: str = "reduced", block_size: int | None = None
) -> tuple[torch.Tensor, ...]:
    check(a, mode, block_size)
    *batch, rows, columns = a.shape
    rank = torch.sym_min(rows, columns)
    return a.new_empty((0,) if mode == "r" else (*batch, rows, rank)), a.new_empty((*batch, rank, columns))


def _kernel(
    a: torch.Tensor, *, mode: str = "reduced", block_size: int | None = None
) -> tuple[torch.Tensor, ...]:
    if a.numel() == 0:
        return _fake(a, mode=mode, block_size=block_size)
    check(a, mode, block_size)
    if a.numel() > MAX_ELEMENTS:
        raise ValueError(f"tsqr: a may have at most {MAX_ELEMENTS} elements; got {a.numel()}")
    return compute("tsqr", a)(a, mode != "r", block_size)


define(
    'tsqr(Tensor a, *, str mode="reduced", int? block_size=None) -> (Tensor Q, Tensor R)',
    kernel=_kernel,
    fake=_fake,
)
