"""The private operators under stft and istft.

Frames are cut inside an operator because the gradient of `Tensor.unfold` does not stay on an NPU.
"""

import torch

from ...core.dtypes import computing_dtype
from ...core.operators import define
from .. import rfft


def _stft_fake(signal: torch.Tensor, window: torch.Tensor, hop: int, norm: str | None) -> torch.Tensor:
    n = window.shape[0]
    frames = signal.new_empty((*signal.shape[:-1], 1 + (signal.shape[-1] - n) // hop, n))
    return rfft.fake(frames, norm=norm)


def _stft_kernel(signal: torch.Tensor, window: torch.Tensor, hop: int, norm: str | None) -> torch.Tensor:
    """rfft(signal.unfold(-1, n, hop) * window) without the product, which would copy the frames out."""
    weights = window.to(computing_dtype(signal.dtype)).contiguous()
    return rfft.kernel(signal.unfold(-1, len(window), hop), norm=norm, window=weights)


def _overlap_add_fake(frames: torch.Tensor, window: torch.Tensor, hop: int, length: int) -> torch.Tensor:
    return frames.new_empty((*frames.shape[:-2], length))


def _overlap_add_kernel(frames: torch.Tensor, window: torch.Tensor, hop: int, length: int) -> torch.Tensor:
    """signal[t * hop + j] += frames[t, j] * window[j]. `length` reaches the last frame's end, or further."""
    count, n = frames.shape[-2:]
    signal = frames.new_zeros((*frames.shape[:-2], length))
    if count * hop < n:
        for t in range(count):
            signal.narrow(-1, t * hop, n).addcmul_(frames[..., t, :], window)
        return signal
    # A strip of at most `hop` columns does not overlap itself, so all frames can add it at once.
    for j in range(0, n, hop):
        strip = window[j : j + hop]
        targets = signal[..., j:].unfold(-1, len(strip), hop)[..., :count, :]
        targets.addcmul_(frames[..., j : j + hop], strip)
    return signal


define(
    "_stft(Tensor signal, Tensor window, SymInt hop, str? norm) -> Tensor",
    kernel=_stft_kernel,
    fake=_stft_fake,
)
define(
    "_overlap_add(Tensor frames, Tensor window, SymInt hop, SymInt length) -> Tensor",
    kernel=_overlap_add_kernel,
    fake=_overlap_add_fake,
)
