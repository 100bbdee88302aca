"""Build the `out=` and in-place forms from the form that returns new tensors."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from ...backends.selection import backend_of
from ...backends.steps import with_recorded_steps
from ...core.backend import Prepared, in_python
from .layouts import is_dense
from .route import Declined


def into_outputs(
    prepare: Callable[..., Prepared], *, casts: bool = False, resizes_contiguous: bool = False
) -> Callable[..., Prepared]:
    """Turn `prepare` into that of an `out=` overload, whose only keywords must be its outputs."""

    def prepare_into(*args: Any, **_: torch.Tensor) -> Prepared:
        run = prepare(*args)
        fits = False  # whether `out` is laid out as the result is, which the first call shows

        def write(*args: Any, **outputs: torch.Tensor) -> Any:
            nonlocal fits
            out, *others = outputs.values()
            is_direct = fits and not any(_share_storage(out, argument) for argument in args)
            results = run(*args, into=out) if is_direct else run(*args)
            if results is out:
                return out
            pairs = list(zip(outputs.values(), results if others else [results], strict=True))
            for pair in pairs:
                _check_fit(*pair, args, casts)
            fits = not others and _layout(out) == _layout(results) and backend_of(out).follows_strides(out)
            for target, result in pairs:
                if target.shape != result.shape:
                    target.resize_(result.shape)
                    if not resizes_contiguous:
                        target.as_strided_(result.shape, result.stride())
                target.copy_(result)
            return (out, *others) if others else out

        return in_python(with_recorded_steps(write))

    return prepare_into


def _layout(tensor: torch.Tensor) -> tuple[object, ...]:
    return tensor.dtype, tensor.shape, tensor.stride()


def _share_storage(out: torch.Tensor, argument: object) -> bool:
    if not isinstance(argument, torch.Tensor):
        return False
    a, b = out.untyped_storage(), argument.untyped_storage()
    return a.data_ptr() < b.data_ptr() + b.nbytes() and b.data_ptr() < a.data_ptr() + a.nbytes()


def in_place(prepare: Callable[..., Prepared]) -> Callable[..., Prepared]:
    def prepare_in_place(*args: Any) -> Prepared:
        run = into_outputs(prepare, casts=True)(*args)
        return lambda *args: run(*args, out=args[0])

    return prepare_in_place


def _check_fit(out: torch.Tensor, result: torch.Tensor, args: Sequence[Any], casts: bool) -> None:
    """Decline each `out` for which PyTorch has an error or a warning to give."""
    inputs = [argument for argument in args if isinstance(argument, torch.Tensor)]
    if out.device != result.device:
        raise Declined("the output is on another device")
    if out.dtype != result.dtype and not (casts and torch.can_cast(result.dtype, out.dtype)):
        raise Declined("the output has another dtype")
    if out.shape != result.shape and (out.numel() or any(out is tensor for tensor in inputs)):
        raise Declined("the output has another shape")
    if any(size > 1 and not stride for size, stride in zip(out.shape, out.stride(), strict=True)):
        raise Declined("the output overlaps itself")
    if any(_overlap_in_part(out, tensor) for tensor in inputs):
        raise Declined("the output overlaps an input")


def _overlap_in_part(a: torch.Tensor, b: torch.Tensor) -> bool:
    """Return whether two tensors overlap in part. Like PyTorch, it judges only dense tensors."""
    first, second = ((t.data_ptr(), t.data_ptr() + t.nbytes, t.stride()) for t in (a, b))
    overlap = max(first[0], second[0]) < min(first[1], second[1])
    return overlap and first != second and all(is_dense(t.shape, t.stride()) for t in (a, b))
