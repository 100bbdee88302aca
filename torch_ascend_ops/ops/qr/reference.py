"""The definitions of tsqr and of the steps of lstsq."""

import numpy as np
import torch

# Two fractions of a column's norm, in units of epsilon.
_NOISE = 8  # the error of an element of R
_ROUNDING = 128  # a pivot this near to the norm is the column's only non-zero element


def tsqr(a: torch.Tensor, q: torch.Tensor, r: torch.Tensor, want_q: bool, block_size: int | None) -> None:
    """Compute the reduced QR factorisation whose R has no negative diagonal element."""
    reflectors, factors = torch.geqrf(a.double())  # not torch.linalg.qr, which accelerate() leads back here
    rank = factors.shape[-1]
    signs = torch.where(reflectors.diagonal(dim1=-2, dim2=-1) < 0, -1.0, 1.0)
    r.copy_((reflectors[..., :rank, :] * signs.unsqueeze(-1)).triu())
    if want_q:
        q.copy_(torch.linalg.householder_product(reflectors[..., :rank], factors) * signs.unsqueeze(-2))


def lapack_signs(a: torch.Tensor, r: torch.Tensor, signs: torch.Tensor) -> None:
    """Find the signs of LAPACK's diagonal of R.

    Householder QR sends column j to -sign(pivot) times its norm, and leaves it alone if it is already zero
    below the diagonal. Given R, the reflections of the top square can be replayed without the rows under it,
    as an elimination (Ballard and others, Reconstructing Householder vectors from tall-skinny QR).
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
    signs.copy_(torch.where((pivots < 0) == is_kept, -1.0, 1.0))


def joint_r(a: torch.Tensor, b: torch.Tensor, r: torch.Tensor) -> None:
    joint = torch.cat([part.double().expand(*r.shape[:-2], -1, -1) for part in (a, b)], -1)
    tsqr(joint, r, r, False, None)


def back_substitute(
    damped: torch.Tensor,
    plain: torch.Tensor | None,
    x: torch.Tensor,
    residuals: torch.Tensor,
    transposed: bool,
    least_value: float,
) -> None:
    unknowns = x.shape[-2]
    triangle, sides = damped[..., :unknowns, :].tensor_split([unknowns], -1)
    solution = torch.linalg.solve_triangular(
        triangle.mT if transposed else triangle, sides, upper=not transposed
    )
    rows = damped[..., unknowns:, :] if plain is None else plain
    misfits = rows[..., unknowns:] - rows[..., :unknowns] @ solution
    solvable = (_smallest_scaled_value(triangle) > least_value) & damped.isfinite().flatten(-2).all(-1)
    x.copy_(solution.where(solvable[..., None, None], torch.nan))
    residuals.copy_(misfits.square().sum(-2).where(solvable[..., None], torch.nan))


def _smallest_scaled_value(matrix: torch.Tensor) -> torch.Tensor:
    """Return the smallest singular value after the columns are scaled to unit length."""
    matrix = matrix / matrix.abs().amax(-2, keepdim=True)
    unit = (matrix / matrix.norm(dim=-2, keepdim=True)).nan_to_num(0).numpy(force=True)
    return torch.from_numpy(np.linalg.svd(unit, compute_uv=False))[..., -1]  # PyTorch's may be ours
