"""The adjoint of a transform: the opposite one, with weights on the bins of a half spectrum."""

from collections.abc import Callable, Sequence

import torch

from ...core.dtypes import from_parts, parts
from .axes import Axes, Kind
from .operators import NAMES

_OPPOSITE_KINDS = {
    Kind.FORWARD: Kind.BACKWARD,
    Kind.BACKWARD: Kind.FORWARD,
    Kind.TO_HALF: Kind.FROM_HALF,
    Kind.FROM_HALF: Kind.TO_HALF,
}
# The norm that gives the opposite transform the same factor.
_OPPOSITE_NORMS = {None: "forward", "backward": "forward", "forward": "backward", "ortho": "ortho"}


def operator_of(kind: Kind) -> Callable[..., torch.Tensor]:
    return getattr(torch.ops.ascend, f"{NAMES[kind]}n").default


def adjoint(grad: torch.Tensor, axes: Axes) -> torch.Tensor:
    """Apply the adjoint of the transform `axes` to `grad`. A complex result is returned as its real view."""
    kind, lengths, dims, norm = axes
    if kind == Kind.TO_HALF:
        grad = from_parts(_weigh_mirrored(parts(grad), axes, 0.5))
    elif grad.is_conj():
        grad = torch.view_as_complex(parts(grad))
    result = operator_of(_OPPOSITE_KINDS[kind])(grad, lengths, dims, _OPPOSITE_NORMS[norm])
    if kind == Kind.TO_HALF:
        return result
    return _weigh_mirrored(parts(result), axes, 2.0) if kind == Kind.FROM_HALF else parts(result)


def resized(tensor: torch.Tensor, dims: Sequence[int], shape: Sequence[int]) -> torch.Tensor:
    """Trim `tensor`, or pad it with zeros, at the end of each of `dims` to the size in `shape`."""
    missing = [shape[dim] - size if dim in dims else 0 for dim, size in enumerate(tensor.shape)]
    if tensor.numel() == 0:  # torch 2.6 cannot pad across an empty batch
        return tensor.reshape([size + count for size, count in zip(tensor.shape, missing, strict=True)])
    return torch.nn.functional.pad(tensor, [side for count in reversed(missing) for side in (0, count)])


def _weigh_mirrored(pairs: torch.Tensor, axes: Axes, factor: float) -> torch.Tensor:
    """Scale the bins that also stand for a negative frequency: all but 0 and n / 2."""
    n, dim = axes.lengths[-1], axes.dims[-1]
    index = torch.arange(2 * pairs.shape[dim], device=pairs.device)
    mirrored = (index >= 2) & (index < 2 * ((n + 1) // 2))
    weights = torch.where(mirrored, factor, 1.0).to(pairs.dtype)
    return pairs * weights.view(-1, *[1] * (pairs.dim() - 2 - dim), 2)
