"""The definitions of tsqr and of the steps of lstsq."""

import torch


def tsqr(a: torch.Tensor, q: torch.Tensor, r: torch.Tensor, want_q: bool, block_size: int | None) -> None:
    """The reduced QR factorisation whose R has no negative diagonal element."""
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
    least_ratio: float,
) -> None:
    unknowns = x.shape[-2]
    triangle, sides = damped[..., :unknowns, :].tensor_split([unknowns], -1)
    solution = torch.linalg.solve_triangular(triangle, sides, upper=True)
    rows = damped[..., unknowns:, :] if plain is None else plain
    misfits = rows[..., unknowns:] - rows[..., :unknowns] @ solution
    norms = (triangle / triangle.diagonal(dim1=-2, dim2=-1).unsqueeze(-2)).norm(dim=-2)
    solvable = (norms * least_ratio < 1).all(-1, keepdim=True) & damped.isfinite().all(-1).all(
        -1, keepdim=True
    )
    x.copy_(solution.where(solvable.unsqueeze(-1), torch.nan))
    residuals.copy_(misfits.square().sum(-2).where(solvable, torch.nan))
