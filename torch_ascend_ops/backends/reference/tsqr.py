import torch


def tsqr(a: torch.Tensor, want_q: bool, block_size: int | None) -> tuple[torch.Tensor, torch.Tensor]:
    """The reduced QR factorisation whose R has no negative diagonal element."""
    reflectors, factors = torch.geqrf(a.double())  # not torch.linalg.qr, which accelerate() leads back here
    rank = factors.shape[-1]
    q, r = torch.linalg.householder_product(reflectors[..., :rank], factors), reflectors[..., :rank, :]
    signs = torch.where(r.diagonal(dim1=-2, dim2=-1) < 0, -1.0, 1.0)
    q = q * signs.unsqueeze(-2) if want_q else q.new_empty(0)
    r = (r * signs.unsqueeze(-1)).triu()
    return a.new_empty(q.shape).copy_(q), a.new_empty(r.shape).copy_(r)
