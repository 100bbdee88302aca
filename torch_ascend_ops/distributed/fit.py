"""Least squares across processes: one all-gather, of R factors or of a few rows, and its derivatives."""

from collections.abc import Sequence
from typing import Any

import torch

from .._torch.collectives import all_gather, broadcast_from_first
from .._torch.dispatch import without_autocast
from ..core.dtypes import computing_dtype
from ..ops.common.rules import Context
from ..ops.qr.least_squares import in_rhs_groups
from ..ops.qr.least_squares_rules import GRAM_SOLVE, LSTSQ
from .factor import Spread, Total, gather_rows

_ascend = torch.ops.ascend


def fit(
    a: torch.Tensor, b: torch.Tensor, spreads: Sequence[Spread], ridge: float
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the solution and its residuals. Gradients are those of the sum of all ranks' losses."""
    unknowns = a.shape[-1]
    if sum(spreads[-1].rows) >= unknowns:
        return _Fit.apply(a, b, spreads, ridge)
    # The rows of a wide matrix are no larger than their R, which would mix their scales.
    dtype = torch.promote_types(a.dtype, b.dtype)
    rows = _side_by_side(a.to(computing_dtype(dtype)), b.to(computing_dtype(dtype)))
    for spread in spreads:
        rows = _AllRows.apply(rows, spread)
    x, residuals = _ascend.lstsq.default(rows[..., :unknowns], rows[..., unknowns:], ridge=ridge)
    return _SameBits.apply(x.to(dtype), spreads), _SameBits.apply(residuals.to(dtype), spreads)


def _side_by_side(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    return torch.cat([part.expand(*batch, -1, -1) for part in (a, b)], -1)


def _r(rows: torch.Tensor) -> torch.Tensor:
    with without_autocast():
        return _ascend.tsqr.default(rows.to(computing_dtype(rows.dtype)), mode="r")[1]


def _stacked(r: torch.Tensor, spreads: Sequence[Spread]) -> torch.Tensor:
    """Return a few rows that have the same Gram matrix as all ranks' rows. `r` is this rank's R."""
    for level, spread in enumerate(spreads):
        r, height = (_r(r), r.shape[-1]) if level else (r, min(max(spread.rows), r.shape[-1]))
        r = torch.cat(
            all_gather(torch.nn.functional.pad(r, (0, 0, 0, height - r.shape[-2])), spread.group).unbind(), -2
        )
    return r


def _across_ranks(ctx: Context, spreads: Sequence[Spread], ridge: float) -> None:
    ctx.total = lambda sums: Total.apply(sums, spreads)
    ctx.gram_solve = lambda a, g, scales: _GramSolve.apply(a, g, spreads, ridge, scales)
    ctx.solve = lambda a, b: _Fit.apply(a, b, spreads, ridge)[0]
    ctx.is_wide = False  # whatever the shape of this rank's rows


class _Fit(torch.autograd.Function):
    @staticmethod
    def forward(
        a: torch.Tensor, b: torch.Tensor, spreads: Sequence[Spread], ridge: float
    ) -> tuple[torch.Tensor, ...]:
        def solve(a: torch.Tensor, b: torch.Tensor) -> Any:
            unknowns = a.shape[-1]
            r = _ascend._joint_r.default(a, b) if unknowns and b.shape[-1] else _r(_side_by_side(a, b))
            stacked = _stacked(r, spreads)
            return _ascend.lstsq.default(stacked[..., :unknowns], stacked[..., unknowns:], ridge=ridge)

        dtype = torch.promote_types(a.dtype, b.dtype)
        return tuple(_SameBits.forward(result.to(dtype), spreads) for result in in_rhs_groups(solve, a, b))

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
    """The Gram solve for the sum of the ranks' g. With that sum, it is its own adjoint."""

    @staticmethod
    def forward(
        a: torch.Tensor, g: torch.Tensor, spreads: Sequence[Spread], ridge: float, scales: torch.Tensor
    ) -> torch.Tensor:
        return _ascend._gram_solve.default(_stacked(_r(a), spreads), Total.forward(g, spreads), ridge, scales)

    @staticmethod
    def setup_context(ctx: Context, inputs: tuple[Any, ...], output: Any) -> None:
        a, g, spreads, ridge, scales = inputs
        GRAM_SOLVE.setup(ctx, output, a, g, ridge, scales)
        _across_ranks(ctx, spreads, ridge)

    @staticmethod
    def backward(ctx: Context, *grads: torch.Tensor) -> Any:
        return *GRAM_SOLVE.backward(ctx, *grads), None, None, None

    @staticmethod
    def jvp(ctx: Context, *tangents: torch.Tensor) -> Any:
        return GRAM_SOLVE.jvp(ctx, ctx.saved_tensors, tangents)


class _AllRows(torch.autograd.Function):
    """Stack the ranks' rows on every rank."""

    @staticmethod
    def forward(rows: torch.Tensor, spread: Spread) -> torch.Tensor:
        return gather_rows(rows, spread.rows, spread.group)

    @staticmethod
    def setup_context(ctx: Context, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.spread = inputs[1]

    @staticmethod
    def backward(ctx: Context, *grads: torch.Tensor) -> Any:
        rows, rank = ctx.spread.rows, ctx.spread.group.rank()
        return Total.apply(grads[0], [ctx.spread]).narrow(-2, sum(rows[:rank]), rows[rank]), None

    @staticmethod
    def jvp(ctx: Context, *tangents: torch.Tensor) -> Any:
        return _AllRows.apply(tangents[0], ctx.spread)


class _SameBits(torch.autograd.Function):
    """Take the first rank's result where ranks round differently. To derivatives this is the identity."""

    @staticmethod
    def forward(result: torch.Tensor, spreads: Sequence[Spread]) -> torch.Tensor:
        for spread in spreads:
            if not spread.alike:
                result = broadcast_from_first(result, spread.group)
        return result.clone()

    @staticmethod
    def setup_context(ctx: Context, inputs: tuple[Any, ...], output: Any) -> None:
        pass

    @staticmethod
    def backward(ctx: Context, *grads: torch.Tensor) -> Any:
        return grads[0], None

    @staticmethod
    def jvp(ctx: Context, *tangents: torch.Tensor) -> Any:
        return tangents[0]
