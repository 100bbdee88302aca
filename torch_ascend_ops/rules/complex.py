"""Rules of ascend::complex."""

from collections.abc import Sequence

import torch

from ..core.batching import Dims, mapped_first, one_example
from ..core.rules import Context, Gradient, register
from ..ops.complex import check
from ..ops.fft.spectra import parts

_complex = torch.ops.ascend.complex.default


def _setup(ctx: Context, _: object, real: torch.Tensor, imag: torch.Tensor) -> None:
    ctx.save_for_forward(real, imag)


def _backward(_: Context, grad: torch.Tensor) -> Sequence[torch.Tensor]:
    return parts(grad).unbind(-1)


def _jvp(_: Context, saved: Sequence[torch.Tensor], tangents: Sequence[Gradient]) -> torch.Tensor:
    pairs = zip(saved, tangents, strict=True)
    return _complex(*(torch.zeros_like(part) if tangent is None else tangent for part, tangent in pairs))


def _vmap(_: object, dims: Dims, real: torch.Tensor, imag: torch.Tensor) -> tuple[torch.Tensor, int]:
    rank = len(check(one_example(real, dims[0]), one_example(imag, dims[1]))[0])
    return _complex(mapped_first(real, dims[0], rank), mapped_first(imag, dims[1], rank)), 0


register(_complex, setup=_setup, backward=_backward, jvp=_jvp, vmap=_vmap)
