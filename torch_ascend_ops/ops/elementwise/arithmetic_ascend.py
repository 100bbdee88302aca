"""Plan and launch csrc/ascend/elementwise/arithmetic.asc. Each operand is read in its own dtype."""

import enum
from typing import NamedTuple

import torch

from ...ascend.arithmetic import REPEAT_BYTES
from ...ascend.boxes import ElementType, Strides
from ...ascend.broadcast import BroadcastPlan, BroadcastTiling, Kernel, plan_broadcast
from ...ascend.device import DeviceProgram
from ...ascend.operands import ELEMENT_TYPES, readable, strides_as
from ...ascend.soc import Soc
from ...ascend.structs import U32
from ...core.views import View
from .operands import bits_of, in_order_of

Operand = View | complex
Flags = tuple[bool, bool]  # for each operand, whether it is read as its conjugate

_READ_AS_STORED = (torch.float16, torch.bfloat16, torch.float32, torch.complex32, torch.complex64)


class ComplexMethod(enum.IntEnum):
    PRODUCT = 0
    PRODUCT_BY_REAL = 1
    QUOTIENT = 2
    QUOTIENT_BY_REAL = 3
    MODULUS = 4
    ANGLE = 5
    DIRECTION = 6
    EXPONENTIAL = 7
    POLAR = 8


# The number of scratch tiles of floats that each method needs.
_PLANES = dict(zip(ComplexMethod, (9, 4, 9, 7, 5, 6, 5, 8, 8), strict=True))
_TABLE_BYTES = 3 * REPEAT_BYTES  # for the bits of 1 / 2π, which follow the last plane


class ComplexTiling(NamedTuple):
    broadcast: BroadcastTiling
    method: U32
    result_type: U32
    conjugated: U32


def plan_arithmetic(
    method: ComplexMethod,
    shape: tuple[int, ...],
    strides: tuple[Strides, ...],
    operands: tuple[ElementType, ...],
    result: ElementType,
    soc: Soc,
) -> BroadcastPlan:
    """Plan the tiles. The scratch has a byte of masks for each element, and a repeat before each plane."""
    planes = _PLANES[method]
    constant_bytes = (planes + 1) * REPEAT_BYTES + _TABLE_BYTES
    kernel = Kernel("complex_arithmetic", operands, result.size, 4 * planes + 1, constant_bytes)
    return plan_broadcast(kernel, shape, strides, soc)


def mul(program: DeviceProgram, a: Operand, b: Operand, out: View, conjugated: Flags) -> None:
    if not _dtype_read(a).is_complex:
        a, b, conjugated = b, a, (conjugated[1], conjugated[0])
    method = ComplexMethod.PRODUCT if _dtype_read(b).is_complex else ComplexMethod.PRODUCT_BY_REAL
    _launch(program, method, (a, b), out, conjugated)


def div(program: DeviceProgram, a: Operand, b: Operand, out: View, conjugated: Flags) -> None:
    method = ComplexMethod.QUOTIENT if _dtype_read(b).is_complex else ComplexMethod.QUOTIENT_BY_REAL
    _launch(program, method, (a, b), out, conjugated)


def reciprocal(program: DeviceProgram, z: View, out: View) -> None:
    _launch(program, ComplexMethod.QUOTIENT, (1.0, z), out)


def polar(program: DeviceProgram, modulus: View, angle: View, out: View) -> None:
    _launch(program, ComplexMethod.POLAR, (modulus, angle), out)


def of_complex(method: ComplexMethod, program: DeviceProgram, z: View, out: View) -> None:
    _launch(program, method, (z,), out)


def _dtype_read(operand: Operand) -> torch.dtype:
    if not isinstance(operand, View):
        return torch.complex64 if isinstance(operand, complex) else torch.float32
    if operand.dtype in _READ_AS_STORED:
        return operand.dtype
    return torch.complex64 if operand.dtype.is_complex else torch.float32


def _launch(
    program: DeviceProgram,
    method: ComplexMethod,
    operands: tuple[Operand, ...],
    out: View,
    conjugated: Flags = (False, False),
) -> None:
    out, ordered = in_order_of(out, operands)
    typed = [(x, _dtype_read(x)) for x in ordered]
    strides = [
        strides_as(x, out.shape, dtype) if isinstance(x, View) else (0,) * len(out.shape)
        for x, dtype in typed
    ]
    elements, result = tuple(ELEMENT_TYPES[dtype] for _, dtype in typed), ELEMENT_TYPES[out.dtype]
    plan = plan_arithmetic(method, out.shape, tuple(strides), elements, result, program.soc)
    reads: list[View | None] = [None, None]
    values = [0, 0]
    for side, ((x, dtype), packed) in enumerate(zip(typed, plan.packed, strict=True)):
        if isinstance(x, View):
            # A copy is made of the real view, because CANN copies strided complex tensors slowly.
            reads[side] = readable(program, x.parts(), dtype.to_real(), packed)
        else:
            values[side] = bits_of(x, dtype)
    tiles = plan.tiling._replace(first_value=values[0], second_value=values[1])
    tiling = ComplexTiling(tiles, method, result, conjugated[0] + 2 * conjugated[1])
    program.launch(plan.kernel, plan.cores, tiling, reads, (out,), plan.ub_bytes)
