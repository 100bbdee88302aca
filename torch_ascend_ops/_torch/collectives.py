"""The functional collectives, which compilers can trace. Their Python wrappers change between releases."""

import torch
from torch.distributed import ProcessGroup

from .names import PrivateNames

_private = PrivateNames(
    "torch_ascend_ops.distributed",
    all_gather="torch:ops._c10d_functional.all_gather_into_tensor",
    all_reduce="torch:ops._c10d_functional.all_reduce",
    broadcast="torch:ops._c10d_functional.broadcast",
    wait="torch:ops._c10d_functional.wait_tensor",
)
_private.check()


def all_gather(tensor: torch.Tensor, group: ProcessGroup) -> torch.Tensor:
    """Return every rank's tensor, along a new first dimension."""
    gathered = _private.all_gather(tensor.reshape(-1), group.size(), group.group_name)
    return _private.wait(gathered).view(group.size(), *tensor.shape)


def all_reduce(tensor: torch.Tensor, group: ProcessGroup) -> torch.Tensor:
    return _private.wait(_private.all_reduce(tensor.contiguous(), "sum", group.group_name))


def broadcast_from_first(tensor: torch.Tensor, group: ProcessGroup) -> torch.Tensor:
    return _private.wait(_private.broadcast(tensor, 0, group.group_name))
