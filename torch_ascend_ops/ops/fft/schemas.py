"""The arguments that rfft and irfft have in common."""

import math

import torch

from ...core.checks import check_precision
from ...core.selection import runs_on_ascend

ASCEND_MAX_LENGTH = 1 << 20


def check_axis(operator: str, x: torch.Tensor, dim: int) -> int:
    """Returns `dim` counted from the front."""
    rank = x.dim()
    if not -rank <= dim < rank:
        raise IndexError(f"{operator}: dim {dim} is out of range for x of shape {tuple(x.shape)}")
    return dim % rank


def check_transform(operator: str, x: torch.Tensor, n: int, norm: str | None) -> None:
    check_precision(operator, "x", x.dtype, x)
    if n < 1:
        raise ValueError(f"{operator}: n must be at least 1; got {n} for x of shape {tuple(x.shape)}")
    if norm not in (None, "backward", "forward", "ortho"):
        raise ValueError(f"{operator}: norm must be None, 'backward', 'forward' or 'ortho'; got {norm!r}")
    if runs_on_ascend(x) and n > ASCEND_MAX_LENGTH:
        raise ValueError(f"{operator}: on Ascend n may be at most {ASCEND_MAX_LENGTH}; got {n}")


def scale_of(norm: str | None, n: int, direction: str) -> float:
    """The factor of a "forward" or "backward" transform: `norm` names the one that divides by n."""
    if norm == "ortho":
        return 1 / math.sqrt(n)
    return 1 / n if (norm or "backward") == direction else 1.0


def shape_with(x: torch.Tensor, dim: int, size: int) -> list[int]:
    shape = list(x.shape)
    shape[dim] = size
    return shape
