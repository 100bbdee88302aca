"""Helpers for the vmap rules. Each rule folds the mapped dimension into the operator's own batch."""

from collections.abc import Sequence

import torch

Dims = Sequence[int | None]


def one_example(tensor: torch.Tensor, dim: int | None) -> torch.Tensor:
    """Return a placeholder for one example, as the mapped function sees it, on which to check arguments."""
    if dim is None:
        return tensor
    return tensor.new_empty(()).expand(tensor.shape[:dim] + tensor.shape[dim + 1 :])


def mapped_first(tensor: torch.Tensor, dim: int | None, rank: int) -> torch.Tensor:
    """Put the mapped dimension ahead of `rank` others. An unmapped tensor broadcasts as it is."""
    if dim is None:
        return tensor
    return tensor.movedim(dim, 0)[(slice(None), *[None] * (rank + 1 - tensor.dim()))]
