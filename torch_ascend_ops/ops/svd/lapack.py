"""Call PyTorch's LAPACK so that a matrix on which it fails spoils no other. The vectors lie by columns."""

import contextlib
import math
from collections.abc import Callable

import torch

from ..common.route import unhooked
from .layouts import Factors

Solver = Callable[[torch.Tensor], Factors]
_SHORT_SUMS, _LOW_RANK, _NEGLIGIBLE = 96, 7, 1e-2
_NotConverged = torch.linalg.LinAlgError  # type: ignore[attr-defined]


def svd(a: torch.Tensor, compute_uv: bool) -> Factors:
    def solve(a: torch.Tensor) -> Factors:
        if compute_uv:
            return torch.linalg.svd(a, full_matrices=False)
        return a.new_empty(0), torch.linalg.svdvals(a), a.new_empty(0)

    return _if_it_works(solve, a) or _one_by_one(solve, a)


def accurate_svd(a: torch.Tensor, compute_uv: bool) -> Factors:
    """Return `svd`, with float64 for the large matrices of very low rank.

    In a constant matrix, or one of a few constant blocks, LAPACK's long sums all round the same way. In
    float32 that gave up to 2.4 times our bound.
    """
    factors = svd(a, compute_uv)
    if compute_uv and a.dtype == torch.float32 and min(a.shape[-2:]) > _SHORT_SUMS:
        is_low_rank = factors[1][..., _LOW_RANK] < _NEGLIGIBLE * factors[1][..., 0]
        if is_low_rank.any():
            for factor, better in zip(factors, svd(a[is_low_rank].double(), True), strict=True):
                factor[is_low_rank] = better.float()
    return factors


def eigh(a: torch.Tensor, upper: bool, compute_v: bool) -> Factors:
    def solve(a: torch.Tensor) -> Factors:
        triangle = "U" if upper else "L"
        return (
            torch.linalg.eigh(a, triangle)
            if compute_v
            else (torch.linalg.eigvalsh(a, triangle), a.new_empty(0))
        )

    return _if_it_works(solve, a) or _one_by_one(solve, a.triu() if upper else a.tril())


def has_finite_sum(x: torch.Tensor) -> bool:
    """Return False if `x` is not finite. This is a quick test, which very large finite values also fail."""
    return math.isfinite(x.sum())


def _if_it_works(solve: Solver, a: torch.Tensor) -> Factors | None:
    # LAPACK may give finite values for a matrix that is not finite, or print to the terminal.
    with contextlib.suppress(_NotConverged):
        return unhooked(solve, a) if has_finite_sum(a) else None
    return None


def _one_by_one(solve: Solver, a: torch.Tensor) -> Factors:
    """Factor each finite matrix alone, and again in float64 if it does not converge. The others are NaN."""
    matrices = a.reshape(-1, *a.shape[-2:])
    none = unhooked(solve, matrices[:0])
    results = [x.new_full((len(matrices), *x.shape[1:]), math.nan) if x.dim() > 1 else x for x in none]
    for index, matrix in enumerate(matrices):
        for dtype in dict.fromkeys((a.dtype, torch.float64)) if matrix.isfinite().all() else ():
            with contextlib.suppress(_NotConverged):
                for result, factor in zip(results, unhooked(solve, matrix.to(dtype)), strict=True):
                    if factor.numel():
                        result[index] = factor
                break
    return tuple(x.view(*a.shape[:-2], *x.shape[1:]) if x.numel() else x for x in results)
