"""The Python side of the C ABI of csrc/cpu."""

import ctypes
import functools
import struct
from collections.abc import Callable

import torch

from .dtypes import FLOATS, INTEGERS
from .libraries import load_library

# `Dtype` of csrc/cpu/abi.h.
DTYPE_CODES = {dtype: code for code, dtype in enumerate((*FLOATS, *INTEGERS))}
# A boolean is a byte that holds 0 or 1.
_STORAGE_CODES = {**DTYPE_CODES, torch.bool: DTYPE_CODES[torch.uint8]}


def instruction_set() -> str:
    """The build that matches PyTorch's own choice, so that ATEN_CPU_CAPABILITY steers both."""
    return {"AVX2": "avx2", "AVX512": "avx512"}.get(torch.backends.cpu.get_cpu_capability(), "baseline")


def kernel(name: str, *argument_types: type) -> Callable[..., int]:
    """An exported function. Hand what it returns to `raise_for_status` unless that is 0."""
    function = load_library(f"cpu_{instruction_set()}")[name]
    function.argtypes = argument_types
    function.restype = ctypes.c_int
    return function


def describe(tensor: torch.Tensor) -> bytes:
    """What `TensorView` of csrc/cpu/tensor.h reads. One packed argument costs ctypes far less than many."""
    strides = tensor.stride()
    rank = len(strides)
    return _packer(rank)(tensor.data_ptr(), _STORAGE_CODES[tensor.dtype], rank, *tensor.shape, *strides)


@functools.lru_cache(maxsize=64)
def _packer(rank: int) -> Callable[..., bytes]:
    return struct.Struct(f"{3 + 2 * rank}q").pack


def raise_for_status(status: int, operator: str) -> None:
    raise MemoryError(f"{operator}: could not allocate scratch memory (status {status})")
