"""ascend::rfft, and the windowed form that stft is built on."""

import torch

from ..backends.selection import compute
from ..dtypes import REALS, computing_dtype, spectrum_dtype
from .checks import check_dtype, check_same_device
from .registry import define
from .transforms import check_axis, check_transform, scale_of, shape_with


def rfft(x: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> torch.Tensor:
    """The n // 2 + 1 non-negative frequencies of the real signals along `dim`, as `torch.fft.rfft`.

    `n` trims or pads with zeros. Half types and integers are computed in float32 and give complex64.
    """
    return torch.ops.ascend.rfft.default(x, n, dim, norm)


def _check(x: torch.Tensor, n: int | None, dim: int, norm: str | None) -> tuple[int, int]:
    check_dtype("rfft", "x", x, REALS)
    dim = check_axis("rfft", x, dim)
    n = x.shape[dim] if n is None else n
    check_transform("rfft", x, n, norm)
    return n, dim


def _fake(x: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> torch.Tensor:
    n, dim = _check(x, n, dim, norm)
    return x.new_empty(shape_with(x, dim, n // 2 + 1), dtype=spectrum_dtype(x.dtype))


def _kernel(
    x: torch.Tensor,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    window: torch.Tensor | None = None,
) -> torch.Tensor:
    if x.numel() == 0:
        spectrum = _fake(x, n, dim, norm)
        torch.view_as_real(spectrum).zero_()
        return spectrum
    n, dim = _check(x, n, dim, norm)
    return compute("rfft", x)(x, n, dim, scale_of(norm, n, "forward"), window)


def _check_window(frames: torch.Tensor, window: torch.Tensor) -> None:
    check_dtype("rfft", "window", window, (computing_dtype(frames.dtype),))
    check_same_device("rfft", "frames and window", frames, window)
    if window.shape != frames.shape[-1:]:
        shapes = f"{tuple(window.shape)} for frames of shape {tuple(frames.shape)}"
        raise ValueError(f"rfft: window must be as long as a frame; got {shapes}")


def _windowed_fake(frames: torch.Tensor, window: torch.Tensor, norm: str | None = None) -> torch.Tensor:
    _check_window(frames, window)
    return _fake(frames, norm=norm)


def _windowed_kernel(frames: torch.Tensor, window: torch.Tensor, norm: str | None = None) -> torch.Tensor:
    _check_window(frames, window)
    return _kernel(frames, norm=norm, window=window.contiguous())


define("rfft(Tensor x, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor", kernel=_kernel, fake=_fake)
# rfft(frames * window) without the product, which would copy overlapping frames out.
define(
    "_windowed_rfft(Tensor frames, Tensor window, str? norm=None) -> Tensor",
    kernel=_windowed_kernel,
    fake=_windowed_fake,
)
