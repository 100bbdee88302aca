"""Convert tsqr's factors to those that LAPACK gives, with its signs and column-major strides.

Householder QR sends column j to -sign(pivot) times its norm, and leaves it alone if it is already zero below
the diagonal. Given R, the reflections of the top square can be replayed without the rows under it, as an
elimination (Ballard and others, Reconstructing Householder vectors from tall-skinny QR).
"""

import torch

from .functions import tsqr
from .operators import check_tsqr

# Two fractions of a column's norm, in units of epsilon.
_NOISE = 8  # the error of an element of R
_ROUNDING = 128  # a pivot this near to the norm is the column's only non-zero element


def qr_in_lapack_form(a: torch.Tensor, mode: str, match_signs: bool) -> tuple[torch.Tensor, torch.Tensor]:
    """Factor a float32 or float64 matrix by tsqr and PyTorch's operators. A Q that is skipped is empty."""
    check_tsqr(a, mode=mode)
    # In LAPACK a column that is not finite spoils only the later ones. In a tree it would spoil them all.
    finite = a.isfinite().all(-2, keepdim=True)
    a = a.where(finite, 0.0)
    q, r = tsqr(a, mode=mode)
    if r.numel() == 0:
        return (q if q.dim() == 1 else _scaled_columns(q, 1)), _scaled_columns(r, 1)
    marks = torch.where(finite, 0.0, torch.nan).to(a.dtype)
    flips = _signs(a.detach(), r.detach()).unsqueeze(-2) if match_signs else 1.0
    signs = flips + marks[..., : r.shape[-2]].cumsum(-1)
    return (q if q.dim() == 1 else _scaled_columns(q, signs)), _scaled_columns(
        (r * signs.mT + marks).triu(), 1
    )


def _scaled_columns(matrix: torch.Tensor, factors: torch.Tensor | float) -> torch.Tensor:
    """Return `matrix * factors`, column-major.

    The result is not a view, because autograd would forbid the caller to change a view in place.
    """
    *batch, rows, columns = matrix.shape
    strides = torch.empty((*batch, columns, rows), device="meta").mT.stride()
    result = matrix.new_empty_strided(matrix.shape, strides).copy_(matrix)
    return result.mul_(factors) if isinstance(factors, torch.Tensor) else result


def _signs(a: torch.Tensor, r: torch.Tensor) -> torch.Tensor:
    """Return the signs of LAPACK's diagonal of R.

    This uses only operators that every NPU has, and does not wait for the device.
    """
    rank, epsilon = r.shape[-2], torch.finfo(a.dtype).eps
    top, r = a[..., :rank, :rank].clone(), r[..., :rank]
    norms = r.diagonal(dim1=-2, dim2=-1)
    # LAPACK keeps the zeros of a sparse matrix exactly, and so may have a pivot of +0. A tree leaves noise.
    is_noise = r.abs() <= r.abs().amax(-2, keepdim=True) * (_NOISE * epsilon)
    r = r.masked_fill((top == 0) & is_noise, 0.0)
    for j in range(rank - 1):
        row, target = top[..., j : j + 1, j:], r[..., j : j + 1, j:]
        change = torch.where(row[..., :1] < 0, row - target, row + target)
        head = torch.where(change[..., :1] == 0, 1.0, change[..., :1])
        top[..., j + 1 :, j + 1 :].addcmul_(top[..., j + 1 :, j : j + 1], change[..., 1:] / head, value=-1)
    pivots = top.diagonal(dim1=-2, dim2=-1)
    tails = a[..., rank:, :rank].abs().sum(-2)
    # Earlier reflections may have mixed the rows under the square into a column that had nothing there.
    unmixed = tails.unsqueeze(-2).expand(top.shape).tril().sum(-1) == 0
    is_whole = torch.where(unmixed, unmixed, pivots.abs() > norms * (1 - _ROUNDING * epsilon))
    is_kept = (top.tril(-1).abs().sum(-2) + tails == 0) & is_whole
    return torch.where((pivots < 0) == is_kept, -1.0, 1.0).to(a.dtype)
