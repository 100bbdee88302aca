"""ascend::rfft"""

import torch

from ..core.checks import check_dtype, check_not_traced
from ..core.dtypes import REALS, spectrum_dtype
from ..core.operators import define, prepare_for
from ..core.selection import compute
from .fft.schemas import check_axis, check_transform, scale_of, shape_with


def rfft(x: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> torch.Tensor:
    """The n // 2 + 1 non-negative frequencies of the real signals along `dim`, as `torch.fft.rfft`.

    `n` trims or pads with zeros. Half types and integers are computed in float32 and give complex64.
    """
    prepare_for(x)
    check_not_traced("rfft", "n", n)
    return torch.ops.ascend.rfft.default(x, n, dim, norm)


def check(x: torch.Tensor, n: int | None, dim: int, norm: str | None) -> tuple[int, int]:
    check_dtype("rfft", "x", x, REALS)
    dim = check_axis("rfft", x, dim)
    n = x.shape[dim] if n is None else n
    check_transform("rfft", x, n, norm)
    return n, dim


def fake(x: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> torch.Tensor:
    n, dim = check(x, n, dim, norm)
    return x.new_empty(shape_with(x, dim, n // 2 + 1), dtype=spectrum_dtype(x.dtype))


def kernel(
    x: torch.Tensor,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    window: torch.Tensor | None = None,
) -> torch.Tensor:
    if x.numel() == 0:
        spectrum = fake(x, n, dim, norm)
        torch.view_as_real(spectrum).zero_()
        return spectrum
    n, dim = check(x, n, dim, norm)
    return compute("rfft", x)(x, n, dim, scale_of(norm, n, "forward"), window)


define("rfft(Tensor x, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor", kernel=kernel, fake=fake)
