"""The plans of floor_mod and complex."""

from ...ascend.arithmetic import REPEAT_BYTES
from ...ascend.boxes import ElementType, Strides
from ...ascend.broadcast import BroadcastPlan, Kernel, plan_broadcast
from ...ascend.soc import Soc

# The number of scratch tiles of 32-bit values that each method in csrc/ascend/elementwise needs.
_PLANES = {
    **dict.fromkeys([ElementType.FLOAT32, ElementType.FLOAT16, ElementType.BFLOAT16], 10),
    **dict.fromkeys([ElementType.INT8, ElementType.UINT8, ElementType.INT16], 3),
    ElementType.INT32: 2,
    ElementType.INT64: 12,
}
_EXTRA_BYTES = 12 * REPEAT_BYTES  # gaps between the planes, and bit masks


def plan_floor_mod(
    shape: tuple[int, ...], strides: tuple[Strides, ...], element: ElementType, soc: Soc
) -> BroadcastPlan:
    kernel = Kernel("floor_mod", (element, element), element.size, 4 * _PLANES[element], _EXTRA_BYTES)
    return plan_broadcast(kernel, shape, strides, soc)


def plan_complex(
    shape: tuple[int, ...], strides: tuple[Strides, ...], parts: ElementType, soc: Soc
) -> BroadcastPlan:
    """Plan `complex`. The interleave needs as much scratch as it writes, and twice that to widen bfloat16."""
    result_bytes = 4 if parts == ElementType.FLOAT16 else 8
    scratch_bytes = 2 * result_bytes if parts == ElementType.BFLOAT16 else result_bytes
    return plan_broadcast(Kernel("complex", (parts, parts), result_bytes, scratch_bytes), shape, strides, soc)
