"""Sample calls of svd and eigh.

The values of each matrix are far apart, and each vector has one entry that is clearly the largest. So
rounding moves the vectors little, and flips no sign.
"""

import functools

import torch

from ..common.operator import Noise, Samples
from .functions import eigh, svd


def _matrices(noise: Noise, *shape: int) -> tuple[torch.Tensor]:
    rows, columns = shape[-2:]
    diagonal = torch.eye(rows, columns) * torch.arange(1, columns + 1)
    return (diagonal + noise(*shape) * (0.1 * (min(rows, columns) / max(rows, columns)) ** 0.5),)


SVD = Samples(
    svd,
    3e-5,
    lambda noise, size: _matrices(noise, 2, 4 * size + 30, 5),
    lambda noise: {
        "in lanes": _matrices(noise, 200, 3, 3),
        "tall": _matrices(noise, 2, 300, 6),
        "wide": _matrices(noise, 2, 6, 300),
        "one large": _matrices(noise, 72, 72),
    },
    lambda noise: _matrices(noise, 4096, 8, 8),
    functools.partial(torch.linalg.svd, full_matrices=False),
)
EIGH = Samples(
    eigh,
    3e-5,
    lambda noise, size: _matrices(noise, size // 10 + 2, 4, 4),
    lambda noise: {"in lanes": _matrices(noise, 200, 3, 3), "one large": _matrices(noise, 72, 72)},
    lambda noise: _matrices(noise, 4096, 8, 8),
    torch.linalg.eigh,
)
