"""The rules that rfft and irfft have in common: both are linear along one axis."""

from collections.abc import Callable, Sequence

import torch

from ..core.batching import one_example
from ..core.internals import Operator
from ..core.rules import Context, register


def register_transform(
    operator: Operator,
    check: Callable[..., tuple[int, int]],
    backward: Callable[[Context, torch.Tensor], tuple[torch.Tensor]],
) -> None:
    """`backward` finds the input's `size` along `dim`, its `dtype`, `n` and `norm` in the context."""

    def setup(
        ctx: Context, _: object, x: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None
    ) -> None:
        ctx.size, ctx.dtype, ctx.n, ctx.dim, ctx.norm = x.shape[dim], x.dtype, n, dim % x.dim(), norm

    def jvp(ctx: Context, _: object, tangents: Sequence[torch.Tensor]) -> torch.Tensor:
        return operator(tangents[0], ctx.n, ctx.dim, ctx.norm)

    def vmap(
        _: object,
        dims: Sequence[int],
        x: torch.Tensor,
        n: int | None = None,
        dim: int = -1,
        norm: str | None = None,
    ) -> tuple[torch.Tensor, int]:
        n, dim = check(one_example(x, dims[0]), n, dim, norm)
        return operator(x.movedim(dims[0], 0), n, dim + 1, norm), 0

    register(operator, setup=setup, backward=backward, jvp=jvp, vmap=vmap)
