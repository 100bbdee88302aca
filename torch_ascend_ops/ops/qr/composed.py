"""ascend::_right_inverse, the private operator by which tsqr's derivatives divide by R."""

import torch

from ...backends.selection import runs_on_ascend
from ...core.backend import Call, Output

RIGHT_INVERSE = "_right_inverse(Tensor r) -> Tensor"


def check_right_inverse(r: torch.Tensor) -> Call:
    return Call((r,), (Output(r.mT.shape, r.dtype),))


def right_inverse(r: torch.Tensor) -> torch.Tensor:
    """Return X[..., N, K] with R X = I, for upper triangular R[..., K, N].

    X is the inverse of R's square part, followed by zeros.
    """
    rank = r.shape[-2]
    square = r[..., :rank]
    if runs_on_ascend(r):
        inverse = _invert_by_products(square)
    else:
        identity = torch.eye(rank, dtype=r.dtype, device=r.device)
        inverse = torch.linalg.solve_triangular(square, identity, upper=True)
    result = r.new_zeros(r.mT.shape)
    result[..., :rank, :] = inverse
    return result


def _invert_by_products(upper: torch.Tensor) -> torch.Tensor:
    """Invert a triangle by matrix products, because not every Ascend chip has a triangular solve.

    Each round doubles the size of the inverted diagonal blocks.
    """
    size = upper.shape[-1]
    index = torch.arange(size, dtype=torch.int32, device=upper.device)
    # With a unit diagonal, columns of very different scales cannot overflow in the products.
    diagonal = upper.diagonal(dim1=-2, dim2=-1)
    unit = upper / diagonal.unsqueeze(-2)
    inverse = torch.diag_embed(torch.ones_like(diagonal))
    for level in range(max(size - 1, 0).bit_length()):
        block = index // (1 << level)
        between_pairs = (block[:, None] + 1 == block) & (block & 1 == 1)
        inverse = inverse - inverse @ (unit * between_pairs) @ inverse
    return inverse / diagonal.unsqueeze(-1)
