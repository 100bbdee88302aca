"""Rules of ascend::lstsq and ascend::_gram_solve.

With G = aᵀa + ridge I, x = G⁻¹ aᵀb and r = b - a x, for which aᵀr = ridge x:

    dx = G⁻¹ (daᵀ r + aᵀ (db - da x))        d‖r‖² = 2 rᵀ (db - da x) - 2 ridge xᵀ dx

Where rows are spread over processes, the context's `gram_solve` and `total` sum their arguments over those.
"""

from collections.abc import Sequence
from typing import Any

import torch

from ...core.batching import Dims, mapped_first, one_example
from ...core.dtypes import computing_dtype
from ...core.internals import without_autocast
from ...core.rules import Context, Gradient, Rules
from .rules import full_precision
from .schemas import check_lstsq

_ascend = torch.ops.ascend


def _keep(ctx: Context, ridge: float, *tensors: torch.Tensor) -> None:
    ctx.ridge, ctx.total = ridge, lambda sums: sums
    ctx.gram_solve = lambda a, g: _ascend._gram_solve.default(a, g, ridge)
    ctx.save_for_backward(*tensors)
    ctx.save_for_forward(*tensors)


def _setup(
    ctx: Context, output: Sequence[torch.Tensor], a: torch.Tensor, b: torch.Tensor, *, ridge: float = 0.0
) -> None:
    _keep(ctx, ridge, a, b, output[0])


def _products(a: torch.Tensor, lefts: Sequence[torch.Tensor], rights: Sequence[torch.Tensor]) -> torch.Tensor:
    """The sum of left @ rightᵀ, in a's shape. Entries that share a count as more columns."""
    left, right = torch.cat(list(lefts), -1), torch.cat(list(rights), -1)
    batch = (1,) * (left.dim() - a.dim()) + a.shape[:-2]
    for dim in reversed(range(len(batch))):
        if batch[dim] != left.shape[dim]:
            left, right = (factor.movedim(dim, -1).flatten(-2) for factor in (left, right))
    return (left @ right.mT).reshape(a.shape)


def _backward(ctx: Context, grad_x: Gradient, grad_residuals: Gradient) -> tuple[Gradient, Gradient]:
    wide = computing_dtype(ctx.saved_tensors[2].dtype)
    a, b, x = (tensor.to(wide) for tensor in ctx.saved_tensors)
    wants_a = ctx.needs_input_grad[0]
    with full_precision():
        pull = torch.zeros_like(x) if grad_x is None else grad_x.to(wide)
        misfits = b - a @ x if wants_a or grad_residuals is not None else b
        if grad_residuals is not None:
            weights = 2 * grad_residuals.to(wide).unsqueeze(-2)
            pull = pull - ctx.ridge * weights * x
        z = ctx.gram_solve(a, pull)
        grad_b = a @ z if grad_residuals is None else a @ z + ctx.total(weights) * misfits
        return _products(a, (misfits, grad_b), (z, -x)) if wants_a else None, grad_b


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
        misfits, moved = b - a @ x, of_b - of_a @ x
        of_x = ctx.gram_solve(a, of_a.mT @ misfits + a.mT @ moved)
        of_residuals = 2 * (ctx.total((misfits * moved).sum(-2)) - ctx.ridge * (x * of_x).sum(-2))
    return of_x.to(dtype), of_residuals.to(dtype)


def _vmap(
    _: object, dims: Dims, a: torch.Tensor, b: torch.Tensor, **options: Any
) -> tuple[Any, tuple[int, int]]:
    rank = len(check_lstsq(one_example(a, dims[0]), one_example(b, dims[1]), **options).outputs[0].shape)
    return _ascend.lstsq.default(mapped_first(a, dims[0], rank), mapped_first(b, dims[1], rank), **options), (
        0,
        0,
    )


def _autocast(a: torch.Tensor, b: torch.Tensor, **options: Any) -> Any:
    """Results come in float32, as those of torch.linalg.lstsq do."""
    with without_autocast():
        return _ascend.lstsq.default(
            a, b.to(computing_dtype(b.dtype)) if b.is_floating_point() else b, **options
        )


def _gram_setup(ctx: Context, z: torch.Tensor, a: torch.Tensor, _: torch.Tensor, ridge: float) -> None:
    _keep(ctx, ridge, a, z)


def _gram_backward(ctx: Context, grad: torch.Tensor) -> tuple[Gradient, Gradient]:
    a, z = ctx.saved_tensors
    w = ctx.gram_solve(a, grad)
    with full_precision():
        return _products(a, (a @ w, a @ z), (-z, -w)) if ctx.needs_input_grad[0] else None, w


def _gram_jvp(ctx: Context, saved: Sequence[torch.Tensor], tangents: Sequence[Gradient]) -> torch.Tensor:
    (a, z), (of_a, of_g) = saved, tangents[:2]
    pull = torch.zeros_like(z) if of_g is None else of_g
    with full_precision():
        return ctx.gram_solve(a, pull if of_a is None else pull - of_a.mT @ (a @ z) - a.mT @ (of_a @ z))


def _gram_vmap(
    info: Any, dims: Dims, a: torch.Tensor, g: torch.Tensor, ridge: float
) -> tuple[torch.Tensor, int]:
    shape = one_example(g, dims[1]).shape
    a, g = mapped_first(a, dims[0], len(shape)), mapped_first(g, dims[1], len(shape))
    return _ascend._gram_solve.default(a, g.expand(info.batch_size, *shape), ridge), 0


LSTSQ = Rules(_setup, _backward, _jvp, _vmap, _autocast)
GRAM_SOLVE = Rules(_gram_setup, _gram_backward, _gram_jvp, _gram_vmap)
