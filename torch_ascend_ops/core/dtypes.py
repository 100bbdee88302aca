"""The dtypes that the operators take, and those that they compute in."""

import torch

FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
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
    """Return the real view [..., 2] of a complex tensor."""
    return torch.view_as_real(z.resolve_conj())
