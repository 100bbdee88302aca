from collections.abc import Sequence

import torch

from ...ascend.device import Device
from ...ascend.operands import launch_broadcast
from ...tiling.complex import plan_complex


def complex(
    device: Device, real: torch.Tensor, imag: torch.Tensor, shape: Sequence[int], dtype: torch.dtype
) -> torch.Tensor:
    parts = torch.promote_types(real.dtype, imag.dtype)
    return launch_broadcast(device, plan_complex, (real, imag), parts, shape, dtype)
