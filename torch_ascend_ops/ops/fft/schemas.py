"""The functions rfft and irfft, and the checks of the transforms' operators."""

import math

import torch
from torch.compiler import is_dynamo_compiling

from ...core.backend import Call, Output
from ...core.checks import check_dtype, check_not_traced, check_precision, check_same_device
from ...core.dtypes import COMPLEXES, REALS, computing_dtype, spectrum_dtype
from ...core.operators import ENTRIES, admit_subclasses
from ...core.selection import runs_on_ascend

ASCEND_MAX_LENGTH = 1 << 20

_ascend = torch.ops.ascend


def rfft(x: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> torch.Tensor:
    """The n // 2 + 1 non-negative frequencies of the real signals along `dim`, as `torch.fft.rfft`.

    `n` trims or pads with zeros. Half types and integers are computed in float32 and give complex64.
    """
    if type(x) is torch.Tensor and n is None and not is_dynamo_compiling():
        return ENTRIES["rfft"](x) if dim == -1 and norm is None else ENTRIES["rfft"](x, n, dim, norm)
    admit_subclasses(x)
    check_not_traced("rfft", "n", n)
    return _ascend.rfft.default(x, n, dim, norm)


def irfft(x: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> torch.Tensor:
    """The real signals of length `n` whose spectra lie along `dim`, as `torch.fft.irfft`.

    `n` defaults to 2 * (bins - 1), so give it for odd lengths. The imaginary parts of bin 0, and of bin
    n / 2 for even n, are ignored. Anything narrower than complex64 is computed and returned in float32.
    """
    if type(x) is torch.Tensor and n is None and not is_dynamo_compiling():
        return ENTRIES["irfft"](x) if dim == -1 and norm is None else ENTRIES["irfft"](x, n, dim, norm)
    admit_subclasses(x)
    check_not_traced("irfft", "n", n)
    return _ascend.irfft.default(x, n, dim, norm)


def check_rfft(x: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Call:
    check_dtype("rfft", "x", x, REALS)
    dim = check_axis("rfft", x, dim)
    n = x.shape[dim] if n is None else n
    check_transform("rfft", x, n, norm)
    return Call((x,), (Output(shape_with(x, dim, n // 2 + 1), spectrum_dtype(x.dtype)),), (n, dim, norm))


def check_irfft(x: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Call:
    check_dtype("irfft", "x", x, COMPLEXES + REALS)
    dim = check_axis("irfft", x, dim)
    n = 2 * (x.shape[dim] - 1) if n is None else n
    check_transform("irfft", x, n, norm)
    return Call((x,), (Output(shape_with(x, dim, n), computing_dtype(x.dtype)),), (n, dim, norm))


def check_stft(signal: torch.Tensor, window: torch.Tensor, hop: int, norm: str | None) -> Call:
    """rfft(signal.unfold(-1, n, hop) * window) without the product, which would copy the frames out.

    Frames are cut inside an operator because the gradient of `Tensor.unfold` does not stay on an NPU.
    """
    check_dtype("stft", "input", signal, REALS)
    check_dtype("stft", "window", window, REALS)
    check_same_device("stft", "input and window", signal, window)
    if window.dim() != 1 or signal.dim() < 1 or hop < 1 or signal.shape[-1] < window.shape[0]:
        shapes = f"{tuple(signal.shape)} and {tuple(window.shape)} with a hop of {hop}"
        raise ValueError(f"stft: input must hold a frame of window; got {shapes}")
    n = window.shape[0]
    check_transform("stft", signal, n, norm)
    shape = (*signal.shape[:-1], 1 + (signal.shape[-1] - n) // hop, n // 2 + 1)
    return Call((signal, window), (Output(shape, spectrum_dtype(signal.dtype)),), (hop, norm))


def check_axis(operator: str, x: torch.Tensor, dim: int) -> int:
    """Returns `dim` counted from the front."""
    rank = x.dim()
    if not -rank <= dim < rank:
        raise IndexError(f"{operator}: dim {dim} is out of range for x of shape {tuple(x.shape)}")
    return dim % rank


def check_transform(operator: str, x: torch.Tensor, n: int, norm: str | None) -> None:
    check_precision(operator, "x", x.dtype, x)
    if n < 1:
        raise ValueError(f"{operator}: n must be at least 1; got {n} for x of shape {tuple(x.shape)}")
    if norm not in (None, "backward", "forward", "ortho"):
        raise ValueError(f"{operator}: norm must be None, 'backward', 'forward' or 'ortho'; got {norm!r}")
    if runs_on_ascend(x) and n > ASCEND_MAX_LENGTH:
        raise ValueError(f"{operator}: on Ascend n may be at most {ASCEND_MAX_LENGTH}; got {n}")


def scale_of(norm: str | None, n: int, direction: str) -> float:
    """The factor of a "forward" or "backward" transform: `norm` names the one that divides by n."""
    if norm == "ortho":
        return 1 / math.sqrt(n)
    return 1 / n if (norm or "backward") == direction else 1.0


def shape_with(x: torch.Tensor, dim: int, size: int) -> list[int]:
    shape = list(x.shape)
    shape[dim] = size
    return shape
