"""The schemas of floor_mod and complex, each with its check."""

import builtins
from typing import Any

import torch

from ...core.backend import Call, Output
from ...core.dtypes import FLOATS, INTEGERS, REALS, spectrum_dtype
from ...core.errors import ArgumentTypeError, ArgumentValueError, ZeroDivisorError
from ..common.checks import broadcast, check_dtype, check_precision, check_same_device

_RANGES = {dtype: (torch.iinfo(dtype).min, torch.iinfo(dtype).max) for dtype in INTEGERS}
_COMPLEX_DTYPES = {
    (a, b): torch.complex32 if a == b == torch.float16 else spectrum_dtype(torch.promote_types(a, b))
    for a in FLOATS
    for b in FLOATS
}


def _check_result(dtype: torch.dtype, placed: torch.Tensor) -> None:
    if dtype == torch.bool:
        raise ArgumentTypeError("floor_mod: a and b must not both be boolean; got torch.bool")
    check_precision("floor_mod", "the result of a and b", dtype, placed)


FLOOR_MOD = "floor_mod(Tensor a, Tensor b) -> Tensor"
FLOOR_MOD_WITH_NUMBER = (
    "floor_mod.Scalar(Tensor a, Scalar b) -> Tensor",
    "floor_mod.Scalar_Tensor(Scalar a, Tensor b) -> Tensor",
)


def check_floor_mod(a: Any, b: Any) -> Call:
    """Check the arguments of any overload of floor_mod."""
    if not isinstance(b, torch.Tensor):
        return Call((a, b), (Output(a.shape, check_number("b", b, "a", a)),))
    if not isinstance(a, torch.Tensor):
        return Call((a, b), (Output(b.shape, check_number("a", a, "b", b)),), placed=1)
    check_dtype("floor_mod", "a", a, REALS)
    check_dtype("floor_mod", "b", b, REALS)
    placed = b if a.is_cpu else a
    if not placed.is_cpu and not ((a.is_cpu and a.dim() == 0) or (b.is_cpu and b.dim() == 0)):
        check_same_device("floor_mod", "a and b", a, b)
    dtype = a.dtype if a.dtype == b.dtype else torch.result_type(a, b)
    _check_result(dtype, placed)
    shape = broadcast("floor_mod", "a and b", a.shape, b.shape)
    return Call((a, b), (Output(shape, dtype),), placed=int(a.is_cpu))


def check_number(name: str, number: float, tensor_name: str, tensor: torch.Tensor) -> torch.dtype:
    check_dtype("floor_mod", tensor_name, tensor, REALS)
    if isinstance(number, builtins.complex):
        raise ArgumentTypeError(f"floor_mod: {name} must be real; got {number!r}")
    dtype = tensor.dtype
    if isinstance(number, float | torch.SymFloat):
        dtype = dtype if dtype.is_floating_point else torch.get_default_dtype()
    elif dtype == torch.bool and not isinstance(number, bool):
        dtype = torch.int64
    _check_result(dtype, tensor)
    if dtype in _RANGES:
        if not _RANGES[dtype][0] <= number <= _RANGES[dtype][1]:
            raise ArgumentValueError(f"floor_mod: {name} must fit the result's dtype, {dtype}; got {number}")
        if name == "b" and number == 0:
            raise ZeroDivisorError(f"floor_mod: b must not be 0 for a of {tensor.dtype}")
    return dtype


COMPLEX = "complex(Tensor real, Tensor imag) -> Tensor"


def check_complex(real: torch.Tensor, imag: torch.Tensor) -> Call:
    check_dtype("complex", "real", real, FLOATS)
    check_dtype("complex", "imag", imag, FLOATS)
    check_same_device("complex", "real and imag", real, imag)
    dtype = _COMPLEX_DTYPES[real.dtype, imag.dtype]
    check_precision("complex", "the result of real and imag", dtype, real)
    return Call((real, imag), (Output(broadcast("complex", "real and imag", real.shape, imag.shape), dtype),))
