"""The steps of lstsq that only Ascend uses, and their launches: mainly those of projection."""

import math
from typing import cast

import torch

from ...ascend.device import Device, DeviceProgram, ascend_only
from ...backends.selection import backend_of, call_context
from ...core.backend import Call, Output, Prepared
from ...core.cache import cached_by_layout
from ...core.views import View
from ..common.operator import prepare
from .ascend import factor, tsqr
from .ascend_blocked import multiply, reduce_columns
from .tiling.blocked import SIDE
from .tiling.projection import (
    CORRECTION_UB_BYTES,
    PANEL_UB_BYTES,
    TriangleTiling,
    plan_known_terms,
    plan_projection,
    prefers_panels,
    prefers_projection,
)


def is_faster_by_projection(a: torch.Tensor, b: torch.Tensor, groups: int, group_sides: int) -> bool:
    matrices = math.prod(torch.broadcast_shapes(a.shape[:-2], b.shape[:-2]))
    soc = cast(Device, backend_of(a)).soc
    return prefers_projection(matrices, *a.shape[-2:], b.shape[-1], groups, group_sides, soc)


def is_faster_in_panels(r: torch.Tensor, c: torch.Tensor) -> bool:
    return prefers_panels(math.prod(c.shape[:-2]), c.shape[-2], c.shape[-1], cast(Device, backend_of(r)).soc)


def _prepare_factors(matrix: torch.Tensor, unknowns: int, want_q: bool) -> Prepared:
    """Prepare tsqr's results for a matrix whose leading columns are the `unknowns` of a fit."""
    *batch, rows, columns = matrix.shape
    shapes = (*batch, rows, min(rows, columns)) if want_q else (0,), (*batch, min(rows, columns), columns)
    outputs = tuple(Output(shape, matrix.dtype) for shape in shapes)
    return prepare("lstsq", ascend_only(tsqr), Call((matrix,), outputs, (want_q, None, unknowns)))


def _prepare_projection(a: torch.Tensor, b: torch.Tensor) -> Prepared:
    """Prepare R, Qᵀb and the squared norms of b - Q Qᵀb, in float32. `a` and `b` have the same batch."""
    batch, unknowns, sides = a.shape[:-2], a.shape[-1], b.shape[-1]
    shapes = (*batch, unknowns, unknowns), (*batch, unknowns, sides), (*batch, sides)
    outputs = tuple(Output(shape, torch.float32) for shape in shapes)
    return prepare("lstsq", ascend_only(_project), Call((a, b), outputs))


def _project(program: DeviceProgram, a: View, b: View, r: View, inside: View, outside: View) -> None:
    *batch, rows, unknowns = a.shape
    plan = plan_projection(math.prod(batch), rows, unknowns, b.shape[-1], program.soc)
    q, b = program.workspace(a.numel), program.dense(b, torch.float32)
    with program.reusing_workspace():
        factor(program, a, q, r, unknowns=unknowns)
    with program.reusing_workspace():
        multiply(program, plan.inside, q, b, inside)
    # Subtracting the squared norms of b and Qᵀb would lose the digits of a small misfit.
    misfit, bands = program.workspace(b.numel), program.workspace(plan.misfits.results)
    multiply(program, plan.fitted, q, inside, misfit)
    reduce_columns(program, plan.misfits, b, bands, misfit)
    # Q is orthogonal only to within rounding, so heavy rows of b leak into the small elements of Qᵀb and
    # into the misfit. Projecting the misfit finds that leak.
    leak, correction = program.workspace(inside.numel), plan.correction
    multiply(program, plan.inside, q, misfit, leak)
    cores = correction.cores(program.soc)
    program.launch("lstsq_correct", cores, correction, (leak, bands), (inside, outside), CORRECTION_UB_BYTES)


def _prepare_triangle(
    r: torch.Tensor,
    c: torch.Tensor,
    misfits: torch.Tensor | None,
    transposed: bool,
    least_value: float,
    dtype: torch.dtype,
) -> Prepared:
    """Prepare the solution and a copy of the misfits, if any. Both are NaN where lstsq's rule says so."""
    outputs = Output(c.shape, dtype), Output((0,) if misfits is None else misfits.shape, dtype)
    return prepare("lstsq", ascend_only(_solve), Call((r, c, misfits), outputs, (transposed, least_value)))


def _solve(
    program: DeviceProgram,
    r: View,
    c: View,
    misfits: View | None,
    x: View,
    residuals: View,
    transposed: bool,
    least_value: float,
) -> None:
    *batch, size, sides = c.shape
    tiling = TriangleTiling(math.prod(batch), sides, size, 0, transposed, least_value**-2)
    r, c, x = (
        program.dense(r, torch.float32),
        program.dense(c, torch.float32),
        program.writable(x, torch.float32),
    )
    solvable, most = program.workspace(tiling.matrices), program.soc.vector_cores
    written = misfits and program.writable(residuals, torch.float32), solvable
    cores = min(tiling.matrices, most)
    program.launch("lstsq_solvability", cores, tiling, (r, c, misfits), written, tiling.test_ub_bytes)
    sums = program.workspace(tiling.matrices * SIDE * sides) if size > SIDE else None
    tops = range(0, size, SIDE)
    for top in tops if transposed else reversed(tops):
        end = min(top + SIDE, size)
        first, known = (0, top) if transposed else (end, size - end)
        if sums and known:
            corner = r.narrow(-1, top, SIDE) if transposed else r.narrow(-2, top, SIDE).narrow(-1, end, size)
            product = plan_known_terms(tiling, end - top, known, program.soc)
            multiply(program, product, corner, x.narrow(-2, first, known), sums)
        reads, panel = (solvable, r, c, sums if known else None), tiling._replace(panel=top // SIDE)
        program.launch("lstsq_panel", min(tiling.panel_items, most), panel, reads, (x,), PANEL_UB_BYTES)


factor_fit = cached_by_layout("lstsq", _prepare_factors, call_context)
project = cached_by_layout("lstsq", _prepare_projection, call_context)
solve_triangle = cached_by_layout("lstsq", _prepare_triangle, call_context)
