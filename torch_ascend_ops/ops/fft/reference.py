"""The definitions of the transforms."""

import numpy as np
import torch

from ...core.dtypes import computing_dtype
from .schemas import scale_of


def rfft(x: torch.Tensor, out: torch.Tensor, n: int, dim: int, norm: str | None) -> None:
    """X[k] = scale * sum of x[t] exp(-2 pi i k t / n) over t < n, for k <= n / 2."""
    with np.errstate(all="ignore"):
        spectrum = scale_of(norm, n, "forward") * np.fft.rfft(x.double().numpy(force=True), n, dim)
    out.copy_(torch.from_numpy(spectrum))


def irfft(x: torch.Tensor, out: torch.Tensor, n: int, dim: int, norm: str | None) -> None:
    """y[t] = scale * sum of X[k] exp(2 pi i k t / n) over k < n, where X[n - k] is the conjugate of X[k]."""
    with np.errstate(all="ignore"):
        sums = np.fft.irfft(x.to(torch.complex128).numpy(force=True), n, dim, norm="forward")
        out.copy_(torch.from_numpy(scale_of(norm, n, "backward") * sums))


def stft(signal: torch.Tensor, window: torch.Tensor, out: torch.Tensor, hop: int, norm: str | None) -> None:
    frames = signal.double().unfold(-1, len(window), hop) * window.to(computing_dtype(signal.dtype))
    rfft(frames, out, len(window), -1, norm)
