"""The routes of torch.linalg.qr."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import torch

from ..._torch.dispatch import without_autocast
from ...backends.selection import backend_of
from ...core.backend import Call, Output, Prepared, in_python
from ...core.dtypes import FLOATS, HALVES, computing_dtype
from ...core.views import strides_in_order
from ..common.operator import prepare
from ..common.outputs import Fit, as_planned, into_outputs
from ..common.route import Declined, Deferred, Route, composed, unhooked
from ..common.scratch import leave_if_larger
from ..common.small_calls import leave_if_small
from . import NATIVE_LAPACK_FORM, TSQR, cpu
from .lapack_form import qr_in_lapack_form
from .operators import ASCEND_MAX_RANK

aten = torch.ops.aten


def _own_mode(a: torch.Tensor, mode: str) -> str:
    return "reduced" if mode == "complete" and a.dim() >= 2 and a.shape[-2] <= a.shape[-1] else mode


def _check(a: torch.Tensor, mode: str) -> Call:
    if _own_mode(a, mode) != "complete" or a.dim() < 2 or not backend_of(a).is_ascend:
        return TSQR.check(a, mode=_own_mode(a, mode))
    if a.shape[-2] > ASCEND_MAX_RANK:
        raise Declined(f"on Ascend a complete Q may have at most {ASCEND_MAX_RANK} rows; got {a.shape[-2]}")
    if not a.numel():
        raise Declined("the matrix is empty")
    return TSQR.check(a)


def _differentiable(match_signs: bool, a: torch.Tensor, mode: str = "reduced") -> tuple[torch.Tensor, ...]:
    if _own_mode(a, mode) == "complete":
        raise Deferred("a complete Q has no derivative, which PyTorch reports")
    return _call_operator(match_signs, a, mode)


def _call_operator(match_signs: bool, a: torch.Tensor, mode: str = "reduced") -> tuple[torch.Tensor, ...]:
    wide = a.to(computing_dtype(a.dtype)) if a.dtype in FLOATS else a
    with without_autocast():
        factors = qr_in_lapack_form(wide, _own_mode(a, mode), match_signs)
    return tuple(factor.to(a.dtype) for factor in factors)


def _leave_if_larger(a: torch.Tensor, call: Call) -> None:
    """LAPACK works in an output that has the shape of `a`, or else in a copy."""
    (rows, columns), want_q = a.shape[-2:], call.options[0]
    held = a.numel() + sum(math.prod(out.shape) for out in call.outputs)
    scratch = cpu.scratch_elements(a, want_q)
    leave_if_larger(a, held + scratch, held if want_q or rows <= columns else held + a.numel())


def _qr(match_signs: bool, a: torch.Tensor, mode: str = "reduced", fit: Fit = as_planned) -> Prepared:
    call = _check(a, mode)
    if match_signs and a.dtype == computing_dtype(a.dtype):
        leave_if_small("qr", a, a.numel())
        _leave_if_larger(a, call)
    if backend_of(a).name != "native":
        return composed(lambda *args, **_: _call_operator(match_signs, *args))
    by_columns = (*range(a.dim() - 2), a.dim() - 1, a.dim() - 2)
    outputs = [
        out if len(out.shape) == 1 else out._replace(strides=strides_in_order(out.shape, by_columns))
        for out in call.outputs
    ]
    outputs.append(Output(a.shape[:-2], torch.bool))
    run = prepare(
        "tsqr",
        NATIVE_LAPACK_FORM,
        fit(call._replace(outputs=tuple(outputs), options=(call.options[0], match_signs))),
    )

    def checked(a: torch.Tensor, mode: str = "reduced", **into: Any) -> tuple[torch.Tensor, ...]:
        q, r, unsure = run(a, **into)
        if unsure.any():
            _redo_with_lapack(a, mode, q, r, unsure)
        return q, r

    return in_python(checked)


def _redo_with_lapack(
    a: torch.Tensor, mode: str, q: torch.Tensor, r: torch.Tensor, unsure: torch.Tensor
) -> None:
    wide, entries = computing_dtype(a.dtype), unsure.nonzero()
    if a.dtype == wide and len(entries) == unsure.numel():
        raise Declined("only LAPACK can tell its signs, or a value is not finite")
    if a.dtype == wide and len(entries) == 1:  # a view needs no copies
        at = tuple(entries[0].tolist())
        unhooked(aten.linalg_qr.out, a[at], mode, Q=q[at] if q.numel() else q, R=r[at])
        return
    factors = unhooked(aten.linalg_qr.default, a[unsure].to(wide), mode)
    for own, factor in zip((q, r), factors, strict=True):
        if factor.numel():
            own[unsure] = factor.to(a.dtype)


def _in_float32(call: Callable[..., Any], keys: torch.DispatchKeySet, a: torch.Tensor, *mode: str) -> Any:
    """Give PyTorch float32, because its QR on the CPU and its derivative refuse half types."""
    if a.dtype not in HALVES or not a.is_cpu:
        return call(keys, a, *mode)
    return tuple(factor.to(a.dtype) for factor in aten.linalg_qr.default(a.float(), *mode))


def _routes(match_signs: bool) -> Iterator[Route]:
    prepare_qr, call_operator = (
        functools.partial(_qr, match_signs),
        functools.partial(_differentiable, match_signs),
    )
    yield Route(aten.linalg_qr.default, "torch.linalg.qr", prepare_qr, call_operator, _in_float32)
    yield Route(aten.linalg_qr.out, "torch.linalg.qr", into_outputs(prepare_qr, direct="planned"))


def qr_routes() -> Iterator[Route]:
    for matching, own in zip(_routes(True), _routes(False), strict=True):
        yield dataclasses.replace(matching, with_own_signs=own)
