"""irfft on Ascend."""

import torch

from .device import Device
from .rfft_launch import run_transform, signals_of


def irfft(device: Device, x: torch.Tensor, n: int, dim: int, scale: float) -> torch.Tensor:
    parts = torch.view_as_real(x).movedim(dim, -2)[..., : n // 2 + 1, :]
    samples = device.output((*parts.shape[:-2], n), torch.float32)
    run_transform(device, signals_of(device, parts, 2), samples, n, scale, inverse=True)
    return device.dense(samples.movedim(-1, dim), torch.float32)
