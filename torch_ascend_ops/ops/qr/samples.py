"""Sample calls of tsqr and lstsq."""

from typing import Any

import torch

from ..common.operator import Noise, Samples
from .functions import lstsq, tsqr


def _matrices(noise: Noise) -> dict[str, tuple[Any, ...]]:
    """Return a matrix for each method. They are well conditioned, so that rounding moves Q no more than R."""
    return {
        "a tree": (noise(3, 2000, 20),),
        "in 64 lanes": (noise(3000, 4, 3) + 8 * torch.eye(4, 3),),
        "in 8 lanes": (noise(100, 60, 5),),
        "Q on the cube": (noise(24, 150, 40),),
        "swept": (noise(700, 200),),
    }


TSQR = Samples(
    tsqr,
    5e-6,
    lambda noise, size: (noise(2, 4 * size + 30, 5),),
    _matrices,
    lambda noise: (noise(32, 4096, 16),),
    torch.linalg.qr,
)
LSTSQ = Samples(
    lstsq,
    1e-5,
    lambda noise, size: (noise(2, 4 * size + 30, 5), noise(2, 4 * size + 30, 2)),
    lambda noise: {
        "many small fits": (noise(500, 20, 3), noise(500, 20, 1)),
        "many right-hand sides": (noise(300, 20), noise(300, 30)),
    },
    lambda noise: (noise(32, 4096, 16), noise(32, 4096, 1)),
)
