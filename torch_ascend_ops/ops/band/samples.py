"""Sample calls of ssbmv and solveh_banded."""

from typing import Any

import torch

from ..common.operator import Noise, Samples
from .functions import solveh_banded, ssbmv


def _products(noise: Noise) -> dict[str, tuple[Any, ...]]:
    return {
        "by diagonals": (noise(5, 5000), noise(5000), noise(5000)),
        "by short columns": (noise(3000, 5).mT, noise(3000)),
        "by long columns": (noise(1500, 70).mT, noise(1500)),
        "strided": (noise(5, 3000, 2)[..., 0], noise(3000, 2)[:, 0]),
        "many short vectors": (noise(300, 3, 9), noise(300, 9)),
    }


def _definite(noise: Noise, *shape: int) -> torch.Tensor:
    band = noise(*shape).tanh()
    band[..., -1, :] += 2 * shape[-2]
    return band


def _systems(noise: Noise) -> dict[str, tuple[Any, ...]]:
    return {
        "one system": (_definite(noise, 3, 1000), noise(1000)),
        "a wide band": (_definite(noise, 2, 21, 60), noise(2, 60)),
        "many systems": (_definite(noise, 3000, 3, 20), noise(3000, 20)),
        "a shared matrix": (_definite(noise, 4, 50), noise(100, 50)),
    }


SOLVEH_BANDED = Samples(
    solveh_banded,
    2e-6,
    lambda noise, size: (_definite(noise, 2, size + 1), noise(size + 1)),
    _systems,
    lambda noise: (_definite(noise, 16384, 3, 365), noise(16384, 365)),
)
SSBMV = Samples(
    ssbmv,
    2e-6,
    lambda noise, size: (noise(2, size + 1), noise(size + 1)),
    _products,
    lambda noise: (noise(9, 1 << 21), noise(1 << 21)),
)
