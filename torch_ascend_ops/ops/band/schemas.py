"""The function ssbmv, and the checks of its operator."""

import torch

from ...core.backend import Call, Output
from ...core.checks import broadcast, check_dtype, check_not_traced, check_precision, check_same_device
from ...core.dtypes import FLOATS
from ...core.operators import admit_subclasses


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
    check_dtype("ssbmv", "a", a, FLOATS)
    band = tuple(a.shape)
    if len(band) < 2 or band[-2] < 1:
        raise ValueError(f"ssbmv: a must have shape [..., k + 1, n] with k >= 0; got {band}")
    shape, dtype = _join("x", x, a, (*band[:-2], band[-1]), a.dtype)
    if y is not None:
        shape, dtype = _join("y", y, a, shape, dtype)
    check_precision("ssbmv", "a, x or y", dtype, a)
    return Call((a, x, y), (Output(shape, dtype),), (alpha, beta, upper))


def _join(
    name: str, vector: torch.Tensor, a: torch.Tensor, shape: tuple[int, ...], dtype: torch.dtype
) -> tuple[tuple[int, ...], torch.dtype]:
    """The result's shape and dtype once `vector` takes part."""
    check_dtype("ssbmv", name, vector, FLOATS)
    check_same_device("ssbmv", f"a and {name}", a, vector)
    given = tuple(vector.shape)
    if not given or given[-1] != shape[-1]:
        raise ValueError(f"ssbmv: {name} must have shape [..., {shape[-1]}] to match a; got {given}")
    if len(given) > 1:
        shape = (*broadcast("ssbmv", "the batches of a, x and y", shape[:-1], given[:-1]), shape[-1])
    return shape, dtype if vector.dtype == dtype else torch.promote_types(dtype, vector.dtype)
