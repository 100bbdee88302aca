"""The operands of an elementwise operator, of which one may be a Python number."""

from collections.abc import Sequence

import torch

from ...core.views import View, memory_order


def as_tensor(operand: torch.Tensor | float, dtype: torch.dtype) -> torch.Tensor:
    if isinstance(operand, torch.Tensor):
        return operand.to(dtype)
    exact = torch.int64 if isinstance(operand, int) and operand < 2**63 else torch.float64
    return torch.scalar_tensor(operand, dtype=exact, device="cpu").to(dtype)


def in_order_of(out: View, operands: Sequence[View | float]) -> tuple[View, Sequence[View | float]]:
    """Return `out` and the operands with their dimensions in the order that makes `out` contiguous."""
    if out.is_contiguous:
        return out, operands
    order = memory_order(out.strides)
    return out.permute(order), [x.permute(order) if isinstance(x, View) else x for x in operands]
