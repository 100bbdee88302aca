"""Rules of ascend::rfft."""

import torch

from ..core.rules import Context
from ..ops.fft.spectra import resized, rfft_adjoint
from ..ops.rfft import check
from .transforms import register_transform


def _backward(ctx: Context, grad: torch.Tensor) -> tuple[torch.Tensor]:
    if ctx.n is None:
        return (rfft_adjoint(grad, ctx.size, ctx.dim, ctx.norm),)
    return (resized(rfft_adjoint(grad, ctx.n, ctx.dim, ctx.norm), ctx.dim, ctx.size),)


register_transform(torch.ops.ascend.rfft.default, check, _backward)
