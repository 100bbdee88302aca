"""Launch the kernels of csrc/ascend/band for ssbmv and solveh_banded."""

import math

import torch

from ...ascend.device import DeviceProgram, Views
from ...ascend.operands import ELEMENT_TYPES, readable, strides_as
from ...core.views import View
from .storage import used_diagonals
from .tiling import solve
from .tiling.plan import plan_ssbmv
from .tiling.problem import Problem


def ssbmv(
    program: DeviceProgram,
    a: View,
    x: View,
    y: View | None,
    out: View,
    alpha: float,
    beta: float,
    upper: bool,
) -> None:
    y = None if beta == 0 else y
    shape, dtype = out.shape, out.dtype
    *batch, n = shape
    diagonals = 1 if alpha == 0 else min(a.shape[-2], n)
    a = used_diagonals(a, diagonals, upper)
    strides = (
        strides_as(a, (*batch, diagonals, n), dtype),
        strides_as(x, shape, dtype),
        (0,) * len(shape) if y is None else strides_as(y, shape, dtype),
    )
    problem = Problem(tuple(batch), n, diagonals, upper, ELEMENT_TYPES[dtype], strides)
    plan = plan_ssbmv(problem, program.soc)
    reads: list[View | None] = []
    for index, operand in enumerate((a, x, y)):
        packed = index in plan.packed
        whole_dims = len(problem.entry_shape(index)) if packed else 0
        reads.append(None if operand is None else readable(program, operand, dtype, packed, whole_dims))
    tiling = plan.tiling._replace(alpha=alpha, beta=0.0 if y is None else beta)
    program.launch(plan.kernel, plan.cores, tiling, reads, (out,), plan.ub_bytes)


def solveh_banded(program: DeviceProgram, a: View, b: View, out: View, upper: bool) -> None:
    """Factor each matrix once, and substitute.

    If a matrix has many right-hand sides, those fill the lanes of its substitution.
    """
    *batch, n = out.shape
    a = used_diagonals(a, n, upper)
    diagonals, steps = a.shape[-2], strides_as(a, (*batch, *a.shape[-2:]), a.dtype)
    own = [dim for dim in range(len(batch)) if steps[dim]]
    others = [dim for dim in range(len(batch)) if not steps[dim]]
    matrices, sides = (math.prod(batch[dim] for dim in dims) for dims in (own, others))
    sides_first = out.permute((*others, *own, len(batch))).is_contiguous
    order = (*others, *own, len(batch)) if sides_first else (*own, *others, len(batch))
    matrix_stride, side_stride = (n, matrices * n) if sides_first else (sides * n, n)
    a = a.as_strided(
        (*[batch[dim] for dim in own], diagonals, n), (*[steps[dim] for dim in own], *steps[-2:])
    )
    a = program.dense(a, torch.float32)
    b = program.dense(
        b.as_strided(out.shape, strides_as(b, out.shape, b.dtype)).permute(order), torch.float32
    )
    out = program.writable(out.permute(order), torch.float32)

    def launch(step: solve.Step, reads: Views, writes: Views) -> None:
        program.launch(step.kernel, step.cores, step.tiling, reads, writes, step.ub_bytes)

    soc, slab, size = program.soc, solve.slab_matrices(matrices, program.soc), diagonals * n
    shared = sides > min(slab, solve.MOST_LANES)
    strides = (matrix_stride, side_stride) if shared else (side_stride, matrix_stride)
    for first in range(0, matrices, slab):
        count = min(slab, matrices - first)
        groups, lanes = (count, sides) if shared else (sides, count)
        pitches = solve.pitch_of(count), solve.pitch_of(lanes)
        untiled = solve.SolveTiling(n, lanes, groups, *pitches, diagonals - 1, upper, shared)
        given, wanted = (x.flat(first * matrix_stride, x.numel - first * matrix_stride) for x in (b, out))
        with program.reusing_workspace():
            band = program.workspace((size + n) * pitches[0])  # the pivots follow it
            x = program.workspace(groups * n * pitches[1])
        launch(
            solve.plan_turn((1, count, size), (0, size), False, soc),
            [a.flat(first * size, count * size)],
            [band],
        )
        launch(solve.plan_factor(untiled._replace(lanes=count, groups=1), soc), [], [band])
        launch(solve.plan_turn((groups, lanes, n), strides, False, soc), [given], [x])
        launch(solve.plan_substitution(untiled, soc), [band], [x])
        launch(solve.plan_turn((groups, lanes, n), strides, True, soc), [x], [wanted])
