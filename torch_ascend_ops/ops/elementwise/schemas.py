"""ascend::floor_mod"""

import functools
from collections.abc import Sequence

import numpy as np
import torch

from ...core.checks import broadcast, check_dtype, check_precision, check_same_device
from ...core.dtypes import INTEGERS, REALS
from ...core.operators import define, prepare_for
from ...core.selection import compute

_NUMBERS = (int, float, complex, torch.SymInt, torch.SymFloat, torch.SymBool)
_LEAST_NORMAL = torch.finfo(torch.float32).tiny
_RANGES = {dtype: (torch.iinfo(dtype).min, torch.iinfo(dtype).max) for dtype in INTEGERS}


def floor_mod(a: torch.Tensor | float, b: torch.Tensor | float) -> torch.Tensor:
    """The remainder of `a / b` with the sign of `b`: exact, and equal to `numpy.remainder` bit for bit.

    Broadcasting and promotion are those of `torch.remainder`, and one operand may be a Python number.
    An integer element whose divisor is 0 gives the dividend.
    """
    prepare_for(a, b)
    if not isinstance(a, torch.Tensor):
        if not isinstance(b, torch.Tensor):
            raise TypeError(f"floor_mod: a or b must be a tensor; got {a!r} and {b!r}")
        return torch.ops.ascend.floor_mod.Scalar_Tensor(_for_dispatcher("a", a, "b", b), b)
    if not isinstance(b, torch.Tensor):
        return torch.ops.ascend.floor_mod.Scalar(a, _for_dispatcher("b", b, "a", a))
    return torch.ops.ascend.floor_mod.default(a, b)


def _for_dispatcher(name: str, number: float, tensor_name: str, tensor: torch.Tensor) -> float:
    """The dispatcher takes only Python's own numbers, of up to 64 bits, and its errors are hard to read."""
    if not isinstance(number, _NUMBERS):
        if not isinstance(number, np.number | np.bool_):
            raise TypeError(f"floor_mod: {name} must be a tensor or a number; got {type(number).__name__}")
        number = number.item()
    if isinstance(number, int) and not -(2**63) <= number < 2**63:
        check_scalar(name, number, tensor_name, tensor)
        return float(number)
    return number


def _check_result(dtype: torch.dtype, placed: torch.Tensor) -> None:
    if dtype == torch.bool:
        raise TypeError("floor_mod: a and b must not both be boolean; got torch.bool")
    check_precision("floor_mod", "the result of a and b", dtype, placed)


def check_tensors(a: torch.Tensor, b: torch.Tensor) -> tuple[Sequence[int], torch.dtype, torch.Tensor]:
    """Returns the result's shape and dtype, and the operand that gives its device."""
    check_dtype("floor_mod", "a", a, REALS)
    check_dtype("floor_mod", "b", b, REALS)
    placed = b if a.is_cpu else a
    if not placed.is_cpu and not any(operand.is_cpu and operand.dim() == 0 for operand in (a, b)):
        check_same_device("floor_mod", "a and b", a, b)
    dtype = a.dtype if a.dtype == b.dtype else torch.result_type(a, b)
    _check_result(dtype, placed)
    return broadcast("floor_mod", "a and b", a.shape, b.shape), dtype, placed


def check_scalar(name: str, number: float, tensor_name: str, tensor: torch.Tensor) -> torch.dtype:
    check_dtype("floor_mod", tensor_name, tensor, REALS)
    if isinstance(number, complex):
        raise TypeError(f"floor_mod: {name} must be real; got {number!r}")
    dtype = tensor.dtype
    if isinstance(number, float | torch.SymFloat):
        dtype = dtype if dtype.is_floating_point else torch.get_default_dtype()
    elif dtype == torch.bool and not isinstance(number, bool):
        dtype = torch.int64
    _check_result(dtype, tensor)
    if dtype in _RANGES:
        if not _RANGES[dtype][0] <= number <= _RANGES[dtype][1]:
            raise ValueError(f"floor_mod: {name} must fit the result's dtype, {dtype}; got {number}")
        if name == "b" and number == 0:
            raise ZeroDivisionError(f"floor_mod: b must not be 0 for a of {tensor.dtype}")
    return dtype


def _as_tensor(number: float, dtype: torch.dtype) -> torch.Tensor:
    # A cache would confuse 0.0 with -0.0, and keep what torch.set_flush_denormal made of a subnormal.
    return (_converted if abs(number) < _LEAST_NORMAL else _cached)(number, dtype)


def _converted(number: float, dtype: torch.dtype) -> torch.Tensor:
    exact = torch.int64 if isinstance(number, int) and number < 2**63 else torch.float64
    return torch.tensor(number, dtype=exact, device="cpu").to(dtype)


_cached = functools.lru_cache(maxsize=256, typed=True)(_converted)


def _run(
    a: torch.Tensor, b: torch.Tensor, shape: Sequence[int], dtype: torch.dtype, placed: torch.Tensor
) -> torch.Tensor:
    if 0 in shape:
        return placed.new_empty(shape, dtype=dtype)
    return compute("floor_mod", placed)(a, b, shape, dtype)


def _tensors_fake(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    shape, dtype, placed = check_tensors(a, b)
    return placed.new_empty(shape, dtype=dtype)


def _tensors_kernel(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return _run(a, b, *check_tensors(a, b))


def _scalar_divisor_fake(a: torch.Tensor, b: float) -> torch.Tensor:
    return a.new_empty(a.shape, dtype=check_scalar("b", b, "a", a))


def _scalar_divisor_kernel(a: torch.Tensor, b: float) -> torch.Tensor:
    dtype = check_scalar("b", b, "a", a)
    return _run(a, _as_tensor(b, dtype), a.shape, dtype, a)


def _scalar_dividend_fake(a: float, b: torch.Tensor) -> torch.Tensor:
    return b.new_empty(b.shape, dtype=check_scalar("a", a, "b", b))


def _scalar_dividend_kernel(a: float, b: torch.Tensor) -> torch.Tensor:
    dtype = check_scalar("a", a, "b", b)
    return _run(_as_tensor(a, dtype), b, b.shape, dtype, b)


define("floor_mod(Tensor a, Tensor b) -> Tensor", kernel=_tensors_kernel, fake=_tensors_fake)
define(
    "floor_mod.Scalar(Tensor a, Scalar b) -> Tensor", kernel=_scalar_divisor_kernel, fake=_scalar_divisor_fake
)
define(
    "floor_mod.Scalar_Tensor(Scalar a, Tensor b) -> Tensor",
    kernel=_scalar_dividend_kernel,
    fake=_scalar_dividend_fake,
)
