"""The definitions of ssbmv and solveh_banded."""

import numpy as np
import torch

from ...core.dtypes import computing_dtype


def ssbmv(
    a: torch.Tensor,
    x: torch.Tensor,
    y: torch.Tensor | None,
    out: torch.Tensor,
    alpha: float,
    beta: float,
    upper: bool,
) -> None:
    """Compute alpha * A @ x + beta * y, one stored diagonal and its mirror image at a time."""
    k, n = a.shape[-2] - 1, a.shape[-1]
    a, x = a.double(), x.double()
    result = x.new_zeros(out.shape)
    if alpha != 0:
        for d in range(min(k, n - 1) + 1):
            diagonal = a[..., k - d, d:] if upper else a[..., d, : n - d]  # A[i, i + d]
            result[..., : n - d] += diagonal * x[..., d:]
            if d > 0:
                result[..., d:] += diagonal * x[..., : n - d]
        result *= alpha
    if y is not None and beta != 0:
        result += beta * y.double()
    out.copy_(result)


@np.errstate(all="ignore")
def solveh_banded(a: torch.Tensor, b: torch.Tensor, out: torch.Tensor, upper: bool) -> None:
    """Solve by A = L D Lᵀ, a column at a time.

    The result is NaN where rounding would leave no correct digit.
    """
    n = a.shape[-1]
    k = min(a.shape[-2], n) - 1
    columns = np.zeros((*a.shape[:-2], n + k, 2 * k + 1))  # [j, d] is A[j + d, j], with room to overshoot
    for d in range(k + 1):
        columns[..., : n - d, d] = (
            (a[..., -1 - d, d:] if upper else a[..., d, : n - d]).double().numpy(force=True)
        )
    diagonal, limits = columns[..., :n, 0].copy(), torch.finfo(computing_dtype(out.dtype))
    x = torch.nn.functional.pad(b.double().expand(out.shape), (0, k)).numpy(force=True).copy()
    side = np.abs(x[..., :n] / np.sqrt(diagonal)).max(-1, keepdims=True)
    shifted = np.arange(1, k + 1)[:, None] + np.arange(k)
    for j in range(n):
        lower = columns[..., j, 1 : k + 1] / columns[..., j, :1]
        columns[..., j + 1 : j + k + 1, :k] -= lower[..., None] * columns[..., j, :][..., shifted]
        columns[..., j, 1 : k + 1] = lower
        x[..., j + 1 : j + k + 1] -= lower * x[..., j, None]
    for j in reversed(range(n)):
        later = (columns[..., j, 1 : k + 1] * x[..., j + 1 : j + k + 1]).sum(-1)
        x[..., j] = x[..., j] / columns[..., j, 0] - later
    x = x[..., :n]
    is_definite = (columns[..., :n, 0] > 2 * limits.eps * diagonal).all(-1, keepdims=True)
    has_digits = (limits.eps * np.sqrt(diagonal) * np.abs(x) <= side).all(-1, keepdims=True)
    is_in_range = (np.abs(x) <= limits.max).all(-1, keepdims=True)
    out.copy_(torch.from_numpy(np.where(is_definite & has_digits & is_in_range, x, np.nan)))
