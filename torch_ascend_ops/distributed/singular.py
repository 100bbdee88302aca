"""The SVD of a matrix whose rows are divided among processes. Every rank decomposes the same R."""

from collections.abc import Sequence
from typing import Any

import torch

from ..core.dtypes import computing_dtype
from ..ops.common.rules import Context
from ..ops.qr.rules import full_precision
from ..ops.svd.layouts import Factors
from ..ops.svd.rules import pull_back
from .factor import Spread, Total, factor


def decompose(a: torch.Tensor, spreads: Sequence[Spread], rows: int, compute_uv: bool) -> Factors:
    """Return this rank's rows of U, and S and Vh. `rows` counts the rows of all ranks."""
    factors = _Decompose.apply(a.to(computing_dtype(a.dtype)), spreads, rows, compute_uv)
    return tuple(x.to(a.dtype) for x in factors)


class _Decompose(torch.autograd.Function):
    """The distributed SVD. It is differentiated as a whole, because a QR of low rank has no derivative."""

    @staticmethod
    def forward(a: torch.Tensor, spreads: Sequence[Spread], rows: int, compute_uv: bool) -> Factors:
        q, r = factor(a, spreads, "reduced" if compute_uv else "r")
        u, s, vh = torch.ops.ascend.svd.default(r, compute_uv=compute_uv)
        with full_precision():
            return (q @ u if compute_uv else u), s, vh

    @staticmethod
    def setup_context(ctx: Context, inputs: tuple[Any, ...], output: Any) -> None:
        a, ctx.spreads, ctx.rows, ctx.has_vectors = inputs
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*(output if ctx.has_vectors else (a,)))

    @staticmethod
    def backward(ctx: Context, *grads: torch.Tensor | None) -> tuple[torch.Tensor | None, ...]:
        wanted, factors = grads if ctx.has_vectors else (None, grads[1], None), ctx.saved_tensors
        if all(grad is None for grad in wanted):
            return None, None, None, None
        if not ctx.has_vectors:
            factors = decompose(factors[0], ctx.spreads, ctx.rows, True)
        return (
            pull_back(factors, wanted, ctx.rows, lambda sums: Total.apply(sums, ctx.spreads)),
            None,
            None,
            None,
        )
