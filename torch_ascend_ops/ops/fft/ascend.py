"""Launch the kernels of csrc/ascend/fft: find the signals in a tensor, and run plans on them.

Views here are of float32, with a last dimension of 1 or 2 for a number's parts.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

import torch

from ...ascend.boxes import merged_axes
from ...ascend.cube import FLOAT_BYTES, FRACTAL, even_tile
from ...ascend.device import DeviceProgram
from ...core.program import Constant
from ...core.views import Sizes, View, contiguous_strides
from ..elementwise.ascend import complex
from .axes import Axes, Axis, Kind
from .tiling.methods import Signals, Transform
from .tiling.plan import plan_launches, plan_transform
from .tiling.planes import PlanePlan, plan_planes
from .tiling.steps import MAX_TERMS, Memory, PlannedStep
from .tiling.transposes import plan_transpose

_SLABS_IN_L2 = 6  # the input and output of an axis, and what lies between them


def transform(program: DeviceProgram, x: View, out: View, axes: Axes, window: View | None = None) -> None:
    x, out, steps = axes.on_views(x, out)
    if axes.kind == Kind.FROM_HALF and not x.dtype.is_complex:
        real, x = x, program.temporary(x.shape, torch.complex64)
        complex(program, real, 0.0, x)
    x, out = _as_float32(program, _with_parts(x)), _with_parts(out)
    if len(steps) == 1 and steps[0].dim == len(out.shape) - 2:
        return _transform_axis(program, x, out, steps[0], window)
    most = program.soc.l2_bytes // (_SLABS_IN_L2 * FLOAT_BYTES)
    for source, target in _slabs(x, out, range(min(axis.dim for axis in steps)), most):
        with program.reusing_workspace():
            _transform_axes(program, source, target, steps)
    return None


def stft(program: DeviceProgram, signal: View, window: View, out: View, hop: int, axes: Axes) -> None:
    transform(program, signal.frames(window.numel, hop), out, axes, program.dense(window, torch.float32))


def _with_parts(x: View) -> View:
    return x.parts() if x.dtype.is_complex else x.as_strided((*x.shape, 1), (*x.strides, 1))


def _as_float32(program: DeviceProgram, x: View) -> View:
    """Return `x` as float32.

    Overlapping frames and expanded rows are cast once, however often they appear.
    """
    if x.dtype == torch.float32:
        return x
    if x.extent >= x.numel:
        return program.dense(x, torch.float32)
    return program.dense(x.flat(0, x.extent), torch.float32).as_strided(x.shape, x.strides)


def _slabs(x: View, out: View, dims: Sequence[int], most: int) -> Iterator[tuple[View, View]]:
    """Yield pieces of at most `most` floats, or as near to that as cutting the leading `dims` allows."""
    if out.numel <= most or not dims:
        yield x, out
        return
    dim, size = dims[0], out.shape[dims[0]]
    step = even_tile(size, max(most * size // out.numel, 1), 1)
    for start in range(0, size, step):
        yield from _slabs(x.narrow(dim, start, step), out.narrow(dim, start, step), dims[1:], most)


def _scratch(program: DeviceProgram, shape: Sizes) -> View:
    return program.workspace(math.prod(shape)).as_strided(shape, contiguous_strides(shape))


def _transform_axes(program: DeviceProgram, x: View, out: View, steps: Sequence[Axis]) -> None:
    rows, columns = len(out.shape) - 3, len(out.shape) - 2
    while steps:
        pair = {axis.dim: axis for axis in steps[:2]}
        planes = None
        if pair.keys() == {rows, columns} and x.is_contiguous:
            planes = plan_planes(
                math.prod(x.shape[:-3]), x.shape[-3:], pair[rows], pair[columns], program.soc
            )
        taken, steps = (steps[:2], steps[2:]) if planes else (steps[:1], steps[1:])
        shape = [*x.shape[:-1], 2]
        for axis in taken:
            shape[axis.dim] = axis.outputs
        target = _scratch(program, tuple(shape)) if steps else out
        with program.reusing_workspace():
            if planes:
                _transform_planes(program, x, target, planes)
            else:
                _transform_axis(program, x, target, taken[0])
        x = target


def _transform_planes(program: DeviceProgram, x: View, out: View, plan: PlanePlan) -> None:
    memory = {Memory.INPUT: x, Memory.OUTPUT: out}
    memory.update((step.writes, program.workspace(plan.floats)) for step in plan.launches[:-1])
    _launch(program, plan.launches, memory)


def _transform_axis(
    program: DeviceProgram, x: View, out: View, axis: Axis, window: View | None = None
) -> None:
    """Transform one axis of `x` into the contiguous `out`."""
    kind, dim, n, scale = axis
    rank, parts, inner = len(x.shape) - 1, x.shape[-1], math.prod(out.shape[dim + 1 : -1])
    if dim < rank - 1:
        x = x.permute([*range(dim), *range(dim + 1, rank), dim, rank])
    inverse, length = kind == Kind.FROM_HALF, x.shape[-2]
    # The cube reads and writes real samples in either order.
    by_columns = n <= MAX_TERMS and window is None
    source = _signals(program, x, by_columns and parts == 1)
    groups, rows = source.shape[:2]
    sample_stride = source.strides[2]
    if inverse and by_columns and FRACTAL <= inner == rows:
        sample_stride, inner = rows, 1
    job = Transform(
        n,
        Signals(groups, rows, length, *source.strides[:2]),
        scale,
        inverse,
        windowed=window is not None,
        two_sided=not kind.is_half,
        parts=1 if inverse else parts,
        sign=-1 if kind == Kind.BACKWARD else 1,
        sample_stride=sample_stride,
    )
    if 1 in (inner, axis.outputs):
        return _run(program, source, out, job, window)
    results = _scratch(program, (groups * rows // inner, inner, axis.outputs, out.shape[-1]))
    _run(program, source, results, job, window)
    return _transpose(program, results, out)


def _signals(program: DeviceProgram, x: View, may_be_columns: bool) -> View:
    """Return `x[..., length, parts]` as [groups, rows, floats].

    The kernels read any two batch strides in place, and signals that are columns through a transposition.
    Other layouts are copied first.
    """
    (length, parts), step = x.shape[-2:], x.strides[-2]
    levels = [(size, stride) for size, (stride,) in merged_axes(x.shape[:-2], x.strides[:-2])]
    (rows, row_stride), (groups, group_stride) = [*levels, (1, 0)][:2]
    are_rows = length == 1 or step == parts
    if len(levels) > 2 or not (are_rows or (row_stride == parts and step)):
        return _signals(program, program.dense(x, torch.float32), False)
    if are_rows or (may_be_columns and rows >= FRACTAL):
        return x.as_strided(
            (groups, rows, length * parts), (group_stride, row_stride, 1 if are_rows else step)
        )
    signals = _scratch(program, (groups, rows, length * parts))
    _transpose(program, x.as_strided((groups, length, rows, parts), (group_stride, step, parts, 1)), signals)
    return signals


def _transpose(program: DeviceProgram, source: View, target: View) -> None:
    """Transpose [matrices, rows, columns, parts] into the contiguous [matrices, columns, rows, parts]."""
    launch = plan_transpose(source.shape, source.strides[:2], program.soc)
    _launch(program, [launch], {Memory.INPUT: source, Memory.OUTPUT: target})


def _run(program: DeviceProgram, source: View, target: View, job: Transform, window: View | None) -> None:
    """Transform `source`, which is laid out as `_signals` returns it, into the contiguous `target`."""
    plan, (groups, rows) = plan_transform(job, program.soc), source.shape[:2]
    memory = {
        Memory.WINDOW: window,
        Memory.EVEN: program.workspace(plan.even_floats) if plan.even_floats else None,
        Memory.ODD: program.workspace(plan.odd_floats) if plan.odd_floats else None,
    }
    written = target.numel // (groups * rows)
    for group, row in itertools.product(range(0, groups, plan.groups), range(0, rows, plan.rows)):
        part = memory[Memory.INPUT] = source.narrow(0, group, plan.groups).narrow(1, row, plan.rows)
        signals = job.given._replace(groups=part.shape[0], rows=part.shape[1])
        memory[Memory.OUTPUT] = target.flat((group * rows + row) * written, signals.total * written)
        _launch(program, plan_launches(plan.method, job._replace(given=signals), program.soc), memory)


def _launch(
    program: DeviceProgram, launches: Sequence[PlannedStep], memory: Mapping[Memory, View | None]
) -> None:
    for step in launches:
        reads = [
            program.constant(read) if isinstance(read, Constant) else None if read is None else memory[read]
            for read in step.reads
        ]
        program.launch(step.kernel, step.cores, step.tiling, reads, (memory[step.writes],), step.ub_bytes)
