"""BLAS's calling convention, on flat tensors."""

import torch

from .dtypes import FLOATS
from .ops import ssbmv as operator
from .ops.checks import check_dtype

__all__ = ["ssbmv"]


def ssbmv(
    uplo: str,
    n: int,
    k: int,
    alpha: float,
    a: torch.Tensor,
    lda: int,
    x: torch.Tensor,
    incx: int,
    beta: float,
    y: torch.Tensor,
    incy: int,
) -> torch.Tensor:
    """`y = alpha * A @ x + beta * y` in place, for a symmetric band matrix in column-major band storage.

    A has order `n` and `k` diagonals on each side; `uplo` ("U" or "L") says which side `a` holds.
    A negative increment walks its vector from the far end. Returns `y`.
    """
    if uplo not in ("U", "u", "L", "l"):
        raise ValueError(f"blas.ssbmv: uplo must be 'U' or 'L'; got {uplo!r}")
    for name, value, least in (("n", n, 0), ("k", k, 0), ("lda", lda, k + 1)):
        if value < least:
            raise ValueError(f"blas.ssbmv: {name} must be at least {least}; got {value}")
    for name, increment in (("incx", incx), ("incy", incy)):
        if increment == 0:
            raise ValueError(f"blas.ssbmv: {name} must not be 0")
    band = _addressed("a", a, n, lda, k + 1)
    source = _addressed("x", x, n, abs(incx), 1)[0]
    target = _addressed("y", y, n, abs(incy), 1)[0]
    product = operator.ssbmv(
        band, _walked(source, incx), _walked(target, incy), alpha=alpha, beta=beta, upper=uplo in "Uu"
    )
    target.copy_(_walked(product, incy))
    return y


def _addressed(name: str, buffer: torch.Tensor, columns: int, pitch: int, rows: int) -> torch.Tensor:
    """The [rows, columns] view of a column-major buffer."""
    check_dtype("blas.ssbmv", name, buffer, FLOATS)
    if buffer.dim() != 1:
        raise ValueError(f"blas.ssbmv: {name} must be flat; got shape {tuple(buffer.shape)}")
    if columns == 0:
        return buffer[:0].view(rows, 0)
    needed = (columns - 1) * pitch + rows
    if len(buffer) < needed:
        raise ValueError(f"blas.ssbmv: {name} must have at least {needed} elements; got {len(buffer)}")
    return buffer[:needed].unfold(0, rows, pitch).mT


def _walked(vector: torch.Tensor, increment: int) -> torch.Tensor:
    return vector if increment > 0 else vector.flip(0)
