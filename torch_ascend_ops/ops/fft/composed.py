"""ascend::_overlap_add, the private operator under istft and stft's gradient."""

import torch

from ...core.backend import Call, Output

OVERLAP_ADD = "_overlap_add(Tensor frames, Tensor window, SymInt hop, SymInt length) -> Tensor"


def check_overlap_add(frames: torch.Tensor, window: torch.Tensor, hop: int, length: int) -> Call:
    return Call((frames, window), (Output((*frames.shape[:-2], length), frames.dtype),))


def overlap_add(frames: torch.Tensor, window: torch.Tensor, hop: int, length: int) -> torch.Tensor:
    """Compute signal[t * hop + j] += frames[t, j] * window[j].

    `length` reaches the last frame's end, or further.
    """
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
