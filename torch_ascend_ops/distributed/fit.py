"""Least squares across processes: one all-gather of the R factors of [a | b], and its derivatives."""

from collections.abc import Sequence
from typing import Any

import torch

from ..core.dtypes import computing_dtype
from ..core.internals import all_gather, broadcast_from_first, without_autocast
from ..core.rules import Context
from ..ops.qr.least_squares import in_groups_of_sides
from ..ops.qr.least_squares_rules import GRAM_SOLVE, LSTSQ
from .factor import Spread, Total

_ascend = torch.ops.ascend


def fit(
    a: torch.Tensor, b: torch.Tensor, spreads: Sequence[Spread], ridge: float
) -> tuple[torch.Tensor, torch.Tensor]:
    """The solution and its residuals. Gradients are those of the sum of all ranks' losses."""
    return _Fit.apply(a, b, spreads, ridge)


def _r(rows: torch.Tensor) -> torch.Tensor:
    with without_autocast():
        return _ascend.tsqr.default(rows.to(computing_dtype(rows.dtype)), mode="r")[1]


def _stacked(r: torch.Tensor, spreads: Sequence[Spread]) -> torch.Tensor:
    """A few rows with the Gram matrix of all ranks' rows, from the R of this rank's."""
    for level, spread in enumerate(spreads):
        r, height = (_r(r), r.shape[-1]) if level else (r, min(max(spread.rows), r.shape[-1]))
        r = torch.cat(
            all_gather(torch.nn.functional.pad(r, (0, 0, 0, height - r.shape[-2])), spread.group).unbind(), -2
        )
    return r


def _across_ranks(ctx: Context, spreads: Sequence[Spread], ridge: float) -> None:
    ctx.total = lambda sums: Total.apply(sums, spreads)
    ctx.gram_solve = lambda a, g: _GramSolve.apply(a, g, spreads, ridge)


class _Fit(torch.autograd.Function):
    @staticmethod
    def forward(
        a: torch.Tensor, b: torch.Tensor, spreads: Sequence[Spread], ridge: float
    ) -> tuple[torch.Tensor, ...]:
        def solve(a: torch.Tensor, b: torch.Tensor) -> Any:
            unknowns = a.shape[-1]
            if unknowns and b.shape[-1]:
                r = _ascend._joint_r.default(a, b)
            else:
                batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
                r = _r(torch.cat([part.expand(*batch, -1, -1) for part in (a, b)], -1))
            stacked = _stacked(r, spreads)
            return _ascend.lstsq.default(stacked[..., :unknowns], stacked[..., unknowns:], ridge=ridge)

        results = [
            result.to(torch.promote_types(a.dtype, b.dtype)) for result in in_groups_of_sides(solve, a, b)
        ]
        for spread in spreads:
            if not spread.alike:
                results = [broadcast_from_first(result, spread.group) for result in results]
        return tuple(results)

    @staticmethod
    def setup_context(ctx: Context, inputs: tuple[Any, ...], output: Any) -> None:
        a, b, spreads, ridge = inputs
        LSTSQ.setup(ctx, output, a, b, ridge=ridge)
        _across_ranks(ctx, spreads, ridge)

    @staticmethod
    def backward(ctx: Context, *grads: torch.Tensor) -> Any:
        return *LSTSQ.backward(ctx, *grads), None, None

    @staticmethod
    def jvp(ctx: Context, *tangents: torch.Tensor) -> Any:
        return LSTSQ.jvp(ctx, ctx.saved_tensors, tangents)


class _GramSolve(torch.autograd.Function):
    """Of the sum of the ranks' g, which makes it its own adjoint."""

    @staticmethod
    def forward(a: torch.Tensor, g: torch.Tensor, spreads: Sequence[Spread], ridge: float) -> torch.Tensor:
        return _ascend._gram_solve.default(_stacked(_r(a), spreads), Total.forward(g, spreads), ridge)

    @staticmethod
    def setup_context(ctx: Context, inputs: tuple[Any, ...], output: Any) -> None:
        a, g, spreads, ridge = inputs
        GRAM_SOLVE.setup(ctx, output, a, g, ridge)
        _across_ranks(ctx, spreads, ridge)

    @staticmethod
    def backward(ctx: Context, *grads: torch.Tensor) -> Any:
        return *GRAM_SOLVE.backward(ctx, *grads), None, None

    @staticmethod
    def jvp(ctx: Context, *tangents: torch.Tensor) -> Any:
        return GRAM_SOLVE.jvp(ctx, ctx.saved_tensors, tangents)
