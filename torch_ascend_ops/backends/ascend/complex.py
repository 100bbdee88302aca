from collections.abc import Sequence

import torch

from ...tiling.complex import plan_complex
from .broadcast import launch_broadcast
from .device import Device


def complex(
    device: Device, real: torch.Tensor, imag: torch.Tensor, shape: Sequence[int], dtype: torch.dtype
) -> torch.Tensor:
    parts = torch.promote_types(real.dtype, imag.dtype)
    return launch_broadcast(device, plan_complex, (real, imag), parts, shape, dtype)
