"""torch.linalg.qr."""

import torch

from ..._torch.dispatch import without_autocast
from ...acceleration.router import composed, unhooked
from ...backends.selection import backend_of
from ...core.backend import Output, Prepared, in_python
from ...core.dtypes import FLOATS, computing_dtype
from ...core.views import strides_in_order
from .. import qr
from ..common.operator import prepare
from ..common.outputs import into_outputs
from ..common.route import Route
from ..common.small_calls import leave_if_small
from .lapack_form import qr_in_lapack_form

aten = torch.ops.aten


def _own_mode(a: torch.Tensor, mode: str) -> str:
    return "reduced" if mode == "complete" and a.dim() >= 2 and a.shape[-2] <= a.shape[-1] else mode


def _by_name(a: torch.Tensor, mode: str = "reduced") -> tuple[torch.Tensor, ...]:
    wide = a.to(computing_dtype(a.dtype)) if a.dtype in FLOATS else a
    with without_autocast():
        factors = qr_in_lapack_form(wide, _own_mode(a, mode))
    return tuple(factor.to(a.dtype) for factor in factors)


def _qr(a: torch.Tensor, mode: str = "reduced") -> Prepared:
    call = qr.TSQR.check(a, mode=_own_mode(a, mode))
    if a.dtype == computing_dtype(a.dtype):
        leave_if_small("qr", a, a.numel())
    if backend_of(a).name != "native":
        return composed(_by_name)
    by_columns = (*range(a.dim() - 2), a.dim() - 1, a.dim() - 2)
    outputs = [
        out if len(out.shape) == 1 else out._replace(strides=strides_in_order(out.shape, by_columns))
        for out in call.outputs
    ]
    outputs.append(Output(a.shape[:-2], torch.bool))
    run = prepare("tsqr", qr.NATIVE_LAPACK_FORM, call._replace(outputs=tuple(outputs)))

    def checked(a: torch.Tensor, mode: str = "reduced") -> tuple[torch.Tensor, ...]:
        q, r, unsure = run(a)
        if unsure.any():
            _redo_with_lapack(a, mode, q, r, unsure)
        return q, r

    return in_python(checked)


def _redo_with_lapack(
    a: torch.Tensor, mode: str, q: torch.Tensor, r: torch.Tensor, entries: torch.Tensor
) -> None:
    wide = computing_dtype(a.dtype)
    if a.dtype == wide and entries.all():
        raise ValueError("only LAPACK can tell its signs, or a value is not finite")
    factors = unhooked(aten.linalg_qr.default, a[entries].to(wide), mode)
    for own, factor in zip((q, r), factors, strict=True):
        if factor.numel():
            own[entries] = factor.to(a.dtype)


ROUTES = (
    Route(
        aten.linalg_qr.default,
        "torch.linalg.qr",
        _qr,
        differentiable=_by_name,
        differentiates_in_float32=True,
    ),
    Route(aten.linalg_qr.out, "torch.linalg.qr", into_outputs(_qr)),
)
