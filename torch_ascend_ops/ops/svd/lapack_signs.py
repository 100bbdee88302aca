"""The SVD of a long matrix with LAPACK's signs, on the native back end.

LAPACK gets a small matrix on which it makes the same reflections, and tsqr's Q then extends the vectors.
"""

import torch

from ..common.route import Declined
from ..common.scratch import leave_if_larger, matrix_count
from ..qr.cpu import scratch_elements
from . import lapack, native
from .layouts import Factors

# LAPACK starts with a QR from a ratio of 11 / 6 between the sides. For a wide matrix, MKL waits until 20.
_TALL, _WIDE = 2, 20
_WORTH_SHORTENING = 4  # the ratio from which a wide matrix gains, as measured

UNKNOWN_SIGNS = "only LAPACK can tell its signs"


def can_match(a: torch.Tensor) -> bool:
    rows, columns = a.shape[-2:]
    return a.numel() > 0 and (rows >= _TALL * columns or columns >= _WORTH_SHORTENING * rows)


def svd(a: torch.Tensor, *_: object) -> Factors:
    return _by_two_squares(a) if _takes_two_squares(a) else _by_triangle(a)


def check_memory(a: torch.Tensor, has_out: bool) -> None:
    """Decline a call for which our squares outweigh LAPACK's copy of `a`. With `out`, we copy the results."""
    count, (short, long) = matrix_count(a), sorted(a.shape[-2:])
    square = short * short
    shared = 2 * a.numel() + (count + 3) * square  # the input, the results, and LAPACK's workspace
    # LAPACK's input, its copy of that, and the vectors that we extend. The counts are measured.
    own = count * square * (6 if _takes_two_squares(a) else 4)
    if count > 1:  # LAPACK reuses the memory of one QR, but not that of other threads
        own += scratch_elements(a if a.shape[-2] == long else a.mT, True)
    leave_if_larger(a, shared + own + has_out * (a.numel() + count * square), shared + a.numel())


def _takes_two_squares(a: torch.Tensor) -> bool:
    return a.shape[-2] < a.shape[-1] < _WIDE * a.shape[-2]


def _by_triangle(a: torch.Tensor) -> Factors:
    """Give LAPACK the triangle that its own QR would leave."""
    is_wide = a.shape[-2] < a.shape[-1]
    q, r, signs, unsure = native.qr(a.mT if is_wide else a, True, not is_wide, True)
    if unsure.any():
        raise Declined(f"{UNKNOWN_SIGNS}, or a value is not finite")
    r = r.mul_(signs.unsqueeze(-1)).triu_()  # the sign of a zero can decide a reflector's
    u, s, vh = lapack.svd(r.mT if is_wide else r, True)
    native.multiply_in_place(q, (vh.mT if is_wide else u).mul_(signs.unsqueeze(-1)))
    return (u, s, q.mT) if is_wide else (q, s, vh)


def _by_two_squares(a: torch.Tensor) -> Factors:
    """Keep the first square of a wide matrix, and reduce the rest to a triangle.

    Every pivot lies in that square. The other columns enter only through their rows' inner products.
    """
    count = a.shape[-2]
    square = a[..., :count]
    # A pivot that stays exactly zero in LAPACK would get the sign of our rounding errors.
    if not (square.diagonal(0, -2, -1).all() and square.diagonal(-1, -2, -1).all()):
        raise Declined(UNKNOWN_SIGNS)
    v, stacked = native.qr_past_square(a.mT)
    stacked[..., :count, :] = square.mT
    u, s, vh = lapack.svd(stacked.mT, True)
    native.multiply_in_place(v[..., count:, :], vh[..., count:].mT)
    v[..., :count, :] = vh[..., :count].mT
    return u, s, v.mT
