"""The dtypes that the operators take, and those that they compute in."""

import torch

from .._torch.dispatch import is_eager
from .views import Sizes, memory_order

FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
HALVES = (torch.float16, torch.bfloat16)
INTEGERS = (torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64)
REALS = (*FLOATS, *INTEGERS, torch.bool)
COMPLEXES = (torch.complex32, torch.complex64, torch.complex128)
DOUBLES = (torch.float64, torch.complex128)


def computing_dtype(dtype: torch.dtype) -> torch.dtype:
    """Return the real dtype in which sums over values of `dtype` are taken."""
    return torch.float64 if dtype in DOUBLES else torch.float32


def spectrum_dtype(dtype: torch.dtype) -> torch.dtype:
    """Return the complex dtype whose parts are `computing_dtype(dtype)`."""
    return torch.complex128 if dtype in DOUBLES else torch.complex64


def parts(z: torch.Tensor) -> torch.Tensor:
    """Return the real view [..., 2] of a complex tensor.

    An NPU would copy a complex tensor on its AI CPU. So neither this nor its derivative copies one there.
    """
    if (order := order_on_npu(z)) is None:
        return torch.view_as_real(z.resolve_conj())
    if z.is_conj():
        real, imag = parts(z.conj()).unbind(-1)
        return torch.stack((real, -imag), -1)
    return torch.view_as_real(z.permute(order)).permute(*_inverse(order), z.dim())


def from_parts(pairs: torch.Tensor, order: Sizes | None = None) -> torch.Tensor:
    """Return the complex tensor of a real view [..., 2], with no gaps and its dimensions in `order`."""
    if order is None:
        return torch.view_as_complex(pairs.contiguous())
    return from_parts(pairs.permute(*order, len(order))).permute(_inverse(order))


def order_on_npu(z: torch.Tensor) -> Sizes | None:
    """Return the memory order of a tensor on an NPU. A compiler chooses layouts itself, so it gets None."""
    return None if z.is_cpu or torch.compiler.is_compiling() or not is_eager(z) else memory_order(z.stride())


def _inverse(order: Sizes) -> list[int]:
    return [order.index(dim) for dim in range(len(order))]
