"""The plan of floor_mod."""

import functools

from ....ascend.arithmetic import BLOCK_BYTES
from ....ascend.boxes import ElementType, Strides
from ....ascend.broadcast import BroadcastPlan, Kernel, plan_broadcast
from ....ascend.soc import Soc

# Tiles of 32-bit values that each method of csrc/ascend/elementwise works in.
_PLANES = {
    **dict.fromkeys([ElementType.FLOAT32, ElementType.FLOAT16, ElementType.BFLOAT16], 10),
    **dict.fromkeys([ElementType.INT8, ElementType.UINT8, ElementType.INT16], 3),
    ElementType.INT32: 2,
    ElementType.INT64: 12,
}
_BIT_MASK_BYTES = 3 * BLOCK_BYTES


@functools.lru_cache(maxsize=256)
def plan_floor_mod(
    shape: tuple[int, ...], strides: tuple[Strides, ...], element: ElementType, soc: Soc
) -> BroadcastPlan:
    kernel = Kernel("floor_mod", element, element.size, 4 * _PLANES[element], _BIT_MASK_BYTES)
    return plan_broadcast(kernel, shape, strides, soc)
