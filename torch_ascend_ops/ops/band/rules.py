"""The derivatives and vmap rules of ssbmv, _band_outer and solveh_banded.

The first two are each other's gradient.
"""

import functools
from collections.abc import Sequence
from typing import Any

import torch

from ...core.dtypes import computing_dtype
from ..common.batching import Dims, mapped_first, one_example
from ..common.rules import Context, Gradient, Rules, product_tangent, save_factors
from .operators import check_solveh_banded, check_ssbmv

_ascend = torch.ops.ascend


def _setup(
    ctx: Context,
    result: torch.Tensor,
    a: torch.Tensor,
    x: torch.Tensor,
    y: torch.Tensor | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    upper: bool = True,
) -> None:
    save_factors(ctx, a, x)
    ctx.band_shape, ctx.shape, ctx.dtype = a.shape, result.shape, result.dtype
    ctx.alpha, ctx.beta, ctx.upper, ctx.has_y = alpha, beta, upper, y is not None


def _scaled(factor: float, tensor: torch.Tensor) -> torch.Tensor:
    """Return factor * tensor. A factor of 0 ignores the values, NaN included, as it does in the operator."""
    if factor == 0:
        return torch.zeros_like(tensor)
    return tensor if factor == 1 else factor * tensor


def _backward(ctx: Context, grad: torch.Tensor) -> tuple[Gradient, Gradient, Gradient]:
    a, x = ctx.saved_tensors
    wants_a, wants_x, wants_y = ctx.needs_input_grad[:3]
    grad_a = None
    if wants_a:
        wide = computing_dtype(grad.dtype)
        grad_a = _scaled(
            ctx.alpha, _ascend._band_outer.default(x.to(wide), grad.to(wide), ctx.band_shape, ctx.upper)
        )
    grad_x = _ascend.ssbmv.default(a, grad, alpha=ctx.alpha, upper=ctx.upper) if wants_x else None
    return grad_a, grad_x, _scaled(ctx.beta, grad) if wants_y else None


def _jvp(ctx: Context, saved: Sequence[torch.Tensor], tangents: Sequence[Gradient]) -> torch.Tensor:
    # An operand may be narrower than the result, and its term must not be rounded to that.
    tangents = [None if tangent is None else tangent.to(ctx.dtype) for tangent in tangents]
    terms = product_tangent(
        functools.partial(_ascend.ssbmv.default, alpha=ctx.alpha, upper=ctx.upper), saved, tangents
    )
    if ctx.has_y and tangents[2] is not None:
        terms.append(_scaled(ctx.beta, tangents[2]))
    return sum(terms, saved[1].new_zeros(ctx.shape, dtype=ctx.dtype))


def _vmap(
    _: object, dims: Dims, a: torch.Tensor, x: torch.Tensor, y: torch.Tensor | None = None, **options: Any
) -> tuple[torch.Tensor, int]:
    example_y = None if y is None else one_example(y, dims[2])
    rank = len(check_ssbmv(one_example(a, dims[0]), one_example(x, dims[1]), example_y).outputs[0].shape)
    y = None if y is None else mapped_first(y, dims[2], rank)
    return _ascend.ssbmv.default(
        mapped_first(a, dims[0], rank + 1), mapped_first(x, dims[1], rank), y, **options
    ), 0


def _outer_setup(
    ctx: Context, _: object, x: torch.Tensor, z: torch.Tensor, shape: Sequence[int], upper: bool
) -> None:
    save_factors(ctx, x, z)
    ctx.shape, ctx.upper, ctx.vectors_shape = shape, upper, torch.broadcast_tensors(x, z)[0].shape


def _outer_backward(ctx: Context, grad: torch.Tensor) -> list[Gradient]:
    return [
        None
        if other is None
        else _ascend.ssbmv.default(grad, other, upper=ctx.upper).expand(ctx.vectors_shape)
        for other in reversed(ctx.saved_tensors)
    ]


def _outer_jvp(ctx: Context, saved: Sequence[torch.Tensor], tangents: Sequence[Gradient]) -> torch.Tensor:
    first, *rest = product_tangent(
        lambda x, z: _ascend._band_outer.default(x, z, ctx.shape, ctx.upper), saved, tangents
    )
    return sum(rest, first)


def _outer_vmap(
    info: Any, dims: Dims, x: torch.Tensor, z: torch.Tensor, shape: Sequence[int], upper: bool
) -> tuple[torch.Tensor, int]:
    rank = max(one_example(x, dims[0]).dim(), one_example(z, dims[1]).dim())
    padded = (info.batch_size, *[1] * (rank + 1 - len(shape)), *shape)
    bands = _ascend._band_outer.default(
        mapped_first(x, dims[0], rank), mapped_first(z, dims[1], rank), padded, upper
    )
    return bands.view(info.batch_size, *shape), 0


def _solve_setup(
    ctx: Context, x: torch.Tensor, a: torch.Tensor, _: torch.Tensor, *, upper: bool = True
) -> None:
    ctx.save_for_backward(a, x)
    ctx.save_for_forward(a, x)
    ctx.upper = upper


def _solve_backward(ctx: Context, grad: torch.Tensor) -> tuple[Gradient, Gradient]:
    a, x = ctx.saved_tensors
    wide = computing_dtype(grad.dtype)
    grad_b = _ascend.solveh_banded.default(a, grad.to(wide), upper=ctx.upper)
    if not ctx.needs_input_grad[0]:
        return None, grad_b
    return _ascend._band_outer.default(x.to(wide), -grad_b, a.shape, ctx.upper), grad_b


def _solve_jvp(ctx: Context, saved: Sequence[torch.Tensor], tangents: Sequence[Gradient]) -> torch.Tensor:
    (a, x), (of_a, side) = saved, tangents
    if of_a is not None:
        # In a half type this could overflow, and the solve would magnify its rounding error.
        side = _ascend.ssbmv.default(of_a, x.to(computing_dtype(x.dtype)), side, alpha=-1.0, upper=ctx.upper)
    return _ascend.solveh_banded.default(a, side, upper=ctx.upper).to(x.dtype)


def _solve_vmap(
    _: object, dims: Dims, a: torch.Tensor, b: torch.Tensor, **options: Any
) -> tuple[torch.Tensor, int]:
    rank = len(check_solveh_banded(one_example(a, dims[0]), one_example(b, dims[1])).outputs[0].shape)
    a, b = mapped_first(a, dims[0], rank + 1), mapped_first(b, dims[1], rank)
    return _ascend.solveh_banded.default(a, b, **options), 0


SOLVEH_BANDED = Rules(_solve_setup, _solve_backward, _solve_jvp, _solve_vmap)
SSBMV = Rules(_setup, _backward, _jvp, _vmap)
BAND_OUTER = Rules(_outer_setup, _outer_backward, _outer_jvp, _outer_vmap)
