"""What rfft and irfft hand to csrc/cpu/fft in the same way."""

import functools
import struct

import torch


def cast_used_part(x: torch.Tensor, dim: int, used: int, dtype: torch.dtype) -> torch.Tensor:
    return x.narrow(dim, 0, min(used, x.shape[dim])).to(dtype)


@functools.lru_cache(maxsize=256)
def describe(
    shape: torch.Size, strides: tuple[int, ...], n: int, dim: int, outputs: int
) -> tuple[bytes, tuple[int, ...]]:
    """The `layout` of csrc/cpu/fft/api.h, and the shape that has `outputs` elements along `dim`."""
    fields = (n, dim, len(shape), *shape, *strides)
    return struct.pack(f"{len(fields)}q", *fields), (*shape[:dim], outputs, *shape[dim + 1 :])
