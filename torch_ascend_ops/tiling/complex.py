"""The plan of complex."""

import functools

from ..ascend.boxes import ElementType, Strides
from ..ascend.broadcast import BroadcastPlan, Kernel, plan_broadcast
from ..ascend.soc import Soc


@functools.lru_cache(maxsize=256)
def plan_complex(
    shape: tuple[int, ...], strides: tuple[Strides, ...], parts: ElementType, soc: Soc
) -> BroadcastPlan:
    """The interleave needs as much scratch as it writes; bfloat16 needs as much again to widen in."""
    result_bytes = 4 if parts == ElementType.FLOAT16 else 8
    scratch_bytes = 2 * result_bytes if parts == ElementType.BFLOAT16 else result_bytes
    return plan_broadcast(Kernel("complex", parts, result_bytes, scratch_bytes), shape, strides, soc)
