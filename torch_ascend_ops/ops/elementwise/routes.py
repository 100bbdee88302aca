"""torch.remainder and torch.complex."""

import math
from typing import Any

import torch

from ...acceleration.numbers import as_tensors
from ...acceleration.router import provoke_warnings
from ...core.backend import Call, Prepared, in_python
from ..common.layouts import elementwise_strides
from ..common.operator import Operator, prepare
from ..common.outputs import in_place, into_outputs
from ..common.route import Route
from ..common.small_calls import leave_if_small
from . import COMPLEX, FLOOR_MOD

aten = torch.ops.aten


def _in_pytorchs_layout(operator: Operator, call: Call, operand_dtype: torch.dtype) -> Prepared:
    layouts = [
        (x.shape, x.stride(), x.dtype != operand_dtype) if isinstance(x, torch.Tensor) else ((), (), False)
        for x in call.operands
    ]
    (out,) = call.outputs
    laid_out = out._replace(strides=elementwise_strides(tuple(out.shape), *layouts))
    return prepare(operator.name, operator.kernels, call._replace(outputs=(laid_out,)))


def _remainder(a: Any, b: Any) -> Prepared:
    call = FLOOR_MOD.check(a, b)
    (shape, dtype, _), placed = call.outputs[0], call.operands[call.placed]
    if not dtype.is_floating_point and isinstance(a, torch.Tensor) and isinstance(b, torch.Tensor):
        leave_if_small("integer remainder", placed, math.prod(shape))
    run = _in_pytorchs_layout(FLOOR_MOD, call, dtype)
    if dtype.is_floating_point or not isinstance(b, torch.Tensor) or not placed.is_cpu:
        return run

    def unless_zero(a: Any, b: torch.Tensor, **into: torch.Tensor) -> Any:
        if b.to(dtype).count_nonzero() < b.numel():
            raise ZeroDivisionError("PyTorch raises if an integer divisor is 0")
        return run(a, b, **into)

    return in_python(unless_zero)


def _complex(real: torch.Tensor, imag: torch.Tensor) -> Prepared:
    call = COMPLEX.check(real, imag)
    if real.dtype != imag.dtype:
        raise TypeError("PyTorch raises for parts of different dtypes")
    run = _in_pytorchs_layout(COMPLEX, call, real.dtype)
    if real.dtype != torch.float16:
        return run

    def with_warning(real: torch.Tensor, imag: torch.Tensor, **into: torch.Tensor) -> Any:
        provoke_warnings(aten.empty.memory_format, [0], dtype=torch.complex32)
        return run(real, imag, **into)

    return in_python(with_warning)


_remainder_into, _remainder_in_place = into_outputs(_remainder, casts=True), in_place(_remainder)

ROUTES = (
    Route(aten.remainder.Tensor, "torch.remainder", _remainder, restore=as_tensors),
    Route(aten.remainder.Scalar, "torch.remainder", _remainder),
    Route(aten.remainder.Scalar_Tensor, "torch.remainder", _remainder),
    Route(aten.remainder.Tensor_out, "torch.remainder", _remainder_into, restore=as_tensors),
    Route(aten.remainder.Scalar_out, "torch.remainder", _remainder_into),
    Route(aten.remainder_.Tensor, "torch.remainder", _remainder_in_place, restore=as_tensors),
    Route(aten.remainder_.Scalar, "torch.remainder", _remainder_in_place),
    Route(aten.complex.default, "torch.complex", _complex),
    Route(aten.complex.out, "torch.complex", into_outputs(_complex)),
)
