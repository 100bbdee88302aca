"""Rules of ascend::irfft."""

from collections.abc import Sequence

import torch

from ..ops.irfft import check
from .batching import one_example
from .registry import Context, register
from .spectra import irfft_adjoint, resized

_irfft = torch.ops.ascend.irfft.default


def _setup(
    ctx: Context, _: object, x: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None
) -> None:
    ctx.bins, ctx.dtype, ctx.n, ctx.dim, ctx.norm = x.shape[dim], x.dtype, n, dim % x.dim(), norm


def _backward(ctx: Context, grad: torch.Tensor) -> tuple[torch.Tensor]:
    pairs = irfft_adjoint(grad, grad.shape[ctx.dim], ctx.dim, ctx.norm)
    if ctx.n is not None:
        pairs = resized(pairs, ctx.dim, ctx.bins)
    if not ctx.dtype.is_complex:
        return (pairs[..., 0],)
    return (torch.view_as_complex(pairs.to(ctx.dtype.to_real())),)


def _jvp(ctx: Context, _: object, tangents: Sequence[torch.Tensor]) -> torch.Tensor:
    return _irfft(tangents[0], ctx.n, ctx.dim, ctx.norm)


def _vmap(
    _: object,
    dims: Sequence[int],
    x: torch.Tensor,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
) -> tuple[torch.Tensor, int]:
    n, dim = check(one_example(x, dims[0]), n, dim, norm)
    return _irfft(x.movedim(dims[0], 0), n, dim + 1, norm), 0


register(_irfft, setup=_setup, backward=_backward, jvp=_jvp, vmap=_vmap)
