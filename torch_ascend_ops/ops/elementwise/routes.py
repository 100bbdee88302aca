"""The routes of torch.remainder and torch.complex."""

import math
from collections.abc import Iterator
from typing import Any

import torch

from ...backends.selection import backend_of
from ...core.backend import Call, Prepared, in_python
from ..common.layouts import elementwise_strides
from ..common.operator import Operator, prepare
from ..common.outputs import Fit, as_planned, in_place, into_outputs
from ..common.route import Declined, Route, provoke_warnings
from ..common.small_calls import leave_if_small
from . import COMPLEX, FLOOR_MOD, arithmetic_routes
from .needed import where_needed
from .real_view.routes import real_view_routes

aten = torch.ops.aten

_CACHED_BYTES = 1 << 18


def _in_pytorchs_layout(operator: Operator, call: Call, operand_dtype: torch.dtype, fit: Fit) -> Prepared:
    layouts = [(x.shape, x.stride(), x.dtype != operand_dtype) for x in call.operands]
    (out,) = call.outputs
    laid_out = out._replace(strides=elementwise_strides(tuple(out.shape), *layouts))
    return prepare(operator.name, operator.kernels, fit(call._replace(outputs=(laid_out,))))


def _leave_if_crossed(a: torch.Tensor, b: torch.Tensor) -> None:
    """Decline operands of which one is transposed against the other. We would copy it first."""
    steps = [
        (a.stride(dim), b.stride(dim))
        for dim in range(-min(a.dim(), b.dim()), 0)
        if min(a.shape[dim], b.shape[dim]) > 1 and a.stride(dim) and b.stride(dim)
    ]
    if steps and min(steps)[1] > min(step for _, step in steps) and backend_of(a).name == "native":
        raise Declined("it is as fast when one operand is transposed")


def _remainder(a: torch.Tensor, b: torch.Tensor, fit: Fit = as_planned) -> Prepared:
    call = FLOOR_MOD.check(a, b)
    (shape, dtype, _), placed = call.outputs[0], call.operands[call.placed]
    if not dtype.is_floating_point:
        leave_if_small("integer remainder", placed, math.prod(shape))
    if dtype.itemsize == 1:  # PyTorch divides these as fast as we can gather them
        _leave_if_crossed(a, b)
    run = _in_pytorchs_layout(FLOOR_MOD, call, dtype, fit)
    if dtype.is_floating_point or not b.is_cpu:
        return run

    def unless_zero(a: torch.Tensor, b: torch.Tensor, **into: Any) -> Any:
        if b.to(dtype).count_nonzero() < b.numel():
            raise Declined("PyTorch raises if an integer divisor is 0")
        return run(a, b, **into)

    return in_python(unless_zero)


def _is_large_and_spaced(x: torch.Tensor) -> bool:
    """Return whether gaps cut `x` into very short runs. We would gather them first, in a pass of its own."""
    run = 1
    for stride, size in sorted(zip(x.stride(), x.shape, strict=True)):
        if stride > run and size > 1:
            return x.nbytes > _CACHED_BYTES and run < (8 if x.dtype == torch.float64 else 4)  # as measured
        run *= size if stride == run else 1
    return False


def _complex(real: torch.Tensor, imag: torch.Tensor, fit: Fit = as_planned) -> Prepared:
    call = COMPLEX.check(real, imag)
    if real.dtype != imag.dtype:
        raise Declined("PyTorch raises for parts of different dtypes")
    can_leave = backend_of(real).name == "native" and real.dtype != torch.bfloat16  # which PyTorch refuses
    if can_leave and any(map(_is_large_and_spaced, (real, imag))):
        raise Declined("it reads a large operand with gaps faster")
    if can_leave:
        _leave_if_crossed(real, imag)
    run = _in_pytorchs_layout(COMPLEX, call, real.dtype, fit)
    if real.dtype != torch.float16:
        return run

    def with_warning(real: torch.Tensor, imag: torch.Tensor, **into: Any) -> Any:
        provoke_warnings(aten.empty.memory_format, [0], dtype=torch.complex32)
        return run(real, imag, **into)

    return in_python(with_warning)


def remainder_routes() -> Iterator[Route]:
    new, into, updating = (
        _remainder,
        into_outputs(_remainder, direct="elementwise", casts=True),
        in_place(_remainder),
    )
    for prepare_form, of_tensors, with_numbers in (
        (new, aten.remainder.Tensor, (aten.remainder.Scalar, aten.remainder.Scalar_Tensor)),
        (into, aten.remainder.Tensor_out, (aten.remainder.Scalar_out,)),
        (updating, aten.remainder_.Tensor, (aten.remainder_.Scalar,)),
    ):
        for operator in (of_tensors, *with_numbers):
            yield Route(operator, "torch.remainder", prepare_form, of_tensors=of_tensors)


def complex_routes() -> Iterator[Route]:
    yield Route(aten.complex.default, "torch.complex", _complex)
    yield Route(aten.complex.out, "torch.complex", into_outputs(_complex, direct="elementwise"))
    yield from map(where_needed, arithmetic_routes.routes())
    yield from real_view_routes()
