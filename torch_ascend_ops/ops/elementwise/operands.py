"""The operands of an elementwise operator, of which one may be a Python number."""

import ctypes
from collections.abc import Sequence
from typing import Any

import torch

from ...core.views import View, memory_order


def as_tensor(operand: torch.Tensor | complex, dtype: torch.dtype) -> torch.Tensor:
    if isinstance(operand, torch.Tensor):
        return operand.to(dtype)
    exact = torch.complex128 if isinstance(operand, complex) else torch.float64
    if isinstance(operand, int) and operand < 2**63:
        exact = torch.int64
    return torch.scalar_tensor(operand, dtype=exact, device="cpu").to(dtype)


def bits_of(number: complex, dtype: torch.dtype) -> int:
    scalar = as_tensor(number, dtype)
    return int.from_bytes(ctypes.string_at(scalar.data_ptr(), dtype.itemsize), "little")


def in_order_of(out: View, operands: Sequence[Any]) -> tuple[View, Sequence[Any]]:
    """Return `out` and the operands with their dimensions in the order that makes `out` contiguous."""
    if out.is_contiguous:
        return out, operands
    order = memory_order(out.strides)
    return out.permute(order), [x.permute(order) if isinstance(x, View) else x for x in operands]
