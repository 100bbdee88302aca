"""rfft on Ascend."""

import torch

from .device import Device
from .rfft_launch import run_transform, signals_of


def rfft(
    device: Device, x: torch.Tensor, n: int, dim: int, scale: float, window: torch.Tensor | None
) -> torch.Tensor:
    samples = x.movedim(dim, -1)[..., :n]
    bins = device.output((*samples.shape[:-1], n // 2 + 1), torch.complex64)
    parts = torch.view_as_real(bins)
    run_transform(device, signals_of(device, samples, 1), parts, n, scale, inverse=False, window=window)
    if dim == x.dim() - 1:
        return bins
    return torch.view_as_complex(device.dense(parts.movedim(-2, dim), torch.float32))
