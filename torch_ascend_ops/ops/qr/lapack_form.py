"""Convert tsqr's factors to those that LAPACK gives, with its signs and column-major strides.

The native back end has kernels for this whole job.
"""

import torch

from ...ascend.device import ascend_only
from ...backends.selection import call_context
from ...core.backend import Call, Output, Prepared
from ...core.cache import cached_by_layout
from ..common.operator import prepare
from . import ascend_signs, reference
from .functions import tsqr
from .operators import check_tsqr


def qr_in_lapack_form(a: torch.Tensor, mode: str, match_signs: bool) -> tuple[torch.Tensor, torch.Tensor]:
    """Factor a float32 or float64 matrix by tsqr and PyTorch's operators. A Q that is skipped is empty.

    The mode "complete" is for tall matrices.
    """
    if mode == "complete":
        # Zero columns make tsqr complete its basis.
        q, r = qr_in_lapack_form(
            torch.nn.functional.pad(a, (0, a.shape[-2] - a.shape[-1])), "reduced", match_signs
        )
        return q, _scaled_columns(r[..., : a.shape[-1]], 1)
    check_tsqr(a, mode=mode)
    # In LAPACK a column that is not finite spoils only the later ones. In a tree it would spoil them all.
    finite = a.isfinite().all(-2, keepdim=True)
    a = a.where(finite, 0.0)
    q, r = tsqr(a, mode=mode)
    if r.numel() == 0:
        return (q if q.dim() == 1 else _scaled_columns(q, 1)), _scaled_columns(r, 1)
    marks = torch.where(finite, 0.0, torch.nan).to(a.dtype)
    flips = _signs(a.detach(), r.detach()).unsqueeze(-2) if match_signs else 1.0
    signs = flips + marks[..., : r.shape[-2]].cumsum(-1)
    return (q if q.dim() == 1 else _scaled_columns(q, signs)), _scaled_columns(
        (r * signs.mT + marks).triu(), 1
    )


def _scaled_columns(matrix: torch.Tensor, factors: torch.Tensor | float) -> torch.Tensor:
    """Return `matrix * factors`, column-major.

    The result is not a view, because autograd would forbid the caller to change a view in place.
    """
    *batch, rows, columns = matrix.shape
    strides = torch.empty((*batch, columns, rows), device="meta").mT.stride()
    result = matrix.new_empty_strided(matrix.shape, strides).copy_(matrix)
    return result.mul_(factors) if isinstance(factors, torch.Tensor) else result


def _prepare_signs(a: torch.Tensor, r: torch.Tensor) -> Prepared:
    kernels = ascend_only(ascend_signs.lapack_signs)._replace(reference=reference.lapack_signs)
    return prepare("tsqr", kernels, Call((a, r), (Output(r.shape[:-1], a.dtype),)))


_signs = cached_by_layout("tsqr", _prepare_signs, call_context)
