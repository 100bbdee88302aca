"""Good calls of ssbmv."""

from typing import Any

from ...core.operators import Noise, Samples
from .schemas import ssbmv


def _products(noise: Noise) -> dict[str, tuple[Any, ...]]:
    return {
        "by diagonals": (noise(5, 5000), noise(5000), noise(5000)),
        "by short columns": (noise(3000, 5).mT, noise(3000)),
        "by long columns": (noise(1500, 70).mT, noise(1500)),
        "many short vectors": (noise(300, 3, 9), noise(300, 9)),
    }


SSBMV = Samples(
    ssbmv,
    2e-6,
    lambda noise, size: (noise(2, size + 1), noise(size + 1)),
    _products,
    lambda noise: (noise(9, 1 << 21), noise(1 << 21)),
)
