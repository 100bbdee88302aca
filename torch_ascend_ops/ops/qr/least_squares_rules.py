"""Rules of ascend::lstsq and ascend::_gram_solve.

For a tall a, with G = aᵀa + ridge I, x = G⁻¹ aᵀb and r = b - a x:

    dx = G⁻¹ (daᵀ r + aᵀ (db - da x))        d‖r‖² = 2 rᵀ (db - da x) - 2 ridge xᵀ dx

For a wide a, G⁻¹ would divide rounding errors by the ridge. So with H = a aᵀ + ridge I, u = H⁻¹ b and
r = ridge u:

    du = H⁻¹ (db - da x - a daᵀ u)           dx = daᵀ u + aᵀ du

G and H have the square of a's scale, which may be out of range. So a's columns, or a wide a's rows, are first
divided by their largest elements. Those scales are constants: no result depends on their values.

Where rows are spread over processes, the context's `solve`, `gram_solve` and `total` cover all of them.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch

from ..._torch.dispatch import without_autocast
from ...core.dtypes import computing_dtype
from ..common.batching import Dims, mapped_first, one_example
from ..common.rules import Context, Gradient, Rules
from .operators import check_lstsq
from .rules import full_precision

_ascend = torch.ops.ascend


def _save(ctx: Context, ridge: float, *tensors: Gradient) -> None:
    ctx.ridge, ctx.total = ridge, lambda sums: sums
    ctx.solve = lambda a, b: _ascend.lstsq.default(a, b, ridge=ridge)[0]
    ctx.gram_solve = lambda a, g, scales: _ascend._gram_solve.default(a, g, ridge, scales)
    ctx.save_for_backward(*tensors)
    ctx.save_for_forward(*tensors)


def _setup(
    ctx: Context, output: Sequence[torch.Tensor], a: torch.Tensor, b: torch.Tensor, *, ridge: float = 0.0
) -> None:
    _save(ctx, ridge, a, b, output[0])
    ctx.is_wide = bool(ridge) and a.shape[-2] < a.shape[-1]


def _as_columns(factor: torch.Tensor, dim: int) -> torch.Tensor:
    moved = factor.movedim(dim, -1)
    return moved.reshape(*moved.shape[:-2], moved.shape[-2] * moved.shape[-1])


def _products(a: torch.Tensor, lefts: Sequence[torch.Tensor], rights: Sequence[torch.Tensor]) -> torch.Tensor:
    """Return the sum of left @ rightᵀ, in a's shape. Batch entries that share `a` count as more columns."""
    left, right = torch.cat(list(lefts), -1), torch.cat(list(rights), -1)
    batch = (1,) * (left.dim() - a.dim()) + a.shape[:-2]
    for dim in reversed(range(len(batch))):
        if batch[dim] != left.shape[dim]:
            left, right = (_as_columns(factor, dim) for factor in (left, right))
    return (left @ right.mT).reshape(a.shape)


def _column_maxima(matrix: torch.Tensor) -> torch.Tensor:
    """Return the largest magnitude in each column, as a constant row."""
    sizes = matrix.detach().abs()
    return sizes.amax(-2, keepdim=True) if matrix.shape[-2] else sizes.sum(-2, keepdim=True)


def _column_scales(ctx: Context, a: torch.Tensor) -> torch.Tensor:
    """Return about the largest element of each column of [a; √ridge I], as [..., 1, N]."""
    return ctx.total(_column_maxima(a)) + math.sqrt(ctx.ridge)


def _ridge_over(ctx: Context, scales: torch.Tensor) -> torch.Tensor:
    """Return ridge / scales. The ridge itself may be out of the dtype's range."""
    root = math.sqrt(ctx.ridge)
    return torch.full_like(scales, root) / scales * root


def _backward(ctx: Context, grad_x: Gradient, grad_residuals: Gradient) -> tuple[Gradient, Gradient]:
    wide = computing_dtype(ctx.saved_tensors[2].dtype)
    a, b, x = (tensor.to(wide) for tensor in ctx.saved_tensors)
    # An entry that has no solution has no gradient either.
    pull = torch.where(x.isnan(), torch.nan, 0.0 if grad_x is None else grad_x.to(wide)).to(wide)
    weights = None if grad_residuals is None else 2 * grad_residuals.to(wide).unsqueeze(-2)
    with full_precision():
        return (_wide_backward if ctx.is_wide else _tall_backward)(ctx, a, b, x, pull, weights)


def _tall_backward(
    ctx: Context, a: torch.Tensor, b: torch.Tensor, x: torch.Tensor, pull: torch.Tensor, weights: Gradient
) -> tuple[Gradient, Gradient]:
    wants_a, scales = ctx.needs_input_grad[0], _column_scales(ctx, a)
    scaled, pull = a / scales, pull / scales.mT
    misfits = b - a @ x if wants_a or weights is not None else b
    if weights is not None:
        pull = pull - _ridge_over(ctx, scales).mT * x * weights
    z = ctx.gram_solve(scaled, pull, scales)
    grad_b = scaled @ z if weights is None else scaled @ z + ctx.total(weights) * misfits
    if not wants_a:
        return None, grad_b
    # z / scales may be out of range even if the gradient is not. So the scale of b moves to that factor.
    sizes = _column_maxima(b)
    unit = sizes.where(sizes > 0, 1.0)
    return _products(a, (misfits / unit, grad_b), (z * (unit / scales.mT), -x)), grad_b


