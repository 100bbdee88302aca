"""Launch the two general steps of tiling/blocked.py."""

from ...ascend.device import DeviceProgram
from ...core.views import View
from .tiling.blocked import BatchProductTiling, ColumnReduction, ColumnsTiling, plan_columns


def reduce_columns(
    program: DeviceProgram, tiling: ColumnsTiling, source: View, target: View, other: View | None = None
) -> None:
    """Reduce `source` to `target`. A difference also replaces `other` by `source` - `other`."""
    program.launch(
        "qr_reduce", tiling.cores(program.soc), tiling, (source,), (other, target), tiling.ub_bytes
    )


def sum_parts(program: DeviceProgram, matrices: int, parts: int, source: View, target: View) -> None:
    floats = target.numel // matrices
    tiling = plan_columns(matrices, parts, floats, ColumnReduction.TOTAL, program.soc, False)
    reduce_columns(program, tiling, source, target)


def multiply(program: DeviceProgram, tiling: BatchProductTiling, a: View, b: View, c: View) -> None:
    """Compute `c` = `a` `b`. With several parts, `c` is contiguous."""
    parts = program.workspace(tiling.parts * c.numel) if tiling.parts > 1 else c
    program.launch("qr_product", tiling.cores(program.soc), tiling, (a, b), (parts,))
    if tiling.parts > 1:
        sum_parts(program, tiling.matrices, tiling.parts, parts, c)
