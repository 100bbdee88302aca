"""The CPU calls that PyTorch finishes faster than our native kernels, with the cost of passing them on."""

import torch

from ...backends.selection import backend_of
from .route import Declined

# The fewest elements for which we take a call, as measured. For other calls, passing on costs more than
# taking: PyTorch's kernel is not faster by enough, or it calls a second operator that we hook.
FEWEST = {
    "integer remainder": 4096,
    "istft": 16384,
    "lstsq": 49152,
    "qr": 512,
    "svd": 32768,
    "svdvals": 16384,
    "thin svd": 1 << 19,
}


def leave_if_small(kind: str, placed: torch.Tensor, elements: int) -> None:
    """Decline a small call on the native back end.

    Use this only if the result is the same either way. An empty call is taken, because PyTorch refuses some.
    """
    if 0 < elements < FEWEST[kind] and backend_of(placed).name == "native":
        raise Declined("it is faster for a call this small")
