"""The public transforms. Each takes the arguments of the function of the same name in `torch.fft`.

`n` and `s` trim or pad with zeros. Half types and integers are computed in float32.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..common.checks import check_not_traced
from ..common.dtensors import admit_dtensors

Ints = Sequence[int] | int | None


def fft(x: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """Return all n frequencies of the real or complex signals along `dim`, like `torch.fft.fft`."""
    return _along_one("fft", x, n, dim, norm)


def ifft(x: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """Return the complex signals whose spectra lie along `dim`, like `torch.fft.ifft`."""
    return _along_one("ifft", x, n, dim, norm)


def rfft(x: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """Return the n // 2 + 1 non-negative frequencies of real signals along `dim`, like `torch.fft.rfft`."""
    return _along_one("rfft", x, n, dim, norm)


def irfft(x: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """Return the real signals of length `n` whose spectra lie along `dim`, like `torch.fft.irfft`.

    `n` defaults to 2 * (bins - 1), so give it for odd lengths. The imaginary parts of bin 0, and of bin
    n / 2 for even n, are ignored.
    """
    return _along_one("irfft", x, n, dim, norm)


def fftn(x: Tensor, s: Ints = None, dim: Ints = None, norm: str | None = None) -> Tensor:
    """Apply `fft` along each of `dim`: by default the last `len(s)` dimensions, or all."""
    return _along_several("fftn", x, s, dim, norm)


def ifftn(x: Tensor, s: Ints = None, dim: Ints = None, norm: str | None = None) -> Tensor:
    """Compute the inverse of `fftn`."""
    return _along_several("ifftn", x, s, dim, norm)


def rfftn(x: Tensor, s: Ints = None, dim: Ints = None, norm: str | None = None) -> Tensor:
    """Compute `fftn` of real input, with only the non-negative frequencies of the last of `dim`."""
    return _along_several("rfftn", x, s, dim, norm)


def irfftn(x: Tensor, s: Ints = None, dim: Ints = None, norm: str | None = None) -> Tensor:
    """Compute the inverse of `rfftn`. Give `s` if the last length is odd."""
    return _along_several("irfftn", x, s, dim, norm)


def fft2(x: Tensor, s: Ints = None, dim: Ints = (-2, -1), norm: str | None = None) -> Tensor:
    """Compute `fftn`, by default over the last two dimensions."""
    return fftn(x, s, dim, norm)


def ifft2(x: Tensor, s: Ints = None, dim: Ints = (-2, -1), norm: str | None = None) -> Tensor:
    """Compute `ifftn`, by default over the last two dimensions."""
    return ifftn(x, s, dim, norm)


def rfft2(x: Tensor, s: Ints = None, dim: Ints = (-2, -1), norm: str | None = None) -> Tensor:
    """Compute `rfftn`, by default over the last two dimensions."""
    return rfftn(x, s, dim, norm)


def irfft2(x: Tensor, s: Ints = None, dim: Ints = (-2, -1), norm: str | None = None) -> Tensor:
    """Compute `irfftn`, by default over the last two dimensions."""
    return irfftn(x, s, dim, norm)


def _along_one(name: str, x: Tensor, n: int | None, dim: int, norm: str | None) -> Tensor:
    admit_dtensors(x)
    if n is None and dim == -1 and norm is None:  # passing the defaults costs a microsecond
        return getattr(torch.ops.ascend, name).default(x)
    check_not_traced(name, "n", n)
    return getattr(torch.ops.ascend, name).default(x, n, dim, norm)


def _along_several(name: str, x: Tensor, s: Ints, dim: Ints, norm: str | None) -> Tensor:
    admit_dtensors(x)
    lengths, dims = _listed(s), _listed(dim)
    for n in lengths or ():
        check_not_traced(name, "s", n)
    return getattr(torch.ops.ascend, name).default(x, lengths, dims, norm)


def _listed(numbers: Ints) -> Sequence[int] | None:
    return numbers if numbers is None or isinstance(numbers, list | tuple) else [numbers]  # type: ignore[list-item]
