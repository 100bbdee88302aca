from collections.abc import Sequence

import torch

from ...ascend.device import Device
from ...ascend.operands import launch_broadcast
from ...ops.elementwise.tiling.plan import plan_floor_mod


def floor_mod(
    device: Device, a: torch.Tensor, b: torch.Tensor, shape: Sequence[int], dtype: torch.dtype
) -> torch.Tensor:
    return launch_broadcast(device, plan_floor_mod, (a, b), dtype, shape, dtype)
