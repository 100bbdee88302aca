"""Call LAPACK, measure the errors of its float32 factors, and use float64 where they come near our bounds.

In a matrix with many equal entries, LAPACK's long sums all round the same way. The errors then grow with K,
to more than twice the bounds, and the values do not show it.
"""

import functools
import math

import numpy as np
import torch

from ..qr.rules import full_precision
from . import lapack
from .layouts import Factors

_SHORT_SUMS = 48  # up to this K, the worst errors are half of the bounds
_PROBES = 16
# This is 0.4 of the bound. The probes put an error that low less than once in 10000 times.
_LIMIT = 4e-6


def svd(a: torch.Tensor, compute_uv: bool) -> Factors:
    """Factor matrices that are not wide."""
    u, s, vh = factors = lapack.svd(a, compute_uv)
    if compute_uv and _has_long_sums(a) and (again := _is_near_bounds(a, s, u, vh.mT)).any():
        _replace(factors, again, lapack.svd(a[again].double(), True))
    return factors


def eigh(a: torch.Tensor, upper: bool, compute_v: bool) -> Factors:
    w, v = factors = lapack.eigh(a, upper, compute_v)
    if compute_v and _has_long_sums(a):
        lower = a.mT if upper else a
        if (again := _is_near_bounds(lower.tril().add_(lower.tril(-1).mT), w, v)).any():
            _replace(factors, again, lapack.eigh(a[again].double(), upper, True))
    return factors


def _has_long_sums(a: torch.Tensor) -> bool:
    return a.dtype == torch.float32 and a.shape[-1] > _SHORT_SUMS


def _is_near_bounds(a: torch.Tensor, values: torch.Tensor, *bases: torch.Tensor) -> torch.Tensor:
    """Return a flag for each matrix. `bases` is U and V, or the eigenvectors. NaN gives False.

    The product of an error matrix with random probes shows the lengths of its rows in K² steps, and no entry
    is larger than its row's length. These sums have no equal terms, so float32 is enough for them.
    """
    count, values = values.shape[-1], values.unsqueeze(-1)
    probes = _probes(count)
    with full_precision():
        images = [basis @ probes for basis in bases]
        returned = [basis.mT @ image for basis, image in zip(bases, images, strict=True)]
        residual = a @ images[-1] - bases[0] @ (values * returned[-1])
    drift = torch.linalg.vector_norm(torch.stack(returned) - probes, dim=-1).amax((0, -1))
    error, size = (torch.linalg.vector_norm(x, dim=(-2, -1), dtype=torch.float64) for x in (residual, values))
    limit = _LIMIT * max(1, count / 256) * math.sqrt(_PROBES / count)  # the root is a row's length in probes
    return torch.gt(drift, limit) | (error > limit * size)


@functools.lru_cache(16)
def _probes(count: int) -> torch.Tensor:
    """Return columns with random signs, the same in every process. At unit length, no product overflows."""
    return torch.from_numpy(np.random.default_rng(0).choice((-1, 1), (count, _PROBES)) / count**0.5).float()


def _replace(factors: Factors, chosen: torch.Tensor, better: Factors) -> None:
    for factor, replacement in zip(factors, better, strict=True):
        factor[chosen] = replacement.float()
