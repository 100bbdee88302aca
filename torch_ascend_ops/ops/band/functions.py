"""The public functions ssbmv and solveh_banded."""

import torch

from ...core.errors import ArgumentTypeError
from ..common.checks import check_not_traced
from ..common.dtensors import admit_dtensors


def ssbmv(
    a: torch.Tensor,
    x: torch.Tensor,
    y: torch.Tensor | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    upper: bool = True,
) -> torch.Tensor:
    """Return `alpha * A @ x + beta * y` for the symmetric band matrix A stored in `a[..., k + 1, n]`.

    `a[k + i - j, j]` is A[i, j] for i <= j when `upper`, else `a[i - j, j]` is A[i, j] for i >= j, as in
    LAPACK and SciPy. Batch dimensions broadcast. The unused corner of `a` is ignored, as are the values
    of `y` when `beta` is 0 and those of `a` and `x` when `alpha` is 0.
    """
    admit_dtensors(a, x, y)
    if type(alpha) is not float or type(beta) is not float:
        _check_constant(alpha, beta)
    elif alpha == beta == 1 and upper is True:  # passing keywords costs over a microsecond
        return torch.ops.ascend.ssbmv.default(a, x, y)
    return torch.ops.ascend.ssbmv.default(a, x, y, alpha=alpha, beta=beta, upper=upper)


def _check_constant(alpha: object, beta: object) -> None:
    """Refuse a factor that needs a gradient or is traced.

    The dispatcher would take a tensor's value, and silently leave it without a gradient.
    """
    if getattr(alpha, "requires_grad", False) or getattr(beta, "requires_grad", False):
        raise ArgumentTypeError(
            "ssbmv: alpha and beta must be numbers; got a tensor that requires a gradient"
        )
    check_not_traced("ssbmv", "alpha", alpha)
    check_not_traced("ssbmv", "beta", beta)


def solveh_banded(a: torch.Tensor, b: torch.Tensor, *, upper: bool = True) -> torch.Tensor:
    """Solve A x = b for a positive definite band matrix in `ssbmv`'s storage, so that `ssbmv(a, x)` is b.

    Batch dimensions broadcast, and a matrix that several `b[..., n]` share is factored once. A batch entry is
    all NaN if its matrix is not positive definite, or if rounding leaves no correct digit in its solution.
    """
    admit_dtensors(a, b)
    if upper is True:
        return torch.ops.ascend.solveh_banded.default(a, b)
    return torch.ops.ascend.solveh_banded.default(a, b, upper=upper)
