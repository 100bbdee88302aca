"""The definition of tsqr."""

import torch


def tsqr(a: torch.Tensor, q: torch.Tensor, r: torch.Tensor, want_q: bool, block_size: int | None) -> None:
    """The reduced QR factorisation whose R has no negative diagonal element."""
    reflectors, factors = torch.geqrf(a.double())  # not torch.linalg.qr, which accelerate() leads back here
    rank = factors.shape[-1]
    signs = torch.where(reflectors.diagonal(dim1=-2, dim2=-1) < 0, -1.0, 1.0)
    r.copy_((reflectors[..., :rank, :] * signs.unsqueeze(-1)).triu())
    if want_q:
        q.copy_(torch.linalg.householder_product(reflectors[..., :rank], factors) * signs.unsqueeze(-2))
