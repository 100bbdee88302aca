"""The native CPU calls that PyTorch does sooner, as measured with the cost of passing them on."""

import torch

from ...backends.selection import backend_of
from .route import Declined

# The fewest elements for which a call is taken. Others are not listed because passing them on costs more than
# taking them: PyTorch's kernel is no quicker by enough, or calls a second operator that we hook.
FEWEST = {"integer remainder": 4096, "istft": 16384, "lstsq": 4096, "qr": 512}


def leave_if_small(kind: str, placed: torch.Tensor, elements: int) -> None:
    """Only for a call whose result is the same either way. PyTorch refuses some empty ones."""
    if 0 < elements < FEWEST[kind] and backend_of(placed).name == "native":
        raise Declined("so small a call is quicker there")
