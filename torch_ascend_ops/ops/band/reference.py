"""The definition of ssbmv."""

import torch


def ssbmv(
    a: torch.Tensor,
    x: torch.Tensor,
    y: torch.Tensor | None,
    out: torch.Tensor,
    alpha: float,
    beta: float,
    upper: bool,
) -> None:
    """alpha * A @ x + beta * y, one stored diagonal and its mirror image at a time."""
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
