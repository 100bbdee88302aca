"""Build the `out=` and in-place forms from the form that returns new tensors."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal

import torch

from ...backends.selection import backend_of
from ...backends.steps import with_recorded_steps
from ...core.backend import Call, Output, Prepared, in_python, result_of
from ...core.views import contiguous_strides
from .layouts import is_dense
from .route import Declined

# Which outputs a kernel can write directly: those in the planned layout, and apart from the inputs. A native
# elementwise kernel takes any layout, and one of its own operands too.
Direct = Literal["planned", "elementwise", None]
Fit = Callable[[Call], Call]


def as_planned(call: Call) -> Call:
    return call


def into_outputs(
    prepare: Callable[..., Prepared],
    *,
    direct: Direct = None,
    casts: bool = False,
    resizes_contiguous: bool = False,
) -> Callable[..., Prepared]:
    """Turn `prepare` into that of an `out=` overload, whose only keywords must be its outputs.

    The results are copied to the outputs. With `direct`, kernels write them there if they can. `prepare` must
    then take the keyword `fit`, and apply it to its `Call`.
    """

    def prepare_into(*args: Any, **outputs: torch.Tensor) -> Prepared:
        run, run_into = prepare(*args), None
        given = tuple(outputs.values())
        takes_any = direct == "elementwise" and given[0].is_cpu and backend_of(given[0]).name == "native"
        if direct:
            with contextlib.suppress(Declined):
                run_into = prepare(*args, fit=functools.partial(_fitted, given, takes_any))

        def write(*args: Any, **outputs: torch.Tensor) -> Any:
            targets = tuple(outputs.values())
            shared = [(out, x) for out in targets for x in args if _share_storage(out, x)]
            if run_into and all(takes_any and _is_same_view(*pair) for pair in shared):
                results = run_into(*args, into=targets)
            else:
                results = run(*args)
            pairs = zip(targets, results if len(targets) > 1 else [results], strict=True)
            copies = [(target, result) for target, result in pairs if target is not result]
            for pair in copies:
                _check_fit(*pair, args, casts)
            for target, result in copies:
                if target.shape != result.shape:
                    target.resize_(result.shape)
                    if not resizes_contiguous:
                        target.as_strided_(result.shape, result.stride())
                target.copy_(result)
            return result_of(targets)

        return in_python(with_recorded_steps(write))

    return prepare_into


def _fitted(outputs: Sequence[torch.Tensor], takes_any: bool, call: Call) -> Call:
    """Give the call's leading outputs the layouts of `outputs`. Decline if its kernel cannot write those."""
    fitted = list(call.outputs)
    for index, out in enumerate(outputs):
        shape, dtype, strides = fitted[index]
        if (out.shape, out.dtype, out.device) != (tuple(shape), dtype, call.operands[call.placed].device):
            raise Declined
        steps = zip(shape, out.stride(), strides or contiguous_strides(shape), strict=True)
        if not all(size < 2 or (own if takes_any else own == planned) for size, own, planned in steps):
            raise Declined
        if not backend_of(out).follows_strides(out):
            raise Declined
        fitted[index] = Output(shape, dtype, out.stride())
    return call._replace(outputs=tuple(fitted))


def _is_same_view(a: torch.Tensor, b: torch.Tensor) -> bool:
    return (a.data_ptr(), a.dtype, a.shape, a.stride()) == (b.data_ptr(), b.dtype, b.shape, b.stride())


def _share_storage(out: torch.Tensor, argument: object) -> bool:
    if not isinstance(argument, torch.Tensor):
        return False
    a, b = out.untyped_storage(), argument.untyped_storage()
    return a.data_ptr() < b.data_ptr() + b.nbytes() and b.data_ptr() < a.data_ptr() + a.nbytes()


def in_place(prepare: Callable[..., Prepared]) -> Callable[..., Prepared]:
    """Turn `prepare` of an elementwise operator, which takes `fit`, into that of the in-place form."""

    def prepare_in_place(*args: Any) -> Prepared:
        run = into_outputs(prepare, direct="elementwise", casts=True)(*args, out=args[0])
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
    if any(overlap_in_part(out, tensor) for tensor in inputs):
        raise Declined("the output overlaps an input")


def overlap_in_part(a: torch.Tensor, b: torch.Tensor) -> bool:
    """Return whether two tensors overlap in part. Like PyTorch, it judges only dense tensors."""
    first, second = ((t.data_ptr(), t.data_ptr() + t.nbytes, t.stride()) for t in (a, b))
    overlap = max(first[0], second[0]) < min(first[1], second[1])
    return overlap and first != second and all(is_dense(t.shape, t.stride()) for t in (a, b))
