"""The CPU calls for which our native kernels would need much more memory than PyTorch does."""

import math

import torch

from ...backends.selection import backend_of
from .route import Declined

SLIGHT_BYTES = 400 << 10  # LAPACK's own buffers are as large
# Each thread has scratch of its own. A plan must not depend on their number, so it counts this many.
_THREADS = 2


def for_threads(scratch: int, tasks: int) -> int:
    """Return the scratch of a call that has `tasks` tasks, each of which needs `scratch`."""
    return scratch * min(tasks, _THREADS)


def leave_if_larger(a: torch.Tensor, own: int, theirs: int) -> None:
    """Decline a native call that needs over a quarter more memory than PyTorch's.

    `own` and `theirs` count elements of `a`'s dtype, the arguments and results included.
    """
    is_larger = 4 * own > 5 * theirs and (own - theirs) * a.element_size() > SLIGHT_BYTES
    if is_larger and backend_of(a).name == "native":
        raise Declined("it needs less memory for this shape")


def matrix_count(a: torch.Tensor) -> int:
    return math.prod(a.shape[:-2])
