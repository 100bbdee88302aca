"""The native calls for values alone that LAPACK does faster, or in much less memory."""

import torch

from ..common.route import Declined
from ..common.scratch import for_threads, leave_if_larger, matrix_count
from ..common.small_calls import leave_if_small
from ..qr.cpu import scratch_elements
from . import native

LAPACK_SIZE = "LAPACK is as fast for this shape"
_MOST_IN_FEW_LANES, _FEWEST_IN_THREE = 320, 1536  # elements of the whole batch


def leave_if_worse(a: torch.Tensor) -> None:
    """Decline a call of svdvals or eigvalsh. LAPACK needs one copy of `a`. The limits are measured."""
    count, (short, long) = matrix_count(a), sorted(a.shape[-2:])
    if native.fits_lanes(a):
        if a.numel() > _MOST_IN_FEW_LANES and (count < 3 or (count == 3 and a.numel() < _FEWEST_IN_THREE)):
            raise Declined(LAPACK_SIZE)
        is_dense = a.is_contiguous() or a.mT.is_contiguous()
        scratch = _group_elements(a) + (0 if is_dense else a.numel())
    elif native.is_long(a):
        leave_if_small("svdvals", a, a.numel())
        r = a[..., :short, :short]
        scratch = scratch_elements(a if a.shape[-2] == long else a.mT, False)
        scratch += r.numel() + (_group_elements(r) if native.fits_lanes(r) else r.numel())
    else:
        raise Declined(LAPACK_SIZE)
    leave_if_larger(a, a.numel() + scratch, 2 * a.numel())


def _group_elements(a: torch.Tensor) -> int:
    """Return the scratch of the lanes. A group has room for a matrix in each, even in a small batch."""
    lanes = native.lane_count(a)
    return for_threads(lanes * a.shape[-2] * a.shape[-1], -(-matrix_count(a) // lanes))
