"""torch.svd_lowrank and torch.pca_lowrank with the QR left open.

A mode does not see the calls inside PyTorch's own when they are compiled or given a Parameter. These draw
the same random numbers, so a seeded program keeps its results.
"""

from collections.abc import Callable

import torch

Orthogonalise = Callable[[torch.Tensor], torch.Tensor]
Factors = tuple[torch.Tensor, torch.Tensor, torch.Tensor]


def svd_lowrank(
    orthogonalise: Orthogonalise,
    A: torch.Tensor,
    q: int | None = 6,
    niter: int | None = 2,
    M: torch.Tensor | None = None,
) -> Factors:
    """Subspace iteration on A - M (Halko, Martinsson and Tropp, algorithms 4.4 and 5.1)."""
    matrix = A if M is None else A - M.broadcast_to(A.shape)
    wide = matrix.shape[-2] < matrix.shape[-1]
    tall = matrix.mH if wide else matrix
    probes = torch.randn(tall.shape[-1], 6 if q is None else q, dtype=A.dtype, device=A.device)
    basis = orthogonalise(tall @ probes)
    for _ in range(2 if niter is None else niter):
        basis = orthogonalise(tall @ orthogonalise(tall.mH @ basis))
    small, values, right = torch.linalg.svd(basis.mH @ tall, full_matrices=False)
    return (right.mH, values, basis @ small) if wide else (basis @ small, values, right.mH)


def pca_lowrank(
    orthogonalise: Orthogonalise, A: torch.Tensor, q: int | None = None, center: bool = True, niter: int = 2
) -> Factors:
    rank = min(A.shape[-2], A.shape[-1])
    q = min(6, rank) if q is None else q
    if not 0 <= q <= rank or niter < 0:
        raise ValueError("q or niter is out of range")
    return svd_lowrank(orthogonalise, A, q, niter, A.mean(-2, keepdim=True) if center else None)
