"""The transforms by csrc/ascend/fft: finding the signals in a tensor, and running a plan on them."""

import itertools
import math

import torch

from ...ascend.boxes import merged_axes
from ...ascend.device import DeviceProgram
from ...core.program import Constant
from ...core.views import View, memory_order
from ..elementwise.ascend import complex
from .schemas import scale_of
from .tiling.methods import Signals, Transform
from .tiling.plan import plan_launches, plan_transform
from .tiling.steps import Memory


def rfft(
    program: DeviceProgram, x: View, out: View, n: int, dim: int, norm: str | None, window: View | None = None
) -> None:
    samples, bins = _with_dim_last(x.narrow(dim, 0, n), out, dim)
    source, target = _signals(program, samples, 1), program.writable(bins.parts(), torch.float32)
    _run(program, source, target, n, scale_of(norm, n, "forward"), False, window)


def irfft(program: DeviceProgram, x: View, out: View, n: int, dim: int, norm: str | None) -> None:
    bins, samples = _with_dim_last(x.narrow(dim, 0, n // 2 + 1), out, dim)
    if not bins.dtype.is_complex:
        real, bins = bins, program.temporary(bins.shape, torch.complex64)
        complex(program, real, 0.0, bins)
    source, target = _signals(program, bins.parts(), 2), program.writable(samples, torch.float32)
    _run(program, source, target, n, scale_of(norm, n, "backward"), True)


def stft(program: DeviceProgram, signal: View, window: View, out: View, hop: int, norm: str | None) -> None:
    n = window.numel
    rfft(
        program, signal.frames(n, hop), out, n, len(out.shape) - 1, norm, program.dense(window, torch.float32)
    )


def _with_dim_last(x: View, out: View, dim: int) -> tuple[View, View]:
    """The other dimensions come in the order of the output's memory."""
    if dim == len(out.shape) - 1 and out.is_contiguous:
        return x, out
    order = [*(other for other in memory_order(out.strides) if other != dim), dim]
    return x.permute(order), out.permute(order)


def _batch_levels(x: View, batch_dims: int) -> list[tuple[int, int]]:
    """(size, stride) of the leading dimensions once merged, outermost first."""
    axes = merged_axes(x.shape[:batch_dims], x.strides[:batch_dims])
    return [(axis.size, axis.strides[0]) for axis in reversed(axes)]


def _as_float32(program: DeviceProgram, x: View) -> View:
    """Overlapping frames and expanded rows are cast once, not once for each time they appear."""
    if x.extent >= x.numel:
        return program.dense(x, torch.float32)
    return program.dense(x.flat(0, x.extent), torch.float32).as_strided(x.shape, x.strides)


def _signals(program: DeviceProgram, x: View, signal_dims: int) -> View:
    """`x` as float32 [groups, rows, floats], with its last `signal_dims` dimensions flattened.

    The kernels read any two batch strides in place. Other layouts and dtypes are copied first.
    """
    batch_dims = len(x.shape) - signal_dims
    if x.dtype != torch.float32:
        x = _as_float32(program, x)
    signal, levels = x.as_strided(x.shape[batch_dims:], x.strides[batch_dims:]), _batch_levels(x, batch_dims)
    if not signal.is_contiguous or len(levels) > 2:
        x = program.dense(x, torch.float32)
        levels = _batch_levels(x, batch_dims)
    (groups, group_stride), (rows, row_stride) = [(1, 0), *levels][-2:]
    return x.as_strided((groups, rows, signal.numel), (group_stride, row_stride, 1))


def _run(
    program: DeviceProgram,
    source: View,
    target: View,
    n: int,
    scale: float,
    inverse: bool,
    window: View | None = None,
) -> None:
    """From `source`, as `_signals` gives it, to the contiguous float32 `target`."""
    groups, rows, floats = source.shape
    length, strides = floats // 2 if inverse else floats, source.strides[:2]
    options = scale, inverse, window is not None
    plan = plan_transform(Transform(n, Signals(groups, rows, length, *strides), *options), program.soc)
    memory = {
        Memory.WINDOW: window,
        Memory.EVEN: program.workspace(plan.even_floats) if plan.even_floats else None,
        Memory.ODD: program.workspace(plan.odd_floats) if plan.odd_floats else None,
        None: None,
    }
    written = target.numel // (groups * rows)
    for group, row in itertools.product(range(0, groups, plan.groups), range(0, rows, plan.rows)):
        part = memory[Memory.INPUT] = source.narrow(0, group, plan.groups).narrow(1, row, plan.rows)
        memory[Memory.OUTPUT] = target.flat(
            (group * rows + row) * written, math.prod(part.shape[:2]) * written
        )
        signals = Signals(part.shape[0], part.shape[1], length, *strides)
        for step in plan_launches(plan.method, Transform(n, signals, *options), program.soc):
            reads = [
                program.constant(read) if isinstance(read, Constant) else memory[read] for read in step.reads
            ]
            program.launch(step.kernel, step.cores, step.tiling, reads, (memory[step.writes],), step.ub_bytes)
