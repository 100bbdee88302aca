"""The steps around tsqr's R that make lstsq, and the solve that its derivatives need."""

import math
from collections.abc import Callable, Sequence

import torch

from ..._torch.dispatch import without_autocast
from ...backends.selection import backend_of, call_context
from ...core.backend import Call, Kernels, Output, Prepared
from ...core.cache import cached_by_layout
from ...core.dtypes import computing_dtype
from ..common.operator import prepare
from . import ascend, cpu, reference
from .composed import right_inverse
from .projection import factor_fit, is_faster_by_projection, is_faster_in_panels, project, solve_triangle

_ascend = torch.ops.ascend

_DEPENDENT = 32  # unit columns are dependent if their smallest singular value is at most this many ε
_FEW_RHS = 24

Results = tuple[torch.Tensor, torch.Tensor]


def lstsq(a: torch.Tensor, b: torch.Tensor, *, ridge: float = 0.0) -> Results:
    dtype = torch.promote_types(a.dtype, b.dtype)
    if a.shape[-1] == 0:
        b = b.expand(*torch.broadcast_shapes(a.shape[:-2], b.shape[:-2]), -1, -1)
        residuals = b.to(computing_dtype(dtype)).square().sum(-2).to(dtype).contiguous()
        return residuals.new_empty((*b.shape[:-2], 0, b.shape[-1])), residuals
    if backend_of(a).name == "reference":
        a, b = a.double(), b.double()
    if a.shape[-2] < a.shape[-1]:
        return _solve_wide(a, b, ridge, dtype)
    if backend_of(a).is_ascend and is_faster_by_projection(a, b, *_group_shape(a, b)):
        return _solve_by_projection(a, b, ridge, dtype)

    def solve(a: torch.Tensor, b: torch.Tensor) -> Results:
        unknowns, plain = a.shape[-1], _ascend._joint_r.default(a, b)
        if ridge:
            damped = _qr(_with_ridge_rows(plain, unknowns, ridge), unknowns)[1]
            return _substitute(damped, plain, unknowns, False, dtype, dtype)
        return _substitute(plain, None, unknowns, False, dtype, dtype)

    return in_rhs_groups(solve, a, b)


def _solve_by_projection(a: torch.Tensor, b: torch.Tensor, ridge: float, dtype: torch.dtype) -> Results:
    """Solve R x = Qᵀb. The right-hand sides then take only products, and are not factored."""
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    r, inside, outside = project(a.expand(*batch, -1, -1), b.expand(*batch, -1, -1))
    if not ridge:
        x, residuals = solve_triangle(r, inside, outside, False, _least_value(dtype), dtype)
        return x, residuals
    unknowns = a.shape[-1]
    damped = project(_with_ridge_rows(r, unknowns, ridge), torch.cat((torch.zeros_like(inside), inside), -2))
    x, outside = solve_triangle(*damped[:2], outside, False, _least_value(dtype), r.dtype)
    with without_autocast():
        return x.to(dtype), (outside + (r @ x - inside).square().sum(-2)).to(dtype)


def _solve_wide(a: torch.Tensor, b: torch.Tensor, ridge: float, dtype: torch.dtype) -> Results:
    """Find the shortest [s; x] with √ridge s + a x = b. It is Q R⁻ᵀ b, for the QR of [√ridge I; aᵀ]."""
    rows, wide = a.shape[-2], computing_dtype(torch.promote_types(a.dtype, b.dtype))
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    with without_autocast():
        q, r = _qr(_with_ridge_rows(a.mT.to(wide), rows, ridge), rows, True)
        r, b = (part.to(wide).expand(*batch, -1, -1) for part in (r, b))
        if backend_of(a).is_ascend and is_faster_in_panels(r, b):
            y, _ = solve_triangle(r, b, None, True, _least_value(dtype), wide)
        else:
            y, _ = _substitute(torch.cat((r, b), -1).contiguous(), None, rows, True, dtype, wide)
        misfits = q[..., :rows, :] @ y * math.sqrt(ridge)
        return (q[..., rows:, :] @ y).to(dtype), misfits.square().sum(-2).to(dtype)


def has_many_rhs(a: torch.Tensor, b: torch.Tensor) -> bool:
    """Return whether b has so many columns that factoring them would be most of the work."""
    return b.shape[-1] >= 2 * max(a.shape[-1], _FEW_RHS)


