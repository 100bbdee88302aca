"""The derivatives and vmap rules of floor_mod and complex.

For its derivatives, floor_mod is a - b * floor(a / b) with the quotient held constant.
"""

from collections.abc import Sequence
from typing import Any

import torch

from ...core.dtypes import computing_dtype, parts
from ..common.batching import Dims, mapped_first, one_example
from ..common.rules import Context, Gradient, Rules
from .functions import complex, floor_mod
from .operators import check_complex, check_floor_mod


def _setup(ctx: Context, result: torch.Tensor, a: torch.Tensor | float, b: torch.Tensor | float) -> None:
    ctx.shape, ctx.dtype, ctx.device = result.shape, result.dtype, result.device
    if isinstance(b, torch.Tensor):
        # The result is not kept, so that it may be changed in place, as torch.remainder's may.
        ctx.number, tensors = (None, (b, a)) if isinstance(a, torch.Tensor) else (a, (b,))
        ctx.save_for_forward(*tensors)
        if ctx.needs_input_grad[1]:
            ctx.save_for_backward(*tensors)


def _times_quotient(ctx: Context, saved: Sequence[torch.Tensor], change: torch.Tensor) -> torch.Tensor:
    """Multiply `change` by the integer that goes with the exact remainder."""
    b, *dividend = (tensor.detach() for tensor in saved)
    a: Any = dividend[0] if dividend else ctx.number
    remainder = floor_mod(a, b)
    if not dividend:
        a = torch.full((), a, dtype=torch.float64, device="cpu")
    # The operator saw its operands rounded to the result's dtype.
    a, b, remainder = (value.to(ctx.dtype).to(computing_dtype(ctx.dtype)) for value in (a, b, remainder))
    # floor(a / b) is one off when the division rounds up.
    quotient = (a / b - remainder / b).round().masked_fill(remainder.isinf(), -1)
    # The product may be in range although the quotient is not. Then the division comes first.
    overflows, ones = quotient.isinf(), torch.ones_like(quotient)  # a or b may be a scalar on the CPU
    return change / (b * ones).where(overflows, ones) * (a * ones).where(overflows, quotient)


def _backward(ctx: Context, grad: torch.Tensor) -> tuple[Gradient, Gradient]:
    wants_a, wants_b = ctx.needs_input_grad[:2]
    return grad if wants_a else None, -_times_quotient(ctx, ctx.saved_tensors, grad) if wants_b else None


def _jvp(ctx: Context, saved: Sequence[torch.Tensor], tangents: Sequence[Gradient]) -> torch.Tensor:
    da, db = tangents
    tangent = torch.zeros(ctx.shape, dtype=ctx.dtype, device=ctx.device)
    if da is not None:
        tangent = tangent + da
    if db is not None:
        tangent = tangent - _times_quotient(ctx, saved, db)
    return tangent.to(ctx.dtype)


def _vmap(_: object, dims: Dims, a: Any, b: Any) -> tuple[torch.Tensor, int | None]:
    if not (isinstance(a, torch.Tensor) and isinstance(b, torch.Tensor)):
        return floor_mod(a, b), dims[1] if dims[0] is None else dims[0]
    shape, dtype, _ = check_floor_mod(one_example(a, dims[0]), one_example(b, dims[1])).outputs[0]
    # Cast first: a 0-dim example promotes more weakly than the batch of them would.
    a, b = (
        mapped_first(operand.to(dtype), dim, len(shape)) for operand, dim in zip((a, b), dims, strict=True)
    )
    return floor_mod(a, b), 0


def _complex_setup(ctx: Context, _: object, real: torch.Tensor, imag: torch.Tensor) -> None:
    ctx.save_for_forward(real, imag)


def _complex_backward(_: Context, grad: torch.Tensor) -> Sequence[torch.Tensor]:
    return parts(grad).unbind(-1)


def _complex_jvp(_: Context, saved: Sequence[torch.Tensor], tangents: Sequence[Gradient]) -> torch.Tensor:
    pairs = zip(saved, tangents, strict=True)
    return complex(*(torch.zeros_like(part) if tangent is None else tangent for part, tangent in pairs))


def _complex_vmap(_: object, dims: Dims, real: torch.Tensor, imag: torch.Tensor) -> tuple[torch.Tensor, int]:
    rank = len(check_complex(one_example(real, dims[0]), one_example(imag, dims[1])).outputs[0].shape)
    return complex(mapped_first(real, dims[0], rank), mapped_first(imag, dims[1], rank)), 0


FLOOR_MOD = Rules(_setup, _backward, _jvp, _vmap)
COMPLEX = Rules(_complex_setup, _complex_backward, _complex_jvp, _complex_vmap)
