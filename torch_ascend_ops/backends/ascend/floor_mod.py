from collections.abc import Sequence

import torch

from ...tiling.floor_mod import plan_floor_mod
from .broadcast import launch_broadcast
from .device import Device


def floor_mod(
    device: Device, a: torch.Tensor, b: torch.Tensor, shape: Sequence[int], dtype: torch.dtype
) -> torch.Tensor:
    return launch_broadcast(device, plan_floor_mod, (a, b), dtype, shape, dtype)
