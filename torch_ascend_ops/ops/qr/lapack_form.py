"""From tsqr's factors to the ones that LAPACK gives: its signs, and column-major strides.

Householder QR sends column j to -sign(pivot) times its norm, and leaves it alone if it is already zero below
the diagonal. Given R, the reflections of the top square can be replayed without the rows under it, as an
elimination (Ballard and others, Reconstructing Householder vectors from tall-skinny QR).
"""

import torch

_ROUNDING = 128  # in units of epsilon: a pivot this near to its column's norm is all of the column


def lapack_form(a: torch.Tensor, q: torch.Tensor, r: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """In PyTorch's operators, for float32 or float64. A `q` that was skipped stays empty."""
    if r.numel() == 0:
        return (q if q.dim() == 1 else _scaled_columns(q, 1)), _scaled_columns(r, 1)
    signs = _signs(a.detach(), r.detach()).unsqueeze(-2)
    # Adding zero turns the -0 that a sign makes below the diagonal back into 0.
    return (q if q.dim() == 1 else _scaled_columns(q, signs)), _scaled_columns(r * signs.mT + 0.0, 1)


def _scaled_columns(matrix: torch.Tensor, factors: torch.Tensor | float) -> torch.Tensor:
    """Column-major, and not a view, which autograd would forbid the caller to change in place."""
    *batch, rows, columns = matrix.shape
    strides = torch.empty((*batch, columns, rows), device="meta").mT.stride()
    result = matrix.new_empty_strided(matrix.shape, strides).copy_(matrix)
    return result.mul_(factors) if isinstance(factors, torch.Tensor) else result


def _signs(a: torch.Tensor, r: torch.Tensor) -> torch.Tensor:
    """With the few operators that every NPU has, and without waiting for one."""
    rank = r.shape[-2]
    top = a[..., :rank, :rank].clone()
    for j in range(rank - 1):
        row, target = top[..., j : j + 1, j:], r[..., j : j + 1, j:rank]
        change = torch.where(row[..., :1] < 0, row - target, row + target)
        head = torch.where(change[..., :1] == 0, 1.0, change[..., :1])
        top[..., j + 1 :, j + 1 :].addcmul_(top[..., j + 1 :, j : j + 1], change[..., 1:] / head, value=-1)
    pivots, norms = (matrix.diagonal(dim1=-2, dim2=-1) for matrix in (top, r))
    tails = a[..., rank:, :rank].abs().sum(-2)
    # Earlier reflections may have mixed the rows under the square into a column that had nothing there.
    unmixed = tails.unsqueeze(-2).expand(top.shape).tril().sum(-1) == 0
    is_whole = torch.where(
        unmixed, unmixed, pivots.abs() > norms * (1 - _ROUNDING * torch.finfo(a.dtype).eps)
    )
    is_kept = (top.tril(-1).abs().sum(-2) + tails == 0) & is_whole
    return torch.where((pivots < 0) == is_kept, -1.0, 1.0).to(a.dtype)
