"""The definitions of svd and eigh. They use NumPy, because accelerate() leads PyTorch's back here."""

import numpy as np
import torch
from numpy.typing import NDArray


def svd(a: torch.Tensor, u: torch.Tensor, s: torch.Tensor, vh: torch.Tensor, compute_uv: bool) -> None:
    matrices, marks = _finite_entries(a)
    left, values, right = map(torch.from_numpy, np.linalg.svd(matrices, full_matrices=False))
    s.copy_(values * marks[..., 0])
    if compute_uv:
        signs = _leading_signs(right.to(vh.dtype), -1) * marks
        u.copy_(left * signs.mT)
        vh.copy_(right * signs)


def eigh(a: torch.Tensor, w: torch.Tensor, v: torch.Tensor, upper: bool, compute_v: bool) -> None:
    matrices, marks = _finite_entries((a.mT if upper else a).tril())
    values, vectors = map(torch.from_numpy, np.linalg.eigh(matrices))
    w.copy_(values * marks[..., 0])
    if compute_v:
        v.copy_(vectors * _leading_signs(vectors.to(v.dtype), -2) * marks)


def _leading_signs(vectors: torch.Tensor, dim: int) -> torch.Tensor:
    """Return the sign of each vector's first entry of largest magnitude."""
    return vectors.gather(dim, vectors.abs().argmax(dim, keepdim=True)).sign()


def _finite_entries(a: torch.Tensor) -> tuple[NDArray[np.float64], torch.Tensor]:
    """Replace each matrix that is not finite by zeros. Return also marks[..., 1, 1]: NaN there, else 1."""
    is_finite = a.isfinite().flatten(-2).all(-1)[..., None, None]
    return a.double().where(is_finite, 0.0).numpy(force=True), torch.where(is_finite, 1.0, torch.nan)
