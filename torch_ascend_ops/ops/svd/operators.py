"""The schemas of svd and eigh, each with its check."""

import torch

from ...backends.selection import runs_on_ascend
from ...core.backend import Call, Output
from ...core.dtypes import FLOATS
from ...core.errors import ArgumentValueError
from ..common.checks import check_dtype, check_precision
from ..qr.operators import MAX_ELEMENTS

ASCEND_MAX_VALUES = 1024

SVD = "svd(Tensor a, *, bool compute_uv=True) -> (Tensor U, Tensor S, Tensor Vh)"


def check_svd(a: torch.Tensor, *, compute_uv: bool = True) -> Call:
    _check_matrix("svd", a)
    _check_size("svd", a)
    *batch, rows, columns = a.shape
    count = torch.sym_min(rows, columns)
    u, vh = ((*batch, rows, count), (*batch, count, columns)) if compute_uv else ((0,), (0,))
    return Call((a,), tuple(Output(shape, a.dtype) for shape in (u, (*batch, count), vh)), (compute_uv,))


EIGH = "eigh(Tensor a, *, bool upper=False, bool compute_v=True) -> (Tensor eigenvalues, Tensor eigenvectors)"


def check_eigh(a: torch.Tensor, *, upper: bool = False, compute_v: bool = True) -> Call:
    _check_matrix("eigh", a)
    if a.shape[-2] != a.shape[-1]:
        raise ArgumentValueError(f"eigh: a must be square; got shape {tuple(a.shape)}")
    _check_size("eigh", a)
    outputs = Output(a.shape[:-1], a.dtype), Output(a.shape if compute_v else (0,), a.dtype)
    return Call((a,), outputs, (upper, compute_v))


def _check_matrix(operator: str, a: torch.Tensor) -> None:
    check_dtype(operator, "a", a, FLOATS)
    check_precision(operator, "a", a.dtype, a)
    if a.dim() < 2:
        raise ArgumentValueError(f"{operator}: a must have at least 2 dimensions; got shape {tuple(a.shape)}")


def _check_size(operator: str, a: torch.Tensor) -> None:
    rows, columns = a.shape[-2:]
    if runs_on_ascend(a) and torch.sym_min(rows, columns) > ASCEND_MAX_VALUES:
        raise ArgumentValueError(
            f"{operator}: on Ascend the shorter side of a must be at most {ASCEND_MAX_VALUES}; "
            f"got {rows} x {columns}"
        )
    if isinstance(count := a.numel(), int) and count > MAX_ELEMENTS:
        raise ArgumentValueError(f"{operator}: a may have at most {MAX_ELEMENTS} elements; got {count}")
