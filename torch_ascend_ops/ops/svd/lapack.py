"""Call PyTorch's LAPACK so that a matrix on which it fails spoils no other. The vectors lie by columns."""

import contextlib
import math
from collections.abc import Callable

import torch

from ..common.route import unhooked
from .layouts import Factors

Solver = Callable[[torch.Tensor], Factors]
_NotConverged = torch.linalg.LinAlgError  # type: ignore[attr-defined]


def svd(a: torch.Tensor, compute_uv: bool) -> Factors:
    def solve(a: torch.Tensor) -> Factors:
        if compute_uv:
            return torch.linalg.svd(a, full_matrices=False)
        return a.new_empty(0), torch.linalg.svdvals(a), a.new_empty(0)

    return _if_it_works(solve, a) or _one_by_one(solve, a)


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
