"""What rfft and irfft share: finding the signals in a tensor, and running a plan on them."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import torch

from ...ascend.boxes import merged_axes
from ...ascend.device import Device
from .tiling.methods import Signals, Transform
from .tiling.plan import plan_launches, plan_transform
from .tiling.steps import Memory, Table


def _batch_levels(x: torch.Tensor, batch_dims: int) -> list[tuple[int, int]]:
    """(size, stride) of the leading dimensions once merged, outermost first."""
    axes = merged_axes(x.shape[:batch_dims], x.stride()[:batch_dims])
    return [(axis.size, axis.strides[0]) for axis in reversed(axes)]


def _as_float32(device: Device, x: torch.Tensor) -> torch.Tensor:
    """Overlapping frames and expanded rows are cast once, not once for each time they appear."""
    span = 1 + sum((size - 1) * stride for size, stride in zip(x.shape, x.stride(), strict=True))
    if span >= x.numel():
        return device.dense(x, torch.float32)
    return device.dense(x.as_strided((span,), (1,)), torch.float32).as_strided(x.shape, x.stride())


def signals_of(device: Device, x: torch.Tensor, signal_dims: int) -> torch.Tensor:
    """`x` as float32 [groups, rows, floats], with its last `signal_dims` dimensions flattened.

    The kernels read any two batch strides in place. Other layouts and dtypes are copied first.
    """
    batch_dims = x.dim() - signal_dims
    if x.dtype != torch.float32:
        x = _as_float32(device, x)
    signal = x[(0,) * batch_dims]
    if not signal.is_contiguous() or len(_batch_levels(x, batch_dims)) > 2:
        x = device.dense(x, torch.float32)
    (groups, group_stride), (rows, row_stride) = [(1, 0), *_batch_levels(x, batch_dims)][-2:]
    return x.as_strided((groups, rows, signal.numel()), (group_stride, row_stride, 1))


def _floats(tensor: torch.Tensor) -> torch.Tensor:
    return torch.view_as_real(tensor) if tensor.is_complex() else tensor


def result_along(
    device: Device,
    shape: Sequence[int],
    dim: int,
    size: int,
    dtype: torch.dtype,
    fill: Callable[[torch.Tensor], None],
) -> torch.Tensor:
    """A result of `shape` with `size` along `dim`, whose floats `fill` writes one signal after another.

    It is never a view, which autograd would forbid the caller to change in place.
    """
    before, after = shape[:dim], shape[dim + 1 :]
    in_order = size == 1 or math.prod(after) == 1
    written = device.output((*before, size, *after) if in_order else (*before, *after, size), dtype)
    fill(_floats(written))
    if in_order:
        return written

    def reorder(floats: torch.Tensor) -> torch.Tensor:
        result = floats.new_empty((*before, size, *after), dtype=dtype)
        _floats(result).copy_(floats)
        return result

    return device.torch_step("copy", reorder, _floats(written.movedim(-1, dim)))


def run_transform(
    device: Device,
    source: torch.Tensor,
    target: torch.Tensor,
    n: int,
    scale: float,
    *,
    inverse: bool,
    window: torch.Tensor | None = None,
) -> None:
    """From `source`, as `signals_of` gives it, to the contiguous float32 `target`."""
    groups, rows, floats = source.shape
    given = Signals(groups, rows, floats // 2 if inverse else floats, source.stride(0), source.stride(1))
    transform = Transform(n, given, scale, inverse, window is not None)
    plan = plan_transform(transform, device.soc)
    memory = {
        Memory.WINDOW: window,
        Memory.EVEN: device.workspace(plan.even_floats) if plan.even_floats else None,
        Memory.ODD: device.workspace(plan.odd_floats) if plan.odd_floats else None,
        None: None,
    }
    target = target.view(groups, rows, -1)
    for group, row in itertools.product(range(0, groups, plan.groups), range(0, rows, plan.rows)):
        part = slice(group, group + plan.groups), slice(row, row + plan.rows)
        memory |= {Memory.INPUT: source[part], Memory.OUTPUT: target[part]}
        signals = replace(given, groups=min(plan.groups, groups - group), rows=min(plan.rows, rows - row))
        for launch in plan_launches(plan.method, replace(transform, given=signals), device.soc):
            reads = [
                device.table(read.build, *read.arguments) if isinstance(read, Table) else memory[read]
                for read in launch.reads
            ]
            device.launch(launch.kernel, launch.cores, launch.tiling, reads, [memory[launch.writes]])
