"""The route of torch.linalg.lstsq, which runs PyTorch's own driver on a few rows with the same answers."""

import math
from typing import Any

import torch

from ..._torch.dispatch import without_autocast
from ...backends.selection import backend_of
from ...core.backend import Prepared
from ...core.dtypes import computing_dtype
from ...core.views import contiguous_strides
from ..common.route import Declined, Route, composed, unhooked
from ..common.small_calls import leave_if_small
from .functions import tsqr
from .least_squares import has_many_rhs
from .operators import check_lstsq, fits_jointly

aten = torch.ops.aten

_ROWS_OF_A_STEP = 32  # our fixed cost for each matrix, as measured


def _is_vector(a: torch.Tensor, b: torch.Tensor) -> bool:
    return b.dim() == 1 or b.shape == a.shape[:-1]


def _reduced(a: torch.Tensor, b: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """Reduce a and b to a few rows that keep the singular values of a, and ‖a x - b‖ for every x."""
    unknowns = a.shape[-1]
    if a.shape[:-2] == b.shape[:-2] and not has_many_rhs(a, b) and fits_jointly(a, b):
        r = torch.ops.ascend._joint_r.default(a, b)
        return r[..., :unknowns], r[..., unknowns:]
    q, r = tsqr(a.to(computing_dtype(a.dtype)))
    inside = q.mT @ b.to(q.dtype)
    outside = torch.linalg.vector_norm(b - q @ inside, dim=-2, keepdim=True)
    return torch.nn.functional.pad(r, (0, 0, 0, 1)), torch.cat((inside, outside), -2)


def _with_strides_for(rows: int, solution: torch.Tensor, is_vector: bool) -> torch.Tensor:
    """Give `solution` PyTorch's strides: those of the top rows of a column-major copy of b."""
    shape = solution.shape
    whole = (*shape[:-1], rows) if is_vector else (*shape[:-2], shape[-1], rows)
    strides = contiguous_strides(whole)
    return solution.new_empty_strided(shape, strides if is_vector else (*strides[:-2], 1, rows)).copy_(
        solution
    )


def _solve(
    a: torch.Tensor,
    b: torch.Tensor,
    rcond: float | None = None,
    *,
    driver: str | None = None,
    **out: torch.Tensor,
) -> tuple[torch.Tensor, ...]:
    is_vector, rows = _is_vector(a, b), a.shape[-2]
    rcond = torch.finfo(computing_dtype(a.dtype)).eps * rows if rcond is None else rcond
    is_new = not out or not out["solution"].numel()
    with without_autocast():
        few_a, few_b = _reduced(a, b.unsqueeze(-1) if is_vector else b)
        few_b = few_b.squeeze(-1) if is_vector else few_b
        # LAPACK scales its input, and tells a bad `a` from a bad `b`. R can do neither.
        if not math.isfinite(few_a.sum().item() + few_b.sum().item()):
            if a.dtype == few_a.dtype:
                raise Declined("a value or a column's norm is not finite")
            few_a, few_b = a.to(few_a.dtype), b.to(few_a.dtype)
        if _is_vector(few_a, few_b) != is_vector:
            raise Declined("with fewer rows, b would look like a batch of vectors")
        operator = aten.linalg_lstsq.out if out else torch.linalg.lstsq  # which reads its arguments faster
        x, residuals, rank, values = unhooked(operator, few_a, few_b, rcond, driver=driver, **out)
    if is_new:
        laid_out = _with_strides_for(rows, x.to(a.dtype), is_vector)
        x = x.set_(laid_out) if out else laid_out
    return (x, residuals, rank, values) if out else (x, residuals.to(a.dtype), rank, values.to(a.dtype))


def _lstsq(a: torch.Tensor, b: torch.Tensor, rcond: float | None = None, **options: Any) -> Prepared:
    is_half = a.dtype != computing_dtype(a.dtype)
    if a.dtype != b.dtype or a.dim() - b.dim() not in (0, 1) or (is_half and "solution" in options):
        raise Declined("the dtypes or the dimensions do not match")
    sides = b.unsqueeze(-1) if _is_vector(a, b) else b
    if a.dim() != sides.dim() or a.dim() < 2 or a.shape[-2] <= a.shape[-1] or not a.numel() or not b.numel():
        raise Declined("the input is not a tall matrix")
    check_lstsq(a, sides)
    if not is_half:
        *batch, rows, unknowns = a.shape
        if has_many_rhs(a, sides) and backend_of(a).name == "native":
            raise Declined("it needs less memory for so many right-hand sides")
        # The rows that remain must still be solved.
        saved_rows = math.prod(batch) * (rows - 3 * (unknowns + sides.shape[-1]) - _ROWS_OF_A_STEP)
        leave_if_small("lstsq", a, max(saved_rows * unknowns, 1))
    return composed(_solve)


def lstsq_routes() -> list[Route]:
    return [
        Route(each, "torch.linalg.lstsq", _lstsq)
        for each in (aten.linalg_lstsq.default, aten.linalg_lstsq.out)
    ]
