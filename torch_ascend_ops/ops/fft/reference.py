"""The definitions of the transforms."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from ...core.dtypes import computing_dtype
from .axes import Axes, Kind

# None of these sums is scaled.
_SUMS: dict[Kind, Callable[..., Any]] = {
    # X[k] = sum of x[t] exp(-2 pi i k t / n) over t < n.
    Kind.FORWARD: np.fft.fft,
    # The same, for real x and k <= n / 2.
    Kind.TO_HALF: np.fft.rfft,
    # x[t] = sum of X[k] exp(2 pi i k t / n) over k < n.
    Kind.BACKWARD: partial(np.fft.ifft, norm="forward"),
    # The same, where X[n - k] is the conjugate of X[k].
    Kind.FROM_HALF: partial(np.fft.irfft, norm="forward"),
}


def transform(x: torch.Tensor, out: torch.Tensor, axes: Axes) -> None:
    values = x.to(torch.float64 if axes.kind == Kind.TO_HALF else torch.complex128).numpy(force=True)
    with np.errstate(all="ignore"):
        for kind, dim, n, scale in axes.one_by_one():
            values = scale * _SUMS[kind](values, n, dim)
    out.copy_(torch.from_numpy(values))


def stft(signal: torch.Tensor, window: torch.Tensor, out: torch.Tensor, hop: int, axes: Axes) -> None:
    transform(
        signal.double().unfold(-1, len(window), hop) * window.to(computing_dtype(signal.dtype)), out, axes
    )


def overlap_add(frames: torch.Tensor, window: torch.Tensor, signal: torch.Tensor, hop: int) -> None:
    """Compute signal[t * hop + j] += frames[t, j] * window[j], from zeros. An NPU runs these steps too.

    The signal reaches the last frame's end, or further.
    """
    count, n = frames.shape[-2:]
    signal.zero_()
    if count * hop < n:
        for t in range(count):
            signal.narrow(-1, t * hop, n).addcmul_(frames[..., t, :], window)
        return
    # A strip of at most `hop` columns does not overlap itself, so all frames can add it at once.
    for j in range(0, n, hop):
        strip = window[j : j + hop]
        targets = signal[..., j:].unfold(-1, len(strip), hop)[..., :count, :]
        targets.addcmul_(frames[..., j : j + hop], strip)
