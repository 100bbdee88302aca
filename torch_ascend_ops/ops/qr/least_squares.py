"""lstsq and the solve that its derivatives need, as a few steps around the R of tsqr."""

import math
from collections.abc import Callable, Sequence

import torch

from ...core.backend import Call, Kernels, Output, Prepared
from ...core.dtypes import computing_dtype
from ...core.internals import without_autocast
from ...core.operators import prepare
from ...core.prepared import remembered
from ...core.selection import backend_of
from . import ascend, cpu, reference
from .composed import right_inverse
from .schemas import ASCEND_MAX_COLUMNS

_ascend = torch.ops.ascend

DEPENDENT = 32  # roundings of a column's norm, within which its R_jj counts as 0
_FEW_SIDES = 24

Results = tuple[torch.Tensor, torch.Tensor]


def lstsq(a: torch.Tensor, b: torch.Tensor, *, ridge: float = 0.0) -> Results:
    dtype = torch.promote_types(a.dtype, b.dtype)
    if a.shape[-1] == 0:
        b = b.expand(*torch.broadcast_shapes(a.shape[:-2], b.shape[:-2]), -1, -1)
        residuals = b.to(computing_dtype(dtype)).square().sum(-2).to(dtype).contiguous()
        return residuals.new_empty((*b.shape[:-2], 0, b.shape[-1])), residuals
    if backend_of(a).name == "reference":
        a, b = a.double(), b.double()
    if _is_very_wide(a):
        with without_autocast():
            q, r = _ascend.tsqr.default(a.mT.to(computing_dtype(torch.promote_types(a.dtype, b.dtype))))
            y, residuals = lstsq(r.mT, b, ridge=ridge)
            return (q @ y).to(dtype), residuals.to(dtype)

    def solve(a: torch.Tensor, b: torch.Tensor) -> Results:
        unknowns, plain = a.shape[-1], _ascend._joint_r.default(a, b)
        if ridge:
            return _back_substitute(_damped(plain, unknowns, ridge), plain, unknowns, dtype)
        return _back_substitute(plain, None, unknowns, dtype)

    return in_groups_of_sides(solve, a, b)


def _is_very_wide(a: torch.Tensor) -> bool:
    """Then the work is done in the span of the rows, since an N x N factor would dwarf the input."""
    return a.shape[-1] > max(2 * a.shape[-2], ASCEND_MAX_COLUMNS)


def has_many_sides(a: torch.Tensor, b: torch.Tensor) -> bool:
    """So many that factoring b's columns against each other would be most of the work."""
    return b.shape[-1] >= 2 * max(a.shape[-1], _FEW_SIDES)


def in_groups_of_sides(
    solve: Callable[[torch.Tensor, torch.Tensor], Sequence[torch.Tensor]], a: torch.Tensor, b: torch.Tensor
) -> Results:
    """One call of `solve`. Many sides become a batch of groups, which overlap in order to be equally wide."""
    if not has_many_sides(a, b):
        x, residuals = solve(a, b)
        return x, residuals
    sides, least = b.shape[-1], max(a.shape[-1], _FEW_SIDES)
    step = min(range(least, 2 * least), key=lambda step: sides % step)
    x, residuals = solve(a.unsqueeze(-3), b.unfold(-1, step + sides % step, step).movedim(-2, -3))
    x, residuals = (
        torch.cat((groups[..., :step].flatten(-2), groups[..., -1, step:]), -1)
        for groups in (x.movedim(-3, -2), residuals)
    )
    failed = residuals.isnan().any(-1, keepdim=True)
    return x.masked_fill(failed.unsqueeze(-1), torch.nan), residuals.masked_fill(failed, torch.nan)


def _damped(r: torch.Tensor, unknowns: int, ridge: float) -> torch.Tensor:
    """The R of r with the ridge's rows."""
    rows = r.new_zeros((*r.shape[:-2], unknowns, r.shape[-1]))
    rows.diagonal(dim1=-2, dim2=-1).fill_(math.sqrt(ridge))
    with without_autocast():
        return _ascend.tsqr.default(torch.cat((r, rows), -2), mode="r")[1]


def _prepare_substitution(
    damped: torch.Tensor, plain: torch.Tensor | None, unknowns: int, dtype: torch.dtype
) -> Prepared:
    batch, sides = damped.shape[:-2], damped.shape[-1] - unknowns
    outputs = Output((*batch, unknowns, sides), dtype), Output((*batch, sides), dtype)
    least_ratio = DEPENDENT * torch.finfo(computing_dtype(dtype)).eps
    kernels = Kernels(reference.back_substitute, cpu.back_substitute, ascend.back_substitute)
    return prepare("lstsq", kernels, Call((damped, plain), outputs, (least_ratio,)))


_back_substitute = remembered("lstsq", _prepare_substitution, runs=True)


def check_gram_solve(a: torch.Tensor, g: torch.Tensor, ridge: float) -> Call:
    return Call((None, g), (Output(g.shape, g.dtype),), placed=1)


def gram_solve(a: torch.Tensor, g: torch.Tensor, ridge: float) -> torch.Tensor:
    """(aᵀa + ridge I)⁻¹ g, by R and never by the product. `g` has the whole batch, and a's dtype."""
    with without_autocast():
        if _is_very_wide(a):
            q, r = _ascend.tsqr.default(a.mT)
            inside = q.mT @ g
            return q @ gram_solve(r.mT, inside, ridge) + (g - q @ inside) / ridge
        r = _ascend.tsqr.default(a, mode="r")[1]
        inverse = right_inverse(_damped(r, a.shape[-1], ridge) if ridge else r)
        return (inverse @ (inverse.mT @ g)).contiguous()
