"""Launch the kernels of csrc/ascend/svd for svd and eigh.

Small matrices take one launch. A larger square takes block Jacobi, and tsqr reduces other shapes to a square.
"""

import torch

from ...ascend.device import DeviceProgram
from ...core.program import Constant
from ...core.views import View
from .ascend_blocks import solve_in_blocks
from .ascend_steps import factor_qr, launch, multiply, read, scratch, transposed, written
from .tiling.blocks import plan_orient
from .tiling.lanes import fits_lanes, lane_tables, plan_lanes

Factors = tuple[View, View] | None  # U and Vh, if they are wanted


def svd(program: DeviceProgram, a: View, u: View, s: View, vh: View, compute_uv: bool) -> None:
    rows, columns = a.shape[-2:]
    values = program.writable(s, torch.float32)
    flips = rows < columns and not fits_lanes(rows, columns, program.soc)
    matrices = read(program, transposed(a) if flips else a)
    if not compute_uv:
        _svd(program, matrices, values, None)
    elif flips:
        _svd_of_wide(program, matrices, written(program, transposed(u)), values, written(program, vh))
    else:
        _svd(program, matrices, values, (written(program, u), written(program, vh)))


def eigh(program: DeviceProgram, a: View, w: View, v: View, upper: bool, compute_v: bool) -> None:
    if not a.is_contiguous and transposed(a).is_contiguous:
        a, upper = transposed(a), not upper
    matrices, values = read(program, a), program.writable(w, torch.float32)
    if fits_lanes(a.shape[-1], a.shape[-1], program.soc):
        columns = written(program, v) if compute_v else None
        _solve_in_lanes(program, matrices, (values, columns, None), False, upper)
    else:
        rows = written(program, transposed(v)) if compute_v else None
        solve_in_blocks(program, matrices, values, rows, False, upper)


def _svd(program: DeviceProgram, a: View, s: View, factors: Factors) -> None:
    """Factor matrices that fit the lanes, or are not wide."""
    rows, columns = a.shape[-2:]
    u, vh = factors or (None, None)
    if fits_lanes(rows, columns, program.soc):
        _solve_in_lanes(program, a, (s, u, vh), True, False)
    elif rows == columns:
        scaled = solve_in_blocks(program, a, s, vh, True, False)
        if vh:
            # Unlike a division by the singular values, QR gives an orthonormal U at any rank.
            factor_qr(program, multiply(program, scaled, transposed(vh)), u)
    elif vh:
        multiply(program, *_svd_of_r(program, a, s, vh), u)
    else:
        _svd(program, factor_qr(program, a, None), s, None)


def _svd_of_r(program: DeviceProgram, tall: View, s: View, vh: View) -> tuple[View, View]:
    """Write S and Vh of tall matrices. Return Q and the U of R, whose product is their U."""
    q, small_u = scratch(program, *tall.shape), scratch(program, *vh.shape)
    _svd(program, factor_qr(program, tall, q), s, (small_u, vh))
    return q, small_u


def _svd_of_wide(program: DeviceProgram, tall: View, uh: View, s: View, vh: View) -> None:
    """Factor the transpose of `tall`. Vh is then the last product, and decides the signs."""
    q, small_v = _svd_of_r(program, tall, s, uh)
    multiply(program, transposed(small_v), transposed(q), vh)
    entries, _, count, length = vh.shape
    launch(program, plan_orient(entries * count, length, count, False, program.soc), (vh, None), (vh, uh))


def _solve_in_lanes(
    program: DeviceProgram, a: View, results: tuple[View | None, ...], singular: bool, upper: bool
) -> None:
    entries, _, rows, columns = a.shape
    plan = plan_lanes(entries, rows, columns, singular, results[1] is not None, program.soc)
    tables = program.constant(Constant(lane_tables, (plan.tiling.layout, rows < columns, upper)))
    program.launch("svd_lanes", plan.cores, plan.tiling, (a, tables), results, plan.ub_bytes)
