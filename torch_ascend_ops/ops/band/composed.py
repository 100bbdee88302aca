"""ascend::_band_outer, the private operator that gives ssbmv's gradient for its band."""

from collections.abc import Sequence

import torch

from ...core.backend import Call, Output

# Batches that share a band are summed a few diagonals at a time, so that scratch stays this small.
_SCRATCH_ELEMENTS = 1 << 20


BAND_OUTER = "_band_outer(Tensor x, Tensor z, SymInt[] shape, bool upper) -> Tensor"


def check_band_outer(x: torch.Tensor, z: torch.Tensor, shape: Sequence[int], upper: bool) -> Call:
    return Call((x, z), (Output(shape, x.dtype),))


def band_outer(x: torch.Tensor, z: torch.Tensor, shape: Sequence[int], upper: bool) -> torch.Tensor:
    """Return the band c of `shape` for which sum(c * a) = sum(z * ssbmv(a, x)) for every a."""
    band = x.new_zeros(shape)
    n = shape[-1]
    reach = min(shape[-2], n) - 1
    used = band[..., -reach - 1 :, :] if upper else band[..., : reach + 1, :]
    padding = (reach, 0) if upper else (0, reach)
    shifted_x, shifted_z = (torch.nn.functional.pad(v, padding).unfold(-1, n, 1) for v in (x, z))
    step = max(1, _SCRATCH_ELEMENTS // torch.broadcast_tensors(x, z)[0].numel())
    for target, xs, zs in zip(*(rows.split(step, -2) for rows in (used, shifted_x, shifted_z)), strict=True):
        target.copy_((xs * z.unsqueeze(-2)).addcmul_(zs, x.unsqueeze(-2)).sum_to_size(target.shape))
    used[..., reach if upper else 0, :] *= 0.5  # the main diagonal has no mirror image
    # The padding's zeros are not enough to clear the unused corner: 0 * inf is NaN.
    index = torch.arange(reach + 1, device=x.device)
    if upper:
        used[..., : reach + 1].masked_fill_(index < reach - index[:, None], 0)
    else:
        used[..., -reach - 1 :].masked_fill_(index > reach - index[:, None], 0)
    return band
