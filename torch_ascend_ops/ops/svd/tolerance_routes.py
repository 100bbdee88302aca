"""The routes of linalg.pinv and matrix_rank on an NPU.

PyTorch makes their tolerances float64 tensors, which the AI cores lack. We give it float32 ones.
"""

import functools
from collections.abc import Callable, Iterator

import torch

from ..._torch.dispatch import Overload
from ..._torch.hooks import CPU_KEYS
from ...core.backend import Prepared
from ..common.route import Route, composed
from ..elementwise.needed import is_on_npu
from . import SVD

aten = torch.ops.aten

Tolerance = torch.Tensor | float | None
Function = Callable[..., torch.Tensor]

_LIMITS = torch.finfo(torch.float32)


def _in_float32(
    compute: Function,
    a: torch.Tensor,
    *,
    atol: Tolerance = None,
    rtol: Tolerance = None,
    hermitian: bool = False,
) -> torch.Tensor:
    def as_tensor(tolerance: torch.Tensor | float) -> torch.Tensor:
        if isinstance(tolerance, torch.Tensor):
            return tolerance
        return a.new_full((), max(min(tolerance, _LIMITS.max), _LIMITS.min), dtype=torch.float32)

    SVD.check(a)
    absolute = as_tensor(0.0 if atol is None else atol)
    if rtol is None:  # as in PyTorch, a positive atol replaces the default
        rtol = as_tensor(_LIMITS.eps * max(a.shape[-2:])).where(~(absolute > 0), 0.0)
    return compute(a, atol=absolute, rtol=as_tensor(rtol), hermitian=hermitian)


def _route(operator: Overload, compute: Function, is_above_autograd: bool = True) -> Route:
    run = functools.partial(_in_float32, compute)

    def prepare(a: torch.Tensor, **_: object) -> Prepared:
        SVD.check(a)
        return composed(run)

    return Route(
        operator, None, prepare, run if is_above_autograd else None, only_if=is_on_npu, npu_only=True
    )


def tolerance_routes() -> Iterator[Route]:
    pinv, rank = aten.linalg_pinv.atol_rtol_tensor, aten.linalg_matrix_rank.atol_rtol_tensor
    # PyTorch defines both by other operators, for every device. CPU_KEYS leads there, past our hooks.
    own_pinv, own_rank = (functools.partial(each.redispatch, CPU_KEYS) for each in (pinv, rank))
    yield _route(pinv, own_pinv, is_above_autograd=False)  # it has a derivative of its own
    yield _route(aten.linalg_pinv.atol_rtol_float, pinv)
    yield _route(rank, own_rank)
    yield _route(aten.linalg_matrix_rank.atol_rtol_float, own_rank)
