"""Launch the kernels of csrc/ascend/qr for tsqr and lstsq.

tsqr takes Cholesky QR or a tree of Householder QRs. It goes up a tree on the vector cores, and then down it
on the cube.
"""

import math

import torch

from ...ascend.device import DeviceProgram
from ...core.program import Copy
from ...core.views import View
from .ascend_blocked import multiply
from .ascend_cholesky import run_passes
from .joining import side_by_side
from .tiling.blocked import BatchStrides, plan_product
from .tiling.choice import choose_method
from .tiling.cholesky import CholeskyPlan
from .tiling.least_squares import plan_join, plan_substitution
from .tiling.level import LevelPlan
from .tiling.plan import MOST_TREE_COLUMNS, TsqrPlan


def tsqr(
    program: DeviceProgram, a: View, q: View, r: View, want_q: bool, block_size: int | None, unknowns: int = 0
) -> None:
    wide_q = program.writable(q, torch.float32) if want_q else None
    factor(program, a, wide_q, program.writable(r, torch.float32), block_size, unknowns)


def factor(
    program: DeviceProgram,
    a: View,
    q: View | None,
    r: View,
    block_size: int | None = None,
    unknowns: int = 0,
) -> None:
    """Factor `a`, of any layout, into contiguous float32 `q` and `r`.

    For a fit, `unknowns` counts the leading columns that are not right-hand sides. Cholesky QR then keeps the
    digits of their light rows.
    """
    *batch, rows, columns = a.shape
    if _is_too_wide(rows, columns):
        return _factor_wide(program, a, q, r, block_size, unknowns)
    plan = choose_method(math.prod(batch), rows, columns, q is not None, block_size, program.soc)
    if isinstance(plan, CholeskyPlan):
        return run_passes(
            program, plan.for_fit(unknowns) if unknowns else plan, program.dense(a, torch.float32), q, r
        )
    return _run_tree(program, plan, program.dense(a, torch.float32), q, r)


def _is_too_wide(rows: int, columns: int) -> bool:
    return columns > max(rows, MOST_TREE_COLUMNS)


def _factor_wide(
    program: DeviceProgram, a: View, q: View | None, r: View, block_size: int | None, unknowns: int
) -> None:
    """Factor the square on the left. The rest of R is Qᵀ times the rest of `a`."""
    *batch, rows, columns = a.shape
    matrices, a = math.prod(batch), program.dense(a, torch.float32)
    q = q or program.workspace(matrices * rows * rows)
    triangle = program.temporary((*batch, rows, rows), torch.float32)
    factor(program, a.narrow(-1, 0, rows), q, triangle, block_size, min(unknowns, rows))
    program.after.insert(0, Copy(triangle, r.narrow(-1, 0, rows)))
    whole = BatchStrides.dense(rows, columns)
    strides = BatchStrides.dense(rows, rows).transposed(), whole, whole
    tiling = plan_product(matrices, (rows, columns - rows, rows), strides, program.soc)
    multiply(program, tiling, q, a.narrow(-1, rows, columns), r.narrow(-1, rows, columns))


def joint_r(program: DeviceProgram, a: View, b: View, r: View) -> None:
    shape = (*a.shape[:-1], r.shape[-1])
    are_dense = all(x.dtype == r.dtype and x.is_contiguous and x.shape[:-2] == r.shape[:-2] for x in (a, b))
    # The left square of a wide matrix is copied before the first launch, so no launch may make the matrix.
    if are_dense and not _is_too_wide(*shape[-2:]):
        joint = program.temporary(shape, r.dtype)
        cores, tiling, ub_bytes = plan_join(math.prod(shape[:-1]), a.shape[-1], b.shape[-1], program.soc)
        program.launch("lstsq_join", cores, tiling, (a, b), (joint,), ub_bytes)
    else:
        joint = side_by_side(program, a, b, r)
    tsqr(program, joint, r, r, False, None, a.shape[-1])


def back_substitute(
    program: DeviceProgram,
    damped: View,
    plain: View | None,
    x: View,
    residuals: View,
    transposed: bool,
    least_value: float,
) -> None:
    plain_rows = None if plain is None else plain.shape[-2]
    cores, tiling, ub_bytes = plan_substitution(
        x.shape, damped.shape[-2], plain_rows, transposed, least_value, program.soc
    )
    results = [program.writable(result, torch.float32) for result in (x, residuals)]
    program.launch("lstsq_substitute", cores, tiling, (damped, plain or damped), results, ub_bytes)


def _run_tree(program: DeviceProgram, plan: TsqrPlan, a: View, q: View | None, r: View) -> None:
    scratch = program.workspace(plan.scratch_floats) if plan.scratch_floats else None
    if q is not None and plan.stacks_in_q:
        stacks = [q.flat(sum(plan.stack_floats[:i]), floats) for i, floats in enumerate(plan.stack_floats)]
    else:
        stacks = [program.workspace(floats) for floats in plan.stack_floats]
    own_qs = [program.workspace(plan.leaf_q_floats) if plan.leaf_q_floats else q, *stacks]
    for level, source, own_q, triangles in zip(plan.levels, [a, *stacks], own_qs, [*stacks, r], strict=True):
        _factor(program, level, source, own_q, triangles, scratch)

    parent_q = own_qs[-1]
    for depth, rebuild in reversed(list(enumerate(plan.rebuilds))):
        final_q = q
        if depth > 0 and scratch is not None:
            # Inner levels take turns at the two ends of the scratch buffer.
            floats = rebuild.tiling.level.floats
            final_q = scratch.flat(0 if depth % 2 else plan.scratch_floats - floats, floats)
        program.launch("tsqr_rebuild", rebuild.cores, rebuild.tiling, (own_qs[depth], parent_q), (final_q,))
        parent_q = final_q


def _factor(
    program: DeviceProgram, level: LevelPlan, a: View, q: View | None, r: View, scratch: View | None
) -> None:
    tiling, ub_bytes = level.tiling, level.tiling.ub_bytes
    if level.swept:
        program.launch_steps("tsqr_sweep", level.sweep_cores, tiling, (a,), (r, scratch), ub_bytes)
    else:
        program.launch("tsqr_factor", level.cores, tiling, (a,), (q, r, scratch), ub_bytes)
    if not tiling.q_on_cube or scratch is None:
        return
    parked = scratch.flat(0, level.parked_floats)
    amounts = scratch.flat(level.parked_floats, level.amounts_floats)
    steps = level.compact(program.soc)
    # The overlaps are kept in Q's memory until Q is written.
    for kernel, step, reads, result in (
        ("tsqr_overlaps", steps.overlaps, (parked,), q),
        ("tsqr_amounts", steps.amounts, (parked, q), amounts),
        ("tsqr_combine", steps.combine, (parked, amounts), q),
        ("tsqr_add_signs", steps.add_signs, (parked,), q),
    ):
        program.launch(kernel, step.cores, step.tiling, reads, (result,), step.ub_bytes)
