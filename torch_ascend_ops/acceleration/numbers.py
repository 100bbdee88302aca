"""PyTorch wraps a number in a tensor, which reaches Python as the number and cannot go back as one."""

from typing import Any

import torch


def as_tensors(a: Any, b: Any) -> tuple[torch.Tensor, ...]:
    """Two operands that promote as they did."""
    if isinstance(a, torch.Tensor) and isinstance(b, torch.Tensor):
        return a, b
    dtype, wide = torch.result_type(a, b), [x if isinstance(x, torch.Tensor) else _widest(x) for x in (a, b)]
    if torch.uint64 not in (x.dtype for x in wide) and torch.result_type(*wide) == dtype:
        return tuple(wide)
    return tuple(x if x is given else x.to(dtype) for x, given in zip(wide, (a, b), strict=True))


def _widest(number: Any) -> torch.Tensor:
    if isinstance(number, bool):
        dtype = torch.bool
    elif isinstance(number, int):
        dtype = torch.int64 if number < 2**63 else torch.uint64
    else:
        dtype = torch.float64 if isinstance(number, float) else torch.complex128
    return torch.full((), number, dtype=dtype, device="cpu")
