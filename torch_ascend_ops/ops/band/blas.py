"""BLAS's calling convention, on flat tensors."""

import torch

from ...core.dtypes import FLOATS
from ...core.errors import ArgumentValueError
from ..common.checks import check_dtype
from . import functions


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
    """Compute `y = alpha * A @ x + beta * y` in place, for a symmetric band matrix in column-major storage.

    A has order `n` and `k` diagonals on each side; `uplo` ("U" or "L") says which side `a` holds.
    A negative increment walks its vector from the far end. Returns `y`.
    """
    if uplo not in ("U", "u", "L", "l"):
        raise ArgumentValueError(f"blas.ssbmv: uplo must be 'U' or 'L'; got {uplo!r}")
    for name, value, least in (("n", n, 0), ("k", k, 0), ("lda", lda, k + 1)):
        if value < least:
            raise ArgumentValueError(f"blas.ssbmv: {name} must be at least {least}; got {value}")
    for name, increment in (("incx", incx), ("incy", incy)):
        if increment == 0:
            raise ArgumentValueError(f"blas.ssbmv: {name} must not be 0")
    band = _used_part("a", a, n, lda, k + 1)
    band = band.unfold(0, k + 1, lda).mT if n else band.view(k + 1, 0)
    source, target = _vector("x", x, n, abs(incx)), _vector("y", y, n, abs(incy))
    product = functions.ssbmv(
        band,
        _in_blas_order(source, incx),
        _in_blas_order(target, incy),
        alpha=alpha,
        beta=beta,
        upper=uplo in "Uu",
    )
    target.copy_(_in_blas_order(product, incy))
    return y


def _used_part(name: str, buffer: torch.Tensor, columns: int, pitch: int, rows: int) -> torch.Tensor:
    """Return the part of a column-major buffer that holds `columns` columns of `rows` elements."""
    check_dtype("blas.ssbmv", name, buffer, FLOATS)
    if buffer.dim() != 1:
        raise ArgumentValueError(f"blas.ssbmv: {name} must be flat; got shape {tuple(buffer.shape)}")
    needed = (columns - 1) * pitch + rows if columns else 0
    if len(buffer) < needed:
        raise ArgumentValueError(
            f"blas.ssbmv: {name} must have at least {needed} elements; got {len(buffer)}"
        )
    return buffer[:needed]


def _vector(name: str, buffer: torch.Tensor, n: int, step: int) -> torch.Tensor:
    # Use a slice: torch.compile turns a write through `unfold` into one that zeroes the elements between.
    return _used_part(name, buffer, n, step, 1)[::step]


def _in_blas_order(vector: torch.Tensor, increment: int) -> torch.Tensor:
    return vector if increment > 0 else vector.flip(0)
