"""Handing broadcast operands to a kernel without expanding them."""

import dataclasses
from collections.abc import Callable, Sequence

import torch

from .boxes import ElementType, Strides, packed_strides
from .broadcast import BroadcastPlan
from .device import Device
from .soc import Soc

ELEMENT_TYPES = {getattr(torch, element.name.lower()): element for element in ElementType}
Planner = Callable[[tuple[int, ...], tuple[Strides, ...], ElementType, Soc], BroadcastPlan]


def strides_as(tensor: torch.Tensor, shape: Sequence[int], dtype: torch.dtype) -> Strides:
    """The strides with which `tensor` is read as `shape`; a change of dtype packs it."""
    own = (stride * (size > 1) for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    strides = (*[0] * (len(shape) - tensor.dim()), *own)
    return strides if tensor.dtype == dtype else packed_strides(shape, strides)


def readable(
    device: Device, tensor: torch.Tensor, dtype: torch.dtype, packed: bool, whole_dims: int = 0
) -> torch.Tensor:
    """`tensor` itself, or a contiguous copy that expands only its last `whole_dims` dimensions."""
    if tensor.dtype == dtype and not packed:
        return tensor
    sizes = [size if stride else 1 for size, stride in zip(tensor.shape, tensor.stride(), strict=True)]
    outside = tensor.dim() - whole_dims
    return device.dense(
        tensor.as_strided((*sizes[:outside], *tensor.shape[outside:]), tensor.stride()), dtype
    )


def launch_broadcast(
    device: Device,
    planner: Planner,
    operands: Sequence[torch.Tensor],
    operand_dtype: torch.dtype,
    shape: Sequence[int],
    dtype: torch.dtype,
) -> torch.Tensor:
    strides = tuple(strides_as(operand, shape, operand_dtype) for operand in operands)
    plan = planner(tuple(shape), strides, ELEMENT_TYPES[operand_dtype], device.soc)
    reads = [
        None if _by_value(operand) else readable(device, operand, operand_dtype, packed)
        for operand, packed in zip(operands, plan.packed, strict=True)
    ]
    first, second = (_bits(operand.to(operand_dtype)) if _by_value(operand) else 0 for operand in operands)
    tiling = (
        dataclasses.replace(plan.tiling, first_value=first, second_value=second)
        if first or second
        else plan.tiling
    )
    out = device.output(shape, dtype)
    device.launch(plan.kernel, plan.cores, tiling, reads=reads, writes=(out,))
    return out


def _by_value(operand: torch.Tensor) -> bool:
    """A 0-dim CPU operand travels inside the tiling."""
    return operand.is_cpu and operand.dim() == 0


def _bits(scalar: torch.Tensor) -> int:
    return int.from_bytes(scalar.as_strided((1,), (1,)).view(torch.uint8).tolist(), "little")
