"""ascend::irfft"""

import torch

from ..core.checks import check_dtype, check_not_traced
from ..core.dtypes import COMPLEXES, REALS, computing_dtype
from ..core.operators import define, prepare_for
from ..core.selection import compute
from .fft.schemas import check_axis, check_transform, scale_of, shape_with

_ADMITTED = (*COMPLEXES, *REALS)


def irfft(x: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> torch.Tensor:
    """The real signals of length `n` whose spectra lie along `dim`, as `torch.fft.irfft`.

    `n` defaults to 2 * (bins - 1), so give it for odd lengths. The imaginary parts of bin 0, and of bin
    n / 2 for even n, are ignored. Anything narrower than complex64 is computed and returned in float32.
    """
    prepare_for(x)
    check_not_traced("irfft", "n", n)
    return torch.ops.ascend.irfft.default(x, n, dim, norm)


def check(x: torch.Tensor, n: int | None, dim: int, norm: str | None) -> tuple[int, int]:
    check_dtype("irfft", "x", x, _ADMITTED)
    dim = check_axis("irfft", x, dim)
    n = 2 * (x.shape[dim] - 1) if n is None else n
    check_transform("irfft", x, n, norm)
    return n, dim


def _fake(x: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> torch.Tensor:
    n, dim = check(x, n, dim, norm)
    return x.new_empty(shape_with(x, dim, n), dtype=computing_dtype(x.dtype))


def _kernel(x: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> torch.Tensor:
    if x.numel() == 0:
        return _fake(x, n, dim, norm).zero_()
    n, dim = check(x, n, dim, norm)
    if not x.is_complex():
        real = x.to(computing_dtype(x.dtype))
        x = torch.ops.ascend.complex.default(real, real.new_zeros(()))
    return compute("irfft", x)(x, n, dim, scale_of(norm, n, "backward"))


define("irfft(Tensor x, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor", kernel=_kernel, fake=_fake)
