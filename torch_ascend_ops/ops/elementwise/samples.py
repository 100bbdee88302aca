"""Sample calls of floor_mod and complex."""

from typing import Any

import torch

from ..common.operator import Noise, Samples
from .functions import complex, floor_mod


def _remainders(noise: Noise) -> dict[str, tuple[Any, ...]]:
    def integers(scale: float, dtype: torch.dtype) -> torch.Tensor:
        return (noise(3000).double() * scale).long().to(dtype)

    return {
        "float32, huge quotients": (noise(3000) ** 15, noise(3000)),
        "float16": (noise(3000).half() * 99, noise(3000).half()),
        "bfloat16, by a number": (noise(3000).bfloat16() * 99, -0.7),
        **{
            str(dtype).removeprefix("torch."): (integers(2**40, dtype), integers(999, dtype))
            for dtype in (torch.int8, torch.uint8, torch.int16, torch.int32)
        },
        "int64": (integers(2**60, torch.int64), integers(2**30, torch.int64)),
    }


def _pairs(noise: Noise) -> dict[str, tuple[Any, ...]]:
    return {
        "float32": (noise(3000), noise(3000)),
        "bfloat16": (noise(3000).bfloat16(), noise(3000).bfloat16()),
        "broadcast": (noise(50, 1), noise(70)),
    }


def _large(noise: Noise) -> tuple[torch.Tensor, ...]:
    return noise(1 << 24), noise(1 << 24)


FLOOR_MOD = Samples(
    floor_mod,
    0,
    lambda noise, size: (noise(3, size) * 1e9, noise(size)),
    _remainders,
    _large,
    torch.remainder,
)
COMPLEX = Samples(
    complex, 0, lambda noise, size: (noise(3, size), noise(3, 1)), _pairs, _large, torch.complex
)
