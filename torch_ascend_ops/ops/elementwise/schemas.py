"""The functions floor_mod and complex, and the checks of their operators."""

import builtins
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from ...core.backend import Call, Output
from ...core.checks import broadcast, check_dtype, check_precision, check_same_device
from ...core.dtypes import FLOATS, INTEGERS, REALS, spectrum_dtype
from ...core.operators import ENTRIES, admit_subclasses

_ascend = torch.ops.ascend
_NUMBERS = (int, float, builtins.complex, torch.SymInt, torch.SymFloat, torch.SymBool)
_RANGES = {dtype: (torch.iinfo(dtype).min, torch.iinfo(dtype).max) for dtype in INTEGERS}
_COMPLEX_DTYPES = {
    (a, b): torch.complex32 if a == b == torch.float16 else spectrum_dtype(torch.promote_types(a, b))
    for a in FLOATS
    for b in FLOATS
}


def floor_mod(a: torch.Tensor | float, b: torch.Tensor | float) -> torch.Tensor:
    """The remainder of `a / b` with the sign of `b`: exact, and equal to `numpy.remainder` bit for bit.

    Broadcasting and promotion are those of `torch.remainder`, and one operand may be a Python number.
    An integer element whose divisor is 0 gives the dividend.
    """
    if type(a) is type(b) is Tensor and not is_dynamo_compiling():
        return ENTRIES["floor_mod"](a, b)
    admit_subclasses(a, b)
    if not isinstance(a, torch.Tensor):
        if not isinstance(b, torch.Tensor):
            raise TypeError(f"floor_mod: a or b must be a tensor; got {a!r} and {b!r}")
        return _ascend.floor_mod.Scalar_Tensor(_for_dispatcher("a", a, "b", b), b)
    if not isinstance(b, torch.Tensor):
        return _ascend.floor_mod.Scalar(a, _for_dispatcher("b", b, "a", a))
    return _ascend.floor_mod.default(a, b)


def complex(real: torch.Tensor, imag: torch.Tensor) -> torch.Tensor:
    """Interleave `real` and `imag` bit for bit, with broadcasting and promotion.

    float16 gives complex32, bfloat16 and float32 give complex64, and float64 gives complex128.
    """
    if type(real) is type(imag) is Tensor and not is_dynamo_compiling():
        return ENTRIES["complex"](real, imag)
    admit_subclasses(real, imag)
    return _ascend.complex.default(real, imag)


def overload_for(a: object = None, b: object = None, *_: object) -> Any:
    """Of floor_mod, where it is plainly not the first."""
    if type(b) in (int, float) and type(a) is Tensor:
        return _ascend.floor_mod.Scalar
    return _ascend.floor_mod.Scalar_Tensor if type(a) in (int, float) and type(b) is Tensor else None


def _for_dispatcher(name: str, number: float, tensor_name: str, tensor: torch.Tensor) -> float:
    """The dispatcher takes only Python's own numbers, of up to 64 bits, and its errors are hard to read."""
    if not isinstance(number, _NUMBERS):
        if not isinstance(number, np.number | np.bool_):
            raise TypeError(f"floor_mod: {name} must be a tensor or a number; got {type(number).__name__}")
        number = number.item()
    if isinstance(number, int) and not -(2**63) <= number < 2**63:
        _check_number(name, number, tensor_name, tensor)
        return float(number)
    return number


def _check_result(dtype: torch.dtype, placed: torch.Tensor) -> None:
    if dtype == torch.bool:
        raise TypeError("floor_mod: a and b must not both be boolean; got torch.bool")
    check_precision("floor_mod", "the result of a and b", dtype, placed)


def check_floor_mod(a: Any, b: Any) -> Call:
    """Of all overloads."""
    if not isinstance(b, torch.Tensor):
        return Call((a, b), (Output(a.shape, _check_number("b", b, "a", a)),))
    if not isinstance(a, torch.Tensor):
        return Call((a, b), (Output(b.shape, _check_number("a", a, "b", b)),), placed=1)
    check_dtype("floor_mod", "a", a, REALS)
    check_dtype("floor_mod", "b", b, REALS)
    placed = b if a.is_cpu else a
    if not placed.is_cpu and not ((a.is_cpu and a.dim() == 0) or (b.is_cpu and b.dim() == 0)):
        check_same_device("floor_mod", "a and b", a, b)
    dtype = a.dtype if a.dtype == b.dtype else torch.result_type(a, b)
    _check_result(dtype, placed)
    shape = broadcast("floor_mod", "a and b", a.shape, b.shape)
    return Call((a, b), (Output(shape, dtype),), placed=int(a.is_cpu))


def _check_number(name: str, number: float, tensor_name: str, tensor: torch.Tensor) -> torch.dtype:
    check_dtype("floor_mod", tensor_name, tensor, REALS)
    if isinstance(number, builtins.complex):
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


def check_complex(real: torch.Tensor, imag: torch.Tensor) -> Call:
    check_dtype("complex", "real", real, FLOATS)
    check_dtype("complex", "imag", imag, FLOATS)
    check_same_device("complex", "real and imag", real, imag)
    dtype = _COMPLEX_DTYPES[real.dtype, imag.dtype]
    check_precision("complex", "the result of real and imag", dtype, real)
    return Call((real, imag), (Output(broadcast("complex", "real and imag", real.shape, imag.shape), dtype),))
