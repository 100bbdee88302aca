"""ssbmv by csrc/ascend/band."""

from ...ascend.device import DeviceProgram
from ...ascend.operands import ELEMENT_TYPES, readable, strides_as
from ...core.views import View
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
    a = a.narrow(-2, a.shape[-2] - diagonals if upper else 0, diagonals)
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
