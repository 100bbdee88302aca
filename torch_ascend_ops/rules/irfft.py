"""Rules of ascend::irfft."""

import torch

from ..core.rules import Context
from ..ops.fft.spectra import irfft_adjoint, resized
from ..ops.irfft import check
from .transforms import register_transform


def _backward(ctx: Context, grad: torch.Tensor) -> tuple[torch.Tensor]:
    pairs = irfft_adjoint(grad, grad.shape[ctx.dim], ctx.dim, ctx.norm)
    if ctx.n is not None:
        pairs = resized(pairs, ctx.dim, ctx.size)
    if not ctx.dtype.is_complex:
        return (pairs[..., 0],)
    return (torch.view_as_complex(pairs.to(ctx.dtype.to_real())),)


register_transform(torch.ops.ascend.irfft.default, check, _backward)
