"""PyTorch's functions, with PyTorch's signatures, on our operators.

Each raises TypeError, ValueError, IndexError or ZeroDivisionError for a call that it does not cover. The
operators' checks are called from here, where torch.compile can follow the exception, not only inside them.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from .. import short_time
from ..dtypes import INTEGERS
from ..internals import is_readable
from ..ops import complex, floor_mod, irfft, rfft, tsqr


class Route(NamedTuple):
    function: Callable[..., Any]
    name: str  # in the report
    substitute: Callable[..., Any]


def _qr(A: torch.Tensor, mode: str = "reduced") -> Any:
    tsqr.check(A, mode, None)
    factors = tuple(torch.ops.ascend.tsqr.default(A, mode=mode))
    return torch.return_types.linalg_qr(factors)  # type: ignore[attr-defined]


def _check_promotion(input: torch.Tensor) -> None:
    if input.dtype in (torch.float16, torch.complex32) and not input.is_cpu:
        raise TypeError("PyTorch gives a half-precision result")
    if input.dtype in (*INTEGERS, torch.bool) and torch.get_default_dtype() != torch.float32:
        raise TypeError("PyTorch promotes integers to the default dtype")


def _rfft(input: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> torch.Tensor:
    rfft.check(input, n, dim, norm)
    _check_promotion(input)
    return rfft.rfft(input, n, dim, norm)


def _irfft(input: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> torch.Tensor:
    irfft.check(input, n, dim, norm)
    _check_promotion(input)
    return irfft.irfft(input, n, dim, norm)


def _stft(input: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
    _check_promotion(input)
    return short_time.stft(input, *args, **kwargs)


def _istft(input: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
    _check_promotion(input)
    if torch.jit.is_tracing():  # type: ignore[attr-defined, no-untyped-call]
        raise ValueError("torch.jit.trace would fix the number of frames")
    return short_time.istft(input, *args, **kwargs)


def _complex(real: torch.Tensor, imag: torch.Tensor) -> torch.Tensor:
    complex.check(real, imag)
    if real.dtype != imag.dtype:
        raise TypeError("PyTorch raises for parts of different dtypes")
    return complex.complex(real, imag)


def _remainder(input: torch.Tensor | float, other: torch.Tensor | float) -> torch.Tensor:
    if isinstance(other, torch.Tensor):
        if isinstance(input, torch.Tensor):
            _, dtype, placed = floor_mod.check_tensors(input, other)
        else:
            dtype, placed = floor_mod.check_scalar("a", _number(input), "b", other), other
        if placed.is_cpu and not dtype.is_floating_point:
            _check_no_zero(other.to(dtype))
    elif isinstance(input, torch.Tensor):
        floor_mod.check_scalar("b", _number(other), "a", input)
    return floor_mod.floor_mod(input, other)


def _number(operand: object) -> Any:
    if not isinstance(operand, (int, float, torch.SymInt, torch.SymFloat)):
        raise TypeError("an operand is neither a tensor nor a Python number")
    return operand


def _check_no_zero(divisor: torch.Tensor) -> None:
    if not is_readable(divisor):
        raise ValueError("PyTorch raises if an integer divisor is 0, which a traced call cannot rule out")
    if divisor.count_nonzero() < divisor.numel():
        raise ZeroDivisionError("PyTorch raises if an integer divisor is 0")


def _reflected_remainder(input: torch.Tensor, other: torch.Tensor | float) -> torch.Tensor:
    return _remainder(other, input)


def _remainder_in_place(input: torch.Tensor, other: torch.Tensor | float) -> torch.Tensor:
    # The divisor's gradient needs the dividend that is about to be overwritten.
    result = _remainder(input.clone() if getattr(other, "requires_grad", False) else input, other)
    needs_floats = result.is_floating_point() and not input.is_floating_point()
    if result.shape != input.shape or needs_floats or input.dtype == torch.bool:
        raise ValueError("the result does not fit the tensor that it should replace")
    return input.copy_(result)


QR = Route(torch.linalg.qr, "torch.linalg.qr", _qr)
ROUTES = (
    QR,
    Route(torch.fft.rfft, "torch.fft.rfft", _rfft),
    Route(torch.fft.irfft, "torch.fft.irfft", _irfft),
    Route(torch.stft, "torch.stft", _stft),
    Route(torch.istft, "torch.istft", _istft),
    Route(torch.Tensor.stft, "torch.stft", _stft),
    Route(torch.Tensor.istft, "torch.istft", _istft),
    Route(torch.complex, "torch.complex", _complex),
    Route(torch.remainder, "torch.remainder", _remainder),
    Route(torch.Tensor.remainder, "torch.remainder", _remainder),
    Route(torch.Tensor.__mod__, "torch.remainder", _remainder),
    Route(torch.Tensor.__rmod__, "torch.remainder", _reflected_remainder),
    Route(torch.Tensor.remainder_, "torch.remainder", _remainder_in_place),
    Route(torch.Tensor.__imod__, "torch.remainder", _remainder_in_place),
)
