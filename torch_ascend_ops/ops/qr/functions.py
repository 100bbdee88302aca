"""The public functions tsqr and lstsq."""

from typing import NamedTuple

import torch

from ...core.errors import ArgumentTypeError
from ..common.checks import check_not_traced
from ..common.dtensors import admit_dtensors


class QR(NamedTuple):
    Q: torch.Tensor
    R: torch.Tensor


class LeastSquares(NamedTuple):
    solution: torch.Tensor
    residuals: torch.Tensor


def tsqr(a: torch.Tensor, *, mode: str = "reduced", block_size: int | None = None) -> QR:
    """Return the QR of `a[..., M, N]`, computed by a tree of Householder factorisations.

    The results are `Q[..., M, K]` and `R[..., K, N]` with K = min(M, N). R's diagonal is never negative, so a
    full-rank matrix has one answer. `mode="r"` skips Q and returns it empty. `block_size` is a hint for the
    rows of one leaf: it changes speed, and the result only by rounding.
    """
    admit_dtensors(a)
    if mode == "reduced" and block_size is None:  # passing keywords costs over a microsecond
        return QR(*torch.ops.ascend.tsqr.default(a))
    return QR(*torch.ops.ascend.tsqr.default(a, mode=mode, block_size=block_size))


def lstsq(a: torch.Tensor, b: torch.Tensor, *, ridge: float = 0.0) -> LeastSquares:
    """Return the x that minimises ‖a x - b‖² + ridge ‖x‖², for `a[..., M, N]` and `b[..., M, K]`.

    The results are `solution[..., N, K]`, and `residuals[..., K]` = ‖a x - b‖². Batch dimensions broadcast. A
    batch entry is all NaN if it has dependent columns or a value that is not finite. A positive `ridge` makes
    columns independent, and M < N needs one.
    """
    admit_dtensors(a, b)
    check_constant_ridge(ridge)
    return LeastSquares(*torch.ops.ascend.lstsq.default(a, b, ridge=ridge))


def check_constant_ridge(ridge: object) -> None:
    if isinstance(ridge, torch.Tensor) and ridge.requires_grad:  # the dispatcher would take its value alone
        raise ArgumentTypeError("lstsq: ridge must be a number; got a tensor that requires a gradient")
    check_not_traced("lstsq", "ridge", ridge)
