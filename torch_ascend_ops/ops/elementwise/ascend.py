"""Launch the kernels of csrc/ascend/elementwise for floor_mod and complex."""

from collections.abc import Callable, Sequence

import torch

from ...ascend.broadcast import BroadcastPlan
from ...ascend.device import DeviceProgram
from ...ascend.operands import ELEMENT_TYPES, readable, strides_as
from ...core.views import View
from .operands import bits_of, in_order_of
from .tiling import plan_complex, plan_floor_mod


def floor_mod(program: DeviceProgram, a: View | float, b: View | float, out: View) -> None:
    _launch(program, plan_floor_mod, (a, b), out.dtype, out)


def complex(program: DeviceProgram, real: View, imag: View | float, out: View) -> None:
    parts = torch.promote_types(real.dtype, imag.dtype) if isinstance(imag, View) else out.dtype.to_real()
    _launch(program, plan_complex, (real, imag), parts, out)


def _launch(
    program: DeviceProgram,
    planner: Callable[..., BroadcastPlan],
    operands: Sequence[View | float],
    dtype: torch.dtype,
    out: View,
) -> None:
    """Plan and launch an elementwise kernel. An operand that is a number is passed inside the tiling."""
    out, operands = in_order_of(out, operands)
    strides = [
        strides_as(x, out.shape, dtype) if isinstance(x, View) else (0,) * len(out.shape) for x in operands
    ]
    plan = planner(out.shape, tuple(strides), ELEMENT_TYPES[dtype], program.soc)
    reads = [
        readable(program, x, dtype, packed) if isinstance(x, View) else None
        for x, packed in zip(operands, plan.packed, strict=True)
    ]
    first, second = [0 if isinstance(x, View) else bits_of(x, dtype) for x in operands]
    tiling = plan.tiling._replace(first_value=first, second_value=second) if first or second else plan.tiling
    program.launch(plan.kernel, plan.cores, tiling, reads, (out,), plan.ub_bytes)
