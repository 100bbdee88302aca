"""Sample calls of tsqr and lstsq."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch

from ..common.operator import Noise, Samples
from .functions import lstsq, tsqr
from .lapack_form import qr_in_lapack_form


def _matrices(noise: Noise) -> dict[str, tuple[Any, ...]]:
    """Return a matrix for each method. They are well conditioned, so that rounding moves Q no more than R."""
    return {
        "a tree": (noise(3, 2000, 20),),
        "in 64 lanes": (noise(3000, 4, 3) + 8 * torch.eye(4, 3),),
        "in 8 lanes": (noise(100, 60, 5),),
        "Q on the cube": (noise(24, 150, 40),),
        "swept": (noise(150, 200) + 40 * torch.eye(150, 200),),
        "Cholesky QR": (noise(1500, 70),),
        "Cholesky QR in one panel": (noise(1500, 60),),
        "wide": (noise(8, 1100) + 8 * torch.eye(8, 1100),),
    }


def _products_of_factors(a: torch.Tensor) -> tuple[torch.Tensor, ...]:
    q, r = (factor.cpu().double() for factor in tsqr(a))
    return q @ r, q.mT @ q


def on_ascend(noise: Noise) -> Iterator[tuple[str, Callable[..., Any], tuple[torch.Tensor, ...]]]:
    """Yield a label, a function and its arguments, for what a well-conditioned tsqr does not reach."""
    with_signs = functools.partial(qr_in_lapack_form, mode="reduced", match_signs=True)
    for shape in ((50, 20, 3), (300, 70)):
        yield f"LAPACK's signs for {shape}", with_signs, (noise(*shape),)
    yield "tsqr of low rank", _products_of_factors, (noise(1500, 9) @ noise(9, 70),)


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
        "many right-hand sides": (noise(40, 30, 4), noise(40, 30, 30)),
        "by projection": (noise(600, 70), noise(600, 3)),
    },
    lambda noise: (noise(32, 4096, 16), noise(32, 4096, 1)),
)
