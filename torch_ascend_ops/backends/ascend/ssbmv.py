from collections.abc import Sequence

import torch

from ...ascend.device import Device
from ...ascend.operands import ELEMENT_TYPES, readable, strides_as
from ...ops.band.tiling.plan import Problem, plan_ssbmv


def ssbmv(
    device: Device,
    a: torch.Tensor,
    x: torch.Tensor,
    y: torch.Tensor | None,
    alpha: float,
    beta: float,
    upper: bool,
    shape: Sequence[int],
    dtype: torch.dtype,
) -> torch.Tensor:
    *batch, n = shape
    diagonals = 1 if alpha == 0 else min(a.size(-2), n)
    a = a[..., -diagonals:, :] if upper else a[..., :diagonals, :]
    strides = (
        strides_as(a, (*batch, diagonals, n), dtype),
        strides_as(x, shape, dtype),
        (0,) * len(shape) if y is None else strides_as(y, shape, dtype),
    )
    problem = Problem(tuple(batch), n, diagonals, upper, ELEMENT_TYPES[dtype], strides)
    plan = plan_ssbmv(problem, device.soc)
    reads: list[torch.Tensor | None] = []
    for index, operand in enumerate((a, x, y)):
        packed = index in plan.packed
        whole_dims = len(problem.entry_shape(index)) if packed else 0
        reads.append(None if operand is None else readable(device, operand, dtype, packed, whole_dims))
    out = device.output(shape, dtype)
    tiling = plan.scaled(alpha, 0.0 if y is None else beta)
    device.launch(plan.kernel, plan.cores, tiling, reads=reads, writes=(out,))
    return out
