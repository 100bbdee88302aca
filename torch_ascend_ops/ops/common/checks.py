"""Argument checks shared by the operators. They run on symbolic sizes too."""

from collections.abc import Sequence

import torch

from ...backends.selection import runs_on_ascend
from ...core.dtypes import DOUBLES
from ...core.errors import ArgumentTypeError, ArgumentValueError


def check_dtype(operator: str, name: str, tensor: torch.Tensor, admitted: Sequence[torch.dtype]) -> None:
    if not isinstance(tensor, torch.Tensor):
        raise ArgumentTypeError(f"{operator}: {name} must be a tensor; got {type(tensor).__name__}")
    if tensor.dtype not in admitted:
        choices = ", ".join(str(dtype).removeprefix("torch.") for dtype in admitted)
        raise ArgumentTypeError(f"{operator}: {name} must be one of {choices}; got {tensor.dtype}")


def check_precision(operator: str, name: str, dtype: torch.dtype, placed: torch.Tensor) -> None:
    if dtype in DOUBLES and runs_on_ascend(placed):
        raise ArgumentTypeError(f"{operator}: Ascend has no float64 unit; got {dtype} for {name}")


def check_same_device(operator: str, names: str, first: torch.Tensor, second: torch.Tensor) -> None:
    if not (first.is_cpu and second.is_cpu) and first.device != second.device:
        raise ArgumentValueError(
            f"{operator}: {names} must be on one device; got {first.device} and {second.device}"
        )


def check_not_traced(operator: str, name: str, number: object) -> None:
    """Refuse a size that torch.jit.trace has made a tensor.

    The dispatcher would record its value as a constant.
    """
    if isinstance(number, torch.Tensor) and torch.jit.is_tracing():  # type: ignore[attr-defined]
        raise RuntimeError(
            f"{operator}: torch.jit.trace would freeze {name}; use torch.export, or trace PyTorch's own "
            "function and run the result inside accelerate()"
        )


def broadcast(operator: str, names: str, first: Sequence[int], second: Sequence[int]) -> Sequence[int]:
    """Return what torch.broadcast_shapes does, at a fraction of its cost."""
    if len(first) == len(second) and first == second:
        return first
    longer, shorter = (first, second) if len(first) >= len(second) else (second, first)
    shape = list(longer)
    for axis, size in enumerate(shorter, len(longer) - len(shorter)):
        if _is_plain_one(size):
            continue
        if _is_plain_one(shape[axis]):
            shape[axis] = size
        elif size != shape[axis] and size != 1:
            if shape[axis] != 1:
                raise ArgumentValueError(
                    f"{operator}: {names} must broadcast; got {tuple(first)} and {tuple(second)}"
                )
            shape[axis] = size
    return tuple(shape)


def _is_plain_one(size: int) -> bool:
    # This test comes first because it asks nothing of a symbolic size, which may depend on data.
    return isinstance(size, int) and size == 1
