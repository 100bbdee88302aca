"""irfft on Ascend."""

import torch

from ...ascend.device import Device
from ...ops.fft.ascend import result_along, run_transform, signals_of


def irfft(device: Device, x: torch.Tensor, n: int, dim: int, scale: float) -> torch.Tensor:
    parts = torch.view_as_real(x).movedim(dim, -2)[..., : n // 2 + 1, :]

    def fill(samples: torch.Tensor) -> None:
        run_transform(device, signals_of(device, parts, 2), samples, n, scale, inverse=True)

    return result_along(device, x.shape, dim, n, torch.float32, fill)
