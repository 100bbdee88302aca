"""Launch the kernels of csrc/ascend/band for ssbmv and solveh_banded."""

import math

import torch

from ...ascend.device import DeviceProgram, Views
from ...ascend.operands import ELEMENT_TYPES, readable, strides_as
from ...core.views import View
from .storage import used_diagonals
from .tiling import pieces, solve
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
    """Solve with a system in each lane, or with a piece of one, whichever is estimated to be faster."""
    *batch, n = out.shape
    a = used_diagonals(a, n, upper)
    diagonals, steps = a.shape[-2], strides_as(a, (*batch, *a.shape[-2:]), a.dtype)
    own = [dim for dim in range(len(batch)) if steps[dim]]
    others = [dim for dim in range(len(batch)) if not steps[dim]]
    matrices, sides = (math.prod(batch[dim] for dim in dims) for dims in (own, others))
    sides_first = out.permute((*others, *own, len(batch))).is_contiguous
    order = (*others, *own, len(batch)) if sides_first else (*own, *others, len(batch))
    a = a.as_strided(
        (*[batch[dim] for dim in own], diagonals, n), (*[steps[dim] for dim in own], *steps[-2:])
    )
    a = program.dense(a, torch.float32)
    b = program.dense(
        b.as_strided(out.shape, strides_as(b, out.shape, b.dtype)).permute(order), torch.float32
    )
    out = program.writable(out.permute(order), torch.float32)

    strides = (n, matrices * n) if sides_first else (sides * n, n)
    soc, systems = program.soc, solve.Systems(n, diagonals - 1, upper, matrices, sides, *strides)
    in_doubt = None
    if pieces.are_faster(systems, soc):
        in_doubt = program.workspace(1)
        _solve_in_pieces(program, a, b, out, systems, in_doubt)
    _solve_in_lanes(program, a, b, out, systems, in_doubt)


def _launch(program: DeviceProgram, step: solve.Step, reads: Views, writes: Views) -> None:
    program.launch(step.kernel, step.cores, step.tiling, reads, writes, step.ub_bytes)


def _solve_in_pieces(
    program: DeviceProgram, a: View, b: View, out: View, systems: solve.Systems, in_doubt: View
) -> None:
    for plan in pieces.plan_slabs(systems, program.soc):
        with program.reusing_workspace():
            workspace = program.workspace(plan.workspace_floats)
        _launch(program, plan.pieces, [a, b], [workspace, None])
        for merge in plan.merges:
            _launch(program, merge, [], [workspace])
        _launch(program, plan.pieces, [a, b], [workspace, out])
        _launch(program, plan.check, [workspace], [in_doubt])


def _solve_in_lanes(
    program: DeviceProgram, a: View, b: View, out: View, systems: solve.Systems, flag: View | None
) -> None:
    """Factor each matrix once, and substitute. With a flag, the launches run only if it is raised."""
    size, slab = (systems.k + 1) * systems.n, solve.slab_matrices(systems, program.soc)
    for first in range(0, systems.matrices, slab):
        count, start = min(slab, systems.matrices - first), first * systems.matrix_stride
        plan = solve.plan_slab(systems, count, flag is not None, program.soc)
        given, wanted = (x.flat(start, x.numel - start) for x in (b, out))
        with program.reusing_workspace():
            band, x = program.workspace(plan.band_floats), program.workspace(plan.side_floats)
        matrices = a.flat(first * size, count * size)
        if paired := plan.paired(program.soc):
            _launch(program, paired[0], [flag, matrices, given], [band, x])
            _launch(program, paired[1], [flag], [band, x])
        else:
            _launch(program, plan.turn_band, [flag, matrices], [band])
            _launch(program, plan.factor, [flag], [band])
            _launch(program, plan.turn_sides, [flag, given], [x])
            _launch(program, plan.substitute, [flag, band], [x])
        _launch(program, plan.turn_back, [flag, x], [wanted])
