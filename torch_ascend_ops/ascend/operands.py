"""Pass broadcast operands to a kernel without expanding them."""

from collections.abc import Sequence

import torch

from ..core.program import Program
from ..core.views import View
from .boxes import ElementType, Strides, packed_strides

ELEMENT_TYPES = {getattr(torch, element.name.lower()): element for element in ElementType}


def strides_as(view: View, shape: Sequence[int], dtype: torch.dtype) -> Strides:
    """Return the strides with which `view` is read as `shape`. A view that changes dtype is packed first."""
    own = [stride * (size > 1) for size, stride in zip(view.shape, view.strides, strict=True)]
    strides = (0,) * (len(shape) - len(own)) + tuple(own)
    return strides if view.dtype == dtype else packed_strides(shape, strides)


def readable(program: Program, view: View, dtype: torch.dtype, packed: bool, whole_dims: int = 0) -> View:
    """Return `view` itself, or a contiguous copy that expands only its last `whole_dims` dimensions."""
    if view.dtype == dtype and not packed:
        return view
    sizes = [size if stride else 1 for size, stride in zip(view.shape, view.strides, strict=True)]
    outside = len(sizes) - whole_dims
    return program.dense(view.as_strided((*sizes[:outside], *view.shape[outside:]), view.strides), dtype)
