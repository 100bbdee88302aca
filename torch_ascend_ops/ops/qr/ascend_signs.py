"""Launch the kernels that find LAPACK's signs."""

import math

import torch

from ...ascend.device import DeviceProgram
from ...core.views import View
from .ascend_blocked import multiply, reduce_columns
from .tiling.blocked import SIDE, BatchStrides, ColumnReduction, plan_columns, plan_product
from .tiling.signs import PANEL_UB_BYTES, SMALL_UB_BYTES, SignsTiling


def lapack_signs(program: DeviceProgram, a: View, r: View, signs: View) -> None:
    *batch, rows, columns = a.shape
    # The columns after the square do not change the signs.
    columns = min(rows, columns)
    a, r = (program.dense(each.narrow(-1, 0, columns), torch.float32) for each in (a, r))
    soc, tiling = program.soc, SignsTiling(math.prod(batch), rows, columns)
    matrices, cores = tiling.matrices, min(tiling.matrices, soc.vector_cores)
    if tiling.suits_scalar_unit(soc):
        return program.launch("signs_small", cores, tiling, (a, r), (signs,), SMALL_UB_BYTES)
    kind, tails = ColumnReduction.LARGEST_MAGNITUDE, None
    largest, notes = (program.workspace(matrices * count * columns) for count in (1, 1 + tiling.panels))
    reduce_columns(program, plan_columns(matrices, columns, columns, kind, soc, False), r, largest)
    if rows > columns:
        under = plan_columns(matrices, rows - columns, columns, kind, soc, True)
        tails, tiling = program.workspace(under.results), tiling._replace(bands=under.bands)
        reduce_columns(
            program, under._replace(matrix_stride=rows * columns), a.narrow(-2, columns, rows), tails
        )
    _eliminate(program, tiling, (a, r, largest), notes)
    return program.launch("signs_finish", cores, tiling, (r, notes, tails), (signs,), tiling.finish_ub_bytes)


def _eliminate(program: DeviceProgram, tiling: SignsTiling, reads: tuple[View, ...], notes: View) -> None:
    matrices, size = tiling.matrices, tiling.columns
    shapes = (size, SIDE), (SIDE, size), (size, size)
    lower, upper, changes = (
        program.workspace(matrices * rows * columns) if size > SIDE else None for rows, columns in shapes
    )
    for step in range(tiling.panels):
        done = step * SIDE
        if step and lower and upper and changes:
            strides = tuple(BatchStrides.dense(*shape) for shape in shapes)
            product = plan_product(matrices, (size - done, size - done, SIDE), strides, program.soc)
            corners = zip((lower, upper, changes), (done * SIDE, done, done * size + done), strict=True)
            views = (view.flat(start, view.numel - start) for view, start in corners)
            multiply(program, product._replace(adds_to_c=step > 1), *views)
        cores = min(matrices * (2 * (tiling.panels - step) - 1), program.soc.vector_cores)
        panel = tiling._replace(step=step)
        program.launch("signs_panel", cores, panel, (*reads, changes), (lower, upper, notes), PANEL_UB_BYTES)
