"""rfft on Ascend."""

import torch

from ...ascend.device import Device
from ...ops.fft.ascend import result_along, run_transform, signals_of


def rfft(
    device: Device, x: torch.Tensor, n: int, dim: int, scale: float, window: torch.Tensor | None
) -> torch.Tensor:
    samples = x.movedim(dim, -1)[..., :n]

    def fill(parts: torch.Tensor) -> None:
        run_transform(device, signals_of(device, samples, 1), parts, n, scale, inverse=False, window=window)

    return result_along(device, x.shape, dim, n // 2 + 1, torch.complex64, fill)
