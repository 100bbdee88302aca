"""The top of TSQR's tree, across processes: one all-gather of R factors, and its derivatives."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.distributed import ProcessGroup

from .._torch.collectives import all_gather, all_reduce, broadcast_from_first
from ..core.dtypes import computing_dtype
from ..ops.common.rules import Context
from ..ops.qr.rules import check_differentiable, full_precision, pull_back, push_forward


@dataclass(frozen=True)
class Spread:
    """The division of rows among the ranks of one group."""

    group: ProcessGroup
    rows: Sequence[int]
    alike: bool = True  # whether the same call gives the same bits on every rank


def factor(
    a: torch.Tensor, spreads: Sequence[Spread], mode: str, block_size: int | None = None
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return this rank's rows of Q, and R. Each spread divides one rank's share of the next.

    Gradients are those of the sum of all ranks' losses.
    """
    return _Factor.apply(a, spreads, mode, block_size)


def gather_rows(rows: torch.Tensor, heights: Sequence[int], group: ProcessGroup) -> torch.Tensor:
    """Stack the ranks' rows. `heights` holds each rank's number of rows."""
    gathered = all_gather(torch.nn.functional.pad(rows, (0, 0, 0, max(heights) - rows.shape[-2])), group)
    # Remove the padding: for a rank-deficient matrix, Q could have weight on rows that no process holds.
    return torch.cat([gathered[rank, ..., :height, :] for rank, height in enumerate(heights)], -2)


def _merge(r: torch.Tensor, spread: Spread, mode: str) -> tuple[torch.Tensor, torch.Tensor]:
    """Factor the ranks' stacked R. Return this rank's rows of that Q, and the new R."""
    heights = [min(rows, r.shape[-1]) for rows in spread.rows]
    q, r = torch.ops.ascend.tsqr.default(gather_rows(r, heights, spread.group), mode=mode)
    if not spread.alike:
        q, r = broadcast_from_first(q, spread.group), broadcast_from_first(r, spread.group)
    rank = spread.group.rank()
    return q if mode == "r" else q.narrow(-2, sum(heights[:rank]), heights[rank]), r


class _Factor(torch.autograd.Function):
    """The distributed QR.

    It is differentiated as a whole, because a shard of a full-rank matrix may not have full rank.
    """

    @staticmethod
    def forward(
        a: torch.Tensor, spreads: Sequence[Spread], mode: str, block_size: int | None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        q, r = torch.ops.ascend.tsqr.default(a.to(computing_dtype(a.dtype)), mode=mode, block_size=block_size)
        updates = []
        for spread in spreads:
            update, r = _merge(r, spread, mode)
            updates.append(update)
        if mode != "r":
            with full_precision():
                q = q @ functools.reduce(torch.matmul, updates)
        return q.to(a.dtype), r.to(a.dtype)

    @staticmethod
    def setup_context(ctx: Context, inputs: tuple[Any, ...], output: Any) -> None:
        _, spreads, ctx.mode, _ = inputs
        ctx.total = lambda sums: Total.apply(sums, spreads)
        ctx.save_for_backward(*output)
        ctx.save_for_forward(*output)

    @staticmethod
    def backward(ctx: Context, *grads: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        check_differentiable(ctx.mode)
        q, r = ctx.saved_tensors
        return pull_back(q, r, grads[0], grads[1], ctx.total), None, None, None

    @staticmethod
    def jvp(ctx: Context, *tangents: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        check_differentiable(ctx.mode)
        q, r = ctx.saved_tensors
        return push_forward(q, r, tangents[0], ctx.total)


class Total(torch.autograd.Function):
    """The sum over all ranks, given to all ranks. It is linear, and its own adjoint."""

    @staticmethod
    def forward(sums: torch.Tensor, spreads: Sequence[Spread]) -> torch.Tensor:
        for spread in spreads:
            sums = all_reduce(sums, spread.group)
        return sums

    @staticmethod
    def setup_context(ctx: Context, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.spreads = inputs[1]

    @staticmethod
    def backward(ctx: Context, *grads: torch.Tensor) -> Any:
        return Total.apply(grads[0], ctx.spreads), None

    @staticmethod
    def jvp(ctx: Context, *tangents: torch.Tensor) -> Any:
        return Total.apply(tangents[0], ctx.spreads)
