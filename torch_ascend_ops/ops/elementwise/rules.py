"""Rules of ascend::floor_mod and its overloads: a - b * floor(a / b), with the quotient held constant."""

import functools
from collections.abc import Sequence
from typing import Any

import torch

from ...core.batching import Dims, mapped_first, one_example
from ...core.dtypes import computing_dtype
from ...core.internals import Operator
from ...core.rules import Context, Gradient, register
from .schemas import check_tensors, floor_mod


def _setup(ctx: Context, result: torch.Tensor, a: torch.Tensor | float, b: torch.Tensor | float) -> None:
    ctx.shape, ctx.dtype, ctx.device = result.shape, result.dtype, result.device
    if isinstance(b, torch.Tensor):
        # The result is not kept, so that it may be changed in place, as torch.remainder's may.
        ctx.number, tensors = (None, (b, a)) if isinstance(a, torch.Tensor) else (a, (b,))
        ctx.save_for_forward(*tensors)
        if ctx.needs_input_grad[1]:
            ctx.save_for_backward(*tensors)


def _quotient(ctx: Context, saved: Sequence[torch.Tensor]) -> torch.Tensor:
    """The integer that goes with the exact remainder; floor(a / b) is one off when the division rounds up."""
    b, *dividend = (tensor.detach() for tensor in saved)
    a: Any = dividend[0] if dividend else ctx.number
    remainder = floor_mod(a, b)
    if not dividend:
        a = torch.full((), a, dtype=torch.float64, device="cpu")
    # The operator saw its operands rounded to the result's dtype.
    a, b, remainder = (value.to(ctx.dtype).to(computing_dtype(ctx.dtype)) for value in (a, b, remainder))
    return (a / b - remainder / b).round().masked_fill(remainder.isinf(), -1)


def _backward(ctx: Context, grad: torch.Tensor) -> tuple[Gradient, Gradient]:
    wants_a, wants_b = ctx.needs_input_grad[:2]
    return grad if wants_a else None, -grad * _quotient(ctx, ctx.saved_tensors) if wants_b else None


def _jvp(ctx: Context, saved: Sequence[torch.Tensor], tangents: Sequence[Gradient]) -> torch.Tensor:
    da, db = tangents
    tangent = torch.zeros(ctx.shape, dtype=ctx.dtype, device=ctx.device)
    if da is not None:
        tangent = tangent + da
    if db is not None:
        tangent = tangent - db * _quotient(ctx, saved)
    return tangent.to(ctx.dtype)


def _vmap_tensors(_: object, dims: Dims, a: torch.Tensor, b: torch.Tensor) -> tuple[torch.Tensor, int]:
    shape, dtype, _ = check_tensors(one_example(a, dims[0]), one_example(b, dims[1]))
    # Cast first: a 0-dim example promotes more weakly than the batch of them would.
    a, b = (
        mapped_first(operand.to(dtype), dim, len(shape)) for operand, dim in zip((a, b), dims, strict=True)
    )
    return floor_mod(a, b), 0


def _vmap_scalar(
    operator: Operator, _: object, dims: Dims, a: Any, b: Any
) -> tuple[torch.Tensor, int | None]:
    return operator(a, b), dims[1] if dims[0] is None else dims[0]


_register = functools.partial(register, setup=_setup, backward=_backward, jvp=_jvp)
_register(torch.ops.ascend.floor_mod.default, vmap=_vmap_tensors)
for _overload in (torch.ops.ascend.floor_mod.Scalar, torch.ops.ascend.floor_mod.Scalar_Tensor):
    _register(_overload, vmap=functools.partial(_vmap_scalar, _overload))