def _row_weights(ctx: Context, a: torch.Tensor, b: torch.Tensor, x: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """Return the scales of a's rows as [..., M, 1], aᵀ divided by them, and u multiplied by them."""
    scales = _column_scales(ctx, a.mT)
    scaled = a.mT / scales
    return scales.mT, scaled, ctx.gram_solve(scaled, (b / scales.mT).expand(*x.shape[:-2], -1, -1), scales)


def _wide_backward(
    ctx: Context, a: torch.Tensor, b: torch.Tensor, x: torch.Tensor, pull: torch.Tensor, weights: Gradient
) -> tuple[Gradient, Gradient]:
    scales, scaled, u = _row_weights(ctx, a, b, x)
    grad_b = ctx.solve(a.mT, pull)
    if weights is not None:
        ratios = _ridge_over(ctx, scales)
        grad_b = grad_b + ratios * ctx.gram_solve(scaled, ratios / scales * u * weights, scales.mT)
    if not ctx.needs_input_grad[0]:
        return None, grad_b
    # aᵀ grad_b may be out of range where the gradient is not. So the scale of a moves to the other factor.
    unit = scales.amax(-2, keepdim=True) if a.shape[-2] else 1.0
    outside = pull / unit - (a / unit).mT @ grad_b
    return _products(a, (u * (unit / scales), grad_b), (outside, -x)), grad_b


def _jvp(
    ctx: Context, saved: Sequence[torch.Tensor], tangents: Sequence[Gradient]
) -> tuple[torch.Tensor, torch.Tensor]:
    dtype = saved[2].dtype
    a, b, x = (tensor.to(computing_dtype(dtype)) for tensor in saved)
    of_a, of_b = (
        torch.zeros_like(like) if t is None else t.to(x.dtype)
        for t, like in zip(tangents, (a, b), strict=False)
    )
    with full_precision():
        of_x, of_residuals = (_wide_jvp if ctx.is_wide else _tall_jvp)(ctx, a, b, x, of_a, of_b - of_a @ x)
    return of_x.to(dtype), of_residuals.to(dtype)


def _tall_jvp(
    ctx: Context, a: torch.Tensor, b: torch.Tensor, x: torch.Tensor, of_a: torch.Tensor, moved: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    misfits, scales, root = b - a @ x, _column_scales(ctx, a), math.sqrt(ctx.ridge)
    # Compute G⁻¹ aᵀ by a fit, because the product with aᵀ would square the condition number.
    of_x = ctx.solve(a, moved) + ctx.gram_solve(a / scales, (of_a / scales).mT @ misfits, scales) / scales.mT
    return of_x, 2 * (ctx.total((misfits * moved).sum(-2)) - (root * x * (root * of_x)).sum(-2))


def _wide_jvp(
    ctx: Context, a: torch.Tensor, b: torch.Tensor, x: torch.Tensor, of_a: torch.Tensor, moved: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    scales, scaled, u = _row_weights(ctx, a, b, x)
    turned = (of_a / scales).mT @ u
    moved = moved - a @ turned
    ratios, of_u = _ridge_over(ctx, scales), ctx.gram_solve(scaled, moved / scales, scales.mT)
    return turned + ctx.solve(a, moved), 2 * (ratios * u * (ratios * of_u)).sum(-2)


def _vmap(
    _: object, dims: Dims, a: torch.Tensor, b: torch.Tensor, **options: Any
) -> tuple[Any, tuple[int, int]]:
    rank = len(check_lstsq(one_example(a, dims[0]), one_example(b, dims[1]), **options).outputs[0].shape)
    return _ascend.lstsq.default(mapped_first(a, dims[0], rank), mapped_first(b, dims[1], rank), **options), (
        0,
        0,
    )


def _autocast(a: torch.Tensor, b: torch.Tensor, **options: Any) -> Any:
    """Compute lstsq under autocast. The results are float32, like those of torch.linalg.lstsq."""
    with without_autocast():
        return _ascend.lstsq.default(
            a, b.to(computing_dtype(b.dtype)) if b.is_floating_point() else b, **options
        )


def _gram_setup(
    ctx: Context, z: torch.Tensor, a: torch.Tensor, _: torch.Tensor, ridge: float, scales: Gradient = None
) -> None:
    _save(ctx, ridge, a, z, scales)


def _gram_backward(ctx: Context, grad: torch.Tensor) -> tuple[Gradient, Gradient]:
    a, z, scales = ctx.saved_tensors
    w = ctx.gram_solve(a, grad, scales)
    with full_precision():
        return _products(a, (a @ w, a @ z), (-z, -w)) if ctx.needs_input_grad[0] else None, w


def _gram_jvp(ctx: Context, saved: Sequence[torch.Tensor], tangents: Sequence[Gradient]) -> torch.Tensor:
    (a, z, scales), (of_a, of_g) = saved, tangents[:2]
    pull = torch.zeros_like(z) if of_g is None else of_g
    with full_precision():
        return ctx.gram_solve(
            a, pull if of_a is None else pull - of_a.mT @ (a @ z) - a.mT @ (of_a @ z), scales
        )


def _gram_vmap(
    info: Any, dims: Dims, a: torch.Tensor, g: torch.Tensor, ridge: float, scales: Gradient = None
) -> tuple[torch.Tensor, int]:
    shape = one_example(g, dims[1]).shape
    a, g = mapped_first(a, dims[0], len(shape)), mapped_first(g, dims[1], len(shape))
    scales = None if scales is None else mapped_first(scales, dims[3], len(shape))
    return _ascend._gram_solve.default(a, g.expand(info.batch_size, *shape), ridge, scales), 0


LSTSQ = Rules(_setup, _backward, _jvp, _vmap, _autocast)
GRAM_SOLVE = Rules(_gram_setup, _gram_backward, _gram_jvp, _gram_vmap)
