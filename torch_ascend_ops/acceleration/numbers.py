"""Turns a number into a tensor. PyTorch's own wrapped numbers reach Python as numbers, and cannot go back."""

from typing import Any

import torch

from .._torch.compile import never_compiled
from .._torch.dispatch import Overload, is_plain, without_torch_function
from .._torch.hooks import Hook, has_kernel, present_kernel
from .._torch.schemas import base_name, output_names
from ..ops.elementwise.arithmetic import number_beside

_WIDEST = {bool: torch.bool, int: torch.int64, float: torch.float64, complex: torch.complex128}
_CPU = torch.device("cpu")
# Beside a half type, these do not round a number that comes second.
_KEEP_NUMBERS_WIDE = ("mul", "div")


def passing_numbers(hooked: Overload, operator: Overload, key: str, pass_on: Hook) -> Hook:
    """Return what passes on the calls of `hooked`, in which one operand may be a number.

    `pass_on` is the kernel of `operator`, the overload of two tensors. Where it can, the number stays one.
    """
    if operator is torch.ops.aten.copy_.default:
        return passing_copies(key, pass_on)
    scalar_form, divides = operator.overloadpacket.Scalar, operator.__name__.startswith("div")
    is_reachable = (
        key == "PrivateUse1" and operator.__name__.endswith(".Tensor") and has_kernel(scalar_form, key)
    )
    with_number = present_kernel(scalar_form, key) if is_reachable else None
    # Other layouts and devices may have their own kernel for a number, or their own error.
    own = present_kernel(hooked, key) if hooked is not operator and key == "BackendSelect" else None
    is_written = operator.overloadpacket.__name__.endswith("_") or bool(output_names(operator))
    keeps_wide = base_name(operator) in _KEEP_NUMBERS_WIDE

    @never_compiled
    def kernel(keys: torch.DispatchKeySet, a: Any, b: Any, **kwargs: Any) -> Any:
        if isinstance(a, torch.Tensor) and isinstance(b, torch.Tensor):
            return pass_on(keys, a, b, **kwargs)
        if own and not is_plain(keys):
            return own(keys, a, b, **kwargs)
        if with_number and isinstance(a, torch.Tensor):
            return with_number(keys, a, b, **kwargs)
        if not (keeps_wide and type(b) in (int, float) and _is_one_half(a)):
            return pass_on(keys, *as_tensors(a, b, divides), **kwargs)
        with without_torch_function():
            # A half type would round the number, and a loss scale such as 65536 to infinity.
            result = pass_on(keys, a, _widest(b).to(torch.float32), **kwargs)
            return result if is_written else result.to(a.dtype)

    return kernel


def passing_copies(key: str, pass_on: Hook) -> Hook:
    """Return `pass_on` for `copy_`, whose source may be a number, and which may wait for the device."""

    @never_compiled
    def kernel(keys: torch.DispatchKeySet, target: Any, source: Any, non_blocking: bool = False) -> Any:
        with without_torch_function():
            source = source if isinstance(source, torch.Tensor) else _widest(source)
            # A replaced kernel runs with the GIL held. Other threads must go on while this one waits.
            # torch_npu would wait for the same stream, and only in these cases.
            if (
                target.is_cpu != source.is_cpu
                and not non_blocking
                and key == "PrivateUse1"
                and target.numel()
            ):
                torch.get_device_module("npu").current_stream(
                    (source if target.is_cpu else target).device
                ).synchronize()
        return pass_on(keys, target, source, non_blocking)

    return kernel


def as_tensors(a: Any, b: Any, divides: bool = False) -> tuple[Any, ...]:
    """Return two tensors that promote as the operands did."""
    with without_torch_function():
        if type(b) in (int, float) and type(a) is torch.Tensor and _holds(a.dtype, b):
            return a, torch.scalar_tensor(b, dtype=a.dtype, device=_CPU)
        dtype = torch.result_type(a, b)
        if dtype.is_complex and isinstance(a, torch.Tensor):
            return a, number_beside(a, b)
        wide = [_widest(x) if type(x) in _WIDEST else x for x in (a, b)]
        if (
            any(x.dim() for x in wide)
            and torch.uint64 not in (x.dtype for x in wide)
            and torch.result_type(*wide) == dtype
        ):
            return tuple(wide)
        if divides and not (dtype.is_floating_point or dtype.is_complex):
            dtype = torch.get_default_dtype()  # that of the quotient, so the number does not wrap
        pairs = zip(wide, (a, b), strict=True)
        return tuple(x if x is given or type(given) is bool else x.to(dtype) for x, given in pairs)


def _is_one_half(x: Any) -> bool:
    with without_torch_function():
        return isinstance(x, torch.Tensor) and x.dtype in (torch.float16, torch.bfloat16) and not x.dim()


def _holds(dtype: torch.dtype, number: float) -> bool:
    """Return whether PyTorch would compute with the number in `dtype`. Half types keep it wider."""
    is_wide_enough = dtype in (torch.float32, torch.float64) or (dtype == torch.int64 and type(number) is int)
    return is_wide_enough and abs(number) < 2**63


def _widest(number: Any) -> torch.Tensor:
    dtype = torch.uint64 if type(number) is int and number >= 2**63 else _WIDEST[type(number)]
    return torch.scalar_tensor(number, dtype=dtype, device=_CPU)
