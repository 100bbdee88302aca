"""The definitions of tsqr and of the steps of lstsq."""

import torch


def tsqr(a: torch.Tensor, q: torch.Tensor, r: torch.Tensor, want_q: bool, block_size: int | None) -> None:
    """Compute the reduced QR factorisation whose R has no negative diagonal element."""
    reflectors, factors = torch.geqrf(a.double())  # not torch.linalg.qr, which accelerate() leads back here
    rank = factors.shape[-1]
    signs = torch.where(reflectors.diagonal(dim1=-2, dim2=-1) < 0, -1.0, 1.0)
    r.copy_((reflectors[..., :rank, :] * signs.unsqueeze(-1)).triu())
    if want_q:
        q.copy_(torch.linalg.householder_product(reflectors[..., :rank], factors) * signs.unsqueeze(-2))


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
    return torch.linalg.svdvals((matrix / matrix.norm(dim=-2, keepdim=True)).nan_to_num(0))[..., -1]