def _group_step(a: torch.Tensor, b: torch.Tensor) -> int:
    sides, least = b.shape[-1], max(a.shape[-1], _FEW_RHS)
    return min(range(least, 2 * least), key=lambda step: sides % step)


def _group_shape(a: torch.Tensor, b: torch.Tensor) -> tuple[int, int]:
    """Return the number of groups that `in_rhs_groups` makes, and the right-hand sides in each."""
    if not has_many_rhs(a, b):
        return 1, b.shape[-1]
    step = _group_step(a, b)
    return b.shape[-1] // step, step + b.shape[-1] % step


def in_rhs_groups(
    solve: Callable[[torch.Tensor, torch.Tensor], Sequence[torch.Tensor]], a: torch.Tensor, b: torch.Tensor
) -> Results:
    """Call `solve` once, with many right-hand sides split into a batch of groups.

    The groups overlap, so that they are equally wide.
    """
    if not has_many_rhs(a, b):
        x, residuals = solve(a, b)
        return x, residuals
    sides, step = b.shape[-1], _group_step(a, b)
    x, residuals = solve(a.unsqueeze(-3), b.unfold(-1, step + sides % step, step).movedim(-2, -3))
    x, residuals = (
        torch.cat((groups[..., :step].flatten(-2), groups[..., -1, step:]), -1)
        for groups in (x.movedim(-3, -2), residuals)
    )
    failed = residuals.isnan().any(-1, keepdim=True)
    return x.masked_fill(failed.unsqueeze(-1), torch.nan), residuals.masked_fill(failed, torch.nan)


def _with_ridge_rows(
    matrix: torch.Tensor, count: int, ridge: float, scales: torch.Tensor | None = None
) -> torch.Tensor:
    """Put `count` rows of √ridge I on top of `matrix`.

    At the bottom, a large ridge would round away the digits of `matrix`.
    """
    rows = matrix.new_zeros((*matrix.shape[:-2], count, matrix.shape[-1]))
    rows.diagonal(dim1=-2, dim2=-1).fill_(math.sqrt(ridge))
    return torch.cat((rows if scales is None else rows / scales, matrix), -2)


def _qr(matrix: torch.Tensor, unknowns: int, want_q: bool = False) -> Results:
    """Factor a matrix whose columns after the first `unknowns` are right-hand sides."""
    with without_autocast():
        if backend_of(matrix).is_ascend:
            q, r = factor_fit(matrix, unknowns, want_q)
        else:
            q, r = _ascend.tsqr.default(matrix, mode="reduced" if want_q else "r")
    return q, r


def _r(matrix: torch.Tensor) -> torch.Tensor:
    return _qr(matrix, matrix.shape[-1])[1]


def _least_value(given: torch.dtype) -> float:
    return _DEPENDENT * torch.finfo(computing_dtype(given)).eps


def _prepare_substitution(
    damped: torch.Tensor,
    plain: torch.Tensor | None,
    unknowns: int,
    transposed: bool,
    given: torch.dtype,
    result: torch.dtype,
) -> Prepared:
    """Prepare the back substitution.

    The user's dtype `given` sets the threshold for dependent columns, because the reference computes
    everything in float64.
    """
    batch, sides = damped.shape[:-2], damped.shape[-1] - unknowns
    outputs = Output((*batch, unknowns, sides), result), Output((*batch, sides), result)
    kernels = Kernels(reference.back_substitute, cpu.back_substitute, ascend.back_substitute)
    return prepare("lstsq", kernels, Call((damped, plain), outputs, (transposed, _least_value(given))))


_substitute = cached_by_layout("lstsq", _prepare_substitution, call_context)


GRAM_SOLVE = "_gram_solve(Tensor a, Tensor g, float ridge, Tensor? scales=None) -> Tensor"


def check_gram_solve(a: torch.Tensor, g: torch.Tensor, *_: object) -> Call:
    return Call((None, g), (Output(g.shape, g.dtype),), placed=1)


def gram_solve(
    a: torch.Tensor, g: torch.Tensor, ridge: float, scales: torch.Tensor | None = None
) -> torch.Tensor:
    """Return (aᵀa + ridge / scales²)⁻¹ g. This uses R, and never forms aᵀa.

    The columns of `a` were divided by `scales[..., 1, N]`. `g` has the whole batch, and a's dtype.
    """
    r = _r(a)
    with without_autocast():
        inverse = right_inverse(_r(_with_ridge_rows(r, a.shape[-1], ridge, scales)) if ridge else r)
        return (inverse @ (inverse.mT @ g)).contiguous()
