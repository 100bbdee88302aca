"""torch.remainder and torch.complex."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from ..ops import complex
from ..ops.elementwise import schemas as floor_mod
from .kernels import provoke_warnings
from .layouts import elementwise_layout
from .outputs import in_place, into_outputs
from .route import Route

aten = torch.ops.aten


def _in_pytorchs_layout(
    operator: Callable[..., torch.Tensor], operands: Sequence[Any], shape: Sequence[int], dtype: torch.dtype
) -> torch.Tensor:
    """Our results are contiguous, so the operands are permuted to make that the right order."""
    layouts = [
        (x.shape, x.stride(), x.dtype != dtype) if isinstance(x, torch.Tensor) else ((), (), False)
        for x in operands
    ]
    order, strides = elementwise_layout(tuple(shape), *layouts)
    if list(order) != sorted(order):
        operands = [
            x[(None,) * (len(order) - x.dim())].permute(order) if own else x
            for x, (own, _, _) in zip(operands, layouts, strict=True)
        ]
    result = operator(*operands)
    return (
        result if result.stride() == strides and result.shape == shape else result.as_strided_(shape, strides)
    )


def _remainder(a: Any, b: Any) -> torch.Tensor:
    if not isinstance(b, torch.Tensor):
        return _in_pytorchs_layout(
            floor_mod.floor_mod, (a, b), a.shape, floor_mod.check_scalar("b", b, "a", a)
        )
    if isinstance(a, torch.Tensor):
        shape, dtype, placed = floor_mod.check_tensors(a, b)
    else:
        shape, dtype, placed = b.shape, floor_mod.check_scalar("a", a, "b", b), b
    if placed.is_cpu and not dtype.is_floating_point and b.to(dtype).count_nonzero() < b.numel():
        raise ZeroDivisionError("PyTorch raises if an integer divisor is 0")
    return _in_pytorchs_layout(floor_mod.floor_mod, (a, b), shape, dtype)


def _as_tensors(a: Any, b: Any) -> tuple[torch.Tensor, ...]:
    """PyTorch wraps a number in a tensor, which reaches Python as the number again."""
    if isinstance(a, torch.Tensor) and isinstance(b, torch.Tensor):
        return a, b
    dtype = torch.result_type(a, b)
    return tuple(x if isinstance(x, torch.Tensor) else _wrapped(x).to(dtype) for x in (a, b))


def _wrapped(number: Any) -> torch.Tensor:
    if isinstance(number, int):
        dtype = torch.int64 if number < 2**63 else torch.uint64
    else:
        dtype = torch.float64 if isinstance(number, float) else torch.complex128
    return torch.full((), number, dtype=dtype, device="cpu")


def _complex(real: torch.Tensor, imag: torch.Tensor) -> torch.Tensor:
    shape, dtype = complex.check(real, imag)
    if real.dtype != imag.dtype:
        raise TypeError("PyTorch raises for parts of different dtypes")
    if dtype == torch.complex32:
        provoke_warnings(aten.empty.memory_format, [0], dtype=dtype)
    return _in_pytorchs_layout(complex.complex, (real, imag), shape, real.dtype)


_remainder_into, _remainder_in_place = into_outputs(_remainder, casts=True), in_place(_remainder)

ROUTES = (
    Route(aten.remainder.Tensor, "torch.remainder", _remainder, restore=_as_tensors),
    Route(aten.remainder.Scalar, "torch.remainder", _remainder),
    Route(aten.remainder.Scalar_Tensor, "torch.remainder", _remainder),
    Route(aten.remainder.Tensor_out, "torch.remainder", _remainder_into, restore=_as_tensors),
    Route(aten.remainder.Scalar_out, "torch.remainder", _remainder_into),
    Route(aten.remainder_.Tensor, "torch.remainder", _remainder_in_place, restore=_as_tensors),
    Route(aten.remainder_.Scalar, "torch.remainder", _remainder_in_place),
    Route(aten.complex.default, "torch.complex", _complex),
    Route(aten.complex.out, "torch.complex", into_outputs(_complex)),
)
