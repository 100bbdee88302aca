"""The functions ssbmv and solveh_banded, and the checks of their operators."""

from collections.abc import Sequence

import torch

from ...core.backend import Call, Output
from ...core.checks import broadcast, check_dtype, check_not_traced, check_precision, check_same_device
from ...core.dtypes import FLOATS
from ...core.operators import admit_subclasses
from ...core.selection import runs_on_ascend

ASCEND_MAX_SOLVED_K = 32


def ssbmv(
    a: torch.Tensor,
    x: torch.Tensor,
    y: torch.Tensor | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    upper: bool = True,
) -> torch.Tensor:
    """`alpha * A @ x + beta * y` for the symmetric band matrix A stored in `a[..., k + 1, n]`.

    `a[k + i - j, j]` is A[i, j] for i <= j when `upper`, else `a[i - j, j]` is A[i, j] for i >= j, as in
    LAPACK and SciPy. Batch dimensions broadcast. The unused corner of `a` is ignored, as are the values
    of `y` when `beta` is 0 and those of `a` and `x` when `alpha` is 0.
    """
    admit_subclasses(a, x, y)
    if type(alpha) is not float or type(beta) is not float:
        _check_constant(alpha, beta)
    elif alpha == beta == 1 and upper is True:  # passing keywords costs over a microsecond
        return torch.ops.ascend.ssbmv.default(a, x, y)
    return torch.ops.ascend.ssbmv.default(a, x, y, alpha=alpha, beta=beta, upper=upper)


def _check_constant(alpha: object, beta: object) -> None:
    """The dispatcher would take a tensor's value, and silently leave it without a gradient."""
    if getattr(alpha, "requires_grad", False) or getattr(beta, "requires_grad", False):
        raise TypeError("ssbmv: alpha and beta must be numbers; got a tensor that requires a gradient")
    check_not_traced("ssbmv", "alpha", alpha)
    check_not_traced("ssbmv", "beta", beta)


def check_ssbmv(
    a: torch.Tensor,
    x: torch.Tensor,
    y: torch.Tensor | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    upper: bool = True,
) -> Call:
    vectors = {"x": x} if y is None else {"x": x, "y": y}
    return Call((a, x, y), (_result("ssbmv", a, vectors, "a, x and y", "a, x or y"),), (alpha, beta, upper))


def solveh_banded(a: torch.Tensor, b: torch.Tensor, *, upper: bool = True) -> torch.Tensor:
    """The x with A x = b, for a positive definite band matrix in `ssbmv`'s storage: `ssbmv(a, x)` is b.

    Batch dimensions broadcast, and a matrix that several `b[..., n]` share is factored once. An entry is NaN
    throughout if its matrix is not positive definite, or if rounding leaves its solution no right digit.
    """
    admit_subclasses(a, b)
    if upper is True:
        return torch.ops.ascend.solveh_banded.default(a, b)
    return torch.ops.ascend.solveh_banded.default(a, b, upper=upper)


def check_solveh_banded(a: torch.Tensor, b: torch.Tensor, *, upper: bool = True) -> Call:
    result = _result("solveh_banded", a, {"b": b}, "a and b", "a or b")
    if runs_on_ascend(a) and (k := torch.sym_min(*a.shape[-2:]) - 1) > ASCEND_MAX_SOLVED_K:
        raise ValueError(f"solveh_banded: on Ascend k may be at most {ASCEND_MAX_SOLVED_K} in a; got {k}")
    return Call((a, b), (result,), (upper,))


def _result(
    operator: str, a: torch.Tensor, vectors: dict[str, torch.Tensor], all_names: str, any_name: str
) -> Output:
    check_dtype(operator, "a", a, FLOATS)
    if a.dim() < 2 or a.shape[-2] < 1:
        raise ValueError(f"{operator}: a must have shape [..., k + 1, n] with k >= 0; got {tuple(a.shape)}")
    batch: Sequence[int] = a.shape[:-2]
    n, dtype = a.shape[-1], a.dtype
    for name, vector in vectors.items():
        check_dtype(operator, name, vector, FLOATS)
        check_same_device(operator, f"a and {name}", a, vector)
        given = tuple(vector.shape)
        if not given or given[-1] != n:
            raise ValueError(f"{operator}: {name} must have shape [..., {n}] to match a; got {given}")
        batch = broadcast(operator, f"the batches of {all_names}", batch, given[:-1])
        dtype = torch.promote_types(dtype, vector.dtype)
    check_precision(operator, any_name, dtype, a)
    return Output((*batch, n), dtype)
