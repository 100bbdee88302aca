"""Rules of ascend::rfft."""

from collections.abc import Sequence

import torch

from ..ops.rfft import check
from .batching import one_example
from .registry import Context, register
from .spectra import resized, rfft_adjoint

_rfft = torch.ops.ascend.rfft.default


def _setup(
    ctx: Context, _: object, x: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None
) -> None:
    ctx.length, ctx.n, ctx.dim, ctx.norm = x.shape[dim], n, dim % x.dim(), norm


def _backward(ctx: Context, grad: torch.Tensor) -> tuple[torch.Tensor]:
    if ctx.n is None:
        return (rfft_adjoint(grad, ctx.length, ctx.dim, ctx.norm),)
    return (resized(rfft_adjoint(grad, ctx.n, ctx.dim, ctx.norm), ctx.dim, ctx.length),)


def _jvp(ctx: Context, _: object, tangents: Sequence[torch.Tensor]) -> torch.Tensor:
    return _rfft(tangents[0], ctx.n, ctx.dim, ctx.norm)


def _vmap(
    _: object,
    dims: Sequence[int],
    x: torch.Tensor,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
) -> tuple[torch.Tensor, int]:
    n, dim = check(one_example(x, dims[0]), n, dim, norm)
    return _rfft(x.movedim(dims[0], 0), n, dim + 1, norm), 0


register(_rfft, setup=_setup, backward=_backward, jvp=_jvp, vmap=_vmap)
