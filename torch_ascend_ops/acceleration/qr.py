"""torch.linalg.qr."""

import torch

from ..core.backend import Prepared
from ..core.dtypes import FLOATS, computing_dtype
from ..core.internals import without_autocast
from ..core.operators import prepare
from ..core.selection import backend_of
from ..core.views import strides_in_order
from ..ops import qr
from ..ops.qr.lapack_form import lapack_form
from .kernels import composed
from .outputs import into_outputs
from .route import Route
from .small_calls import leave_if_small

aten = torch.ops.aten


def _own_mode(a: torch.Tensor, mode: str) -> str:
    return "reduced" if mode == "complete" and a.dim() >= 2 and a.shape[-2] <= a.shape[-1] else mode


def _by_name(a: torch.Tensor, mode: str = "reduced") -> tuple[torch.Tensor, ...]:
    wide = a.to(computing_dtype(a.dtype)) if a.dtype in FLOATS else a
    with without_autocast():
        factors = lapack_form(wide, *qr.schemas.tsqr(wide, mode=_own_mode(a, mode)))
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
    return prepare("tsqr", qr.NATIVE_LAPACK_FORM, call._replace(outputs=tuple(outputs)))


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
