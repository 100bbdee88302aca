"""torch.linalg.qr."""

import torch

from ..core.dtypes import FLOATS, computing_dtype
from ..core.internals import without_autocast
from ..ops.qr import schemas as tsqr
from ..ops.qr.lapack_form import lapack_form
from .outputs import into_outputs
from .route import Route

aten = torch.ops.aten


def _qr(a: torch.Tensor, mode: str = "reduced") -> tuple[torch.Tensor, ...]:
    if mode == "complete" and a.dim() >= 2 and a.shape[-2] <= a.shape[-1]:
        mode = "reduced"  # the same thing
    wide = a.to(computing_dtype(a.dtype)) if a.dtype in FLOATS else a
    with without_autocast():
        factors = lapack_form(wide, *tsqr.tsqr(wide, mode=mode))
    return tuple(factor.to(a.dtype) for factor in factors)


ROUTES = (
    Route(
        aten.linalg_qr.default,
        "torch.linalg.qr",
        _qr,
        own_npu_derivative=True,
        differentiates_in_float32=True,
    ),
    Route(aten.linalg_qr.out, "torch.linalg.qr", into_outputs(_qr)),
)
