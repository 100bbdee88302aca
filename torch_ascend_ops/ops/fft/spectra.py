"""The adjoints of the two real transforms. Each is the other transform, with weights on the bins."""

import torch

from ...core.dtypes import parts

# The norm that gives the opposite transform the same factor.
_OPPOSITE = {None: "forward", "backward": "forward", "forward": "backward", "ortho": "ortho"}


def rfft_adjoint(grad: torch.Tensor, n: int, dim: int, norm: str | None) -> torch.Tensor:
    halved = torch.view_as_complex(_weigh_mirrored(parts(grad), n, dim, 0.5).contiguous())
    return torch.ops.ascend.irfft.default(halved, n, dim, _OPPOSITE[norm])


def irfft_adjoint(grad: torch.Tensor, n: int, dim: int, norm: str | None) -> torch.Tensor:
    """As a real view."""
    return _weigh_mirrored(parts(torch.ops.ascend.rfft.default(grad, n, dim, _OPPOSITE[norm])), n, dim, 2.0)


def resized(tensor: torch.Tensor, dim: int, size: int) -> torch.Tensor:
    """Trimmed or padded with zeros at the end of `dim`."""
    padding = (0, 0) * (tensor.dim() - 1 - dim) + (0, size - tensor.shape[dim])
    return torch.nn.functional.pad(tensor, padding)


def _weigh_mirrored(pairs: torch.Tensor, n: int, dim: int, factor: float) -> torch.Tensor:
    """Scale the bins that also stand for a negative frequency: all but 0 and n / 2."""
    index = torch.arange(2 * pairs.shape[dim], device=pairs.device)
    mirrored = (index >= 2) & (index < 2 * ((n + 1) // 2))
    weights = torch.where(mirrored, factor, 1.0).to(pairs.dtype)
    return pairs * weights.view(-1, *[1] * (pairs.dim() - 2 - dim), 2)
