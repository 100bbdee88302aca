import numpy as np
import torch

from ...core.dtypes import spectrum_dtype


def rfft(x: torch.Tensor, n: int, dim: int, scale: float, window: torch.Tensor | None) -> torch.Tensor:
    """X[k] = scale * sum of window[t] x[t] exp(-2 pi i k t / n) over t < n, for k <= n / 2."""
    signal = x.double() if window is None else x.double() * window.double()
    with np.errstate(all="ignore"):
        spectrum = scale * np.fft.rfft(signal.numpy(force=True), n, dim)
    return x.new_empty(spectrum.shape, dtype=spectrum_dtype(x.dtype)).copy_(torch.from_numpy(spectrum))
