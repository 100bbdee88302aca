import numpy as np
import torch

from ...core.dtypes import computing_dtype


def irfft(x: torch.Tensor, n: int, dim: int, scale: float) -> torch.Tensor:
    """y[t] = scale * sum of X[k] exp(2 pi i k t / n) over k < n, where X[n - k] is the conjugate of X[k]."""
    with np.errstate(all="ignore"):
        signal = scale * np.fft.irfft(x.to(torch.complex128).numpy(force=True), n, dim, norm="forward")
    return x.new_empty(signal.shape, dtype=computing_dtype(x.dtype)).copy_(torch.from_numpy(signal))
