"""`out=` and in-place forms, from the form that returns new tensors."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from .layouts import is_dense


def into_outputs(
    substitute: Callable[..., Any], *, casts: bool = False, resizes_contiguous: bool = False
) -> Callable[..., Any]:
    """For an overload whose only keywords are its outputs."""

    def written(*args: Any, **outputs: torch.Tensor) -> Any:
        results = substitute(*args)
        pairs = list(zip(outputs.values(), results if len(outputs) > 1 else [results], strict=True))
        for out, result in pairs:
            _check_fit(out, result, args, casts)
        for out, result in pairs:
            if out.shape != result.shape:
                out.resize_(result.shape)
                if not resizes_contiguous:
                    out.as_strided_(result.shape, result.stride())
            out.copy_(result)
        return tuple(outputs.values()) if len(outputs) > 1 else pairs[0][0]

    return written


def in_place(substitute: Callable[..., Any]) -> Callable[..., Any]:
    written = into_outputs(substitute, casts=True)
    return lambda *args: written(*args, out=args[0])


def _check_fit(out: torch.Tensor, result: torch.Tensor, args: Sequence[Any], casts: bool) -> None:
    """In each of these cases PyTorch has an error or a warning to give."""
    inputs = [argument for argument in args if isinstance(argument, torch.Tensor)]
    if out.device != result.device:
        raise ValueError("the output is on another device")
    if out.dtype != result.dtype and not (casts and torch.can_cast(result.dtype, out.dtype)):
        raise TypeError("the output has another dtype")
    if out.shape != result.shape and (out.numel() or any(out is tensor for tensor in inputs)):
        raise ValueError("the output has another shape")
    if any(size > 1 and not stride for size, stride in zip(out.shape, out.stride(), strict=True)):
        raise ValueError("the output overlaps itself")
    if any(_overlap_in_part(out, tensor) for tensor in inputs):
        raise ValueError("the output overlaps an input")


def _overlap_in_part(a: torch.Tensor, b: torch.Tensor) -> bool:
    """As PyTorch judges it: only between dense tensors."""
    first, second = ((t.data_ptr(), t.data_ptr() + t.nbytes, t.stride()) for t in (a, b))
    overlap = max(first[0], second[0]) < min(first[1], second[1])
    return overlap and first != second and all(is_dense(t.shape, t.stride()) for t in (a, b))
