"""The two layouts of the vectors."""

from collections.abc import Sequence

import torch

from ...core.views import Sizes, strides_in_order

Factors = tuple[torch.Tensor, ...]


def strides_of(shape: Sequence[int], by_columns: bool) -> Sizes:
    """Return the strides of matrices that lie by rows, as ours do, or by columns, as PyTorch's do."""
    order = [*range(len(shape))]
    return strides_in_order(shape, order[:-2] + order[:-3:-1] if by_columns else order)


def laid_out(vectors: torch.Tensor, dtype: torch.dtype, by_columns: bool = False) -> torch.Tensor:
    """Return `vectors` in that dtype and layout. A copy is no view, so it may be changed in place."""
    is_transposed = by_columns and vectors.dim() > 1
    if vectors.dtype == dtype and (vectors.mT if is_transposed else vectors).is_contiguous():
        return vectors
    strides = strides_of(vectors.shape, by_columns)
    return vectors.new_empty_strided(vectors.shape, strides, dtype=dtype).copy_(vectors)
