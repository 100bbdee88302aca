"""What svd and eigh must satisfy, checked with NumPy in float64."""

import numpy as np
import torch

from ..qr.oracle import as_float64, orthogonality


def bound(dtype, count):
    """The documented limit on the loss of orthogonality and on the relative residual, for `count` values."""
    computing = (1e-13 if dtype == torch.float64 else 1e-5) * max(1, count / 256)
    # Half types add one rounding of each factor.
    return computing + (1.5 * torch.finfo(dtype).eps if dtype.itemsize == 2 else 0)


def symmetric(a, upper=False):
    """The matrix that eigh reads from one triangle of `a`."""
    lower = (a.mT if upper else a).tril()
    return lower + lower.tril(-1).mT


def scaled(a, values):
    """Both in float64, over each matrix's largest entry, so that no square overflows or underflows."""
    a, values = as_float64(a), as_float64(values)
    largest = np.abs(a).max(axis=(-2, -1), initial=0)[..., None]
    scale = np.where(largest > 0, largest, 1)
    return a / scale[..., None], values / scale


def residual(a, left, values, right):
    """The largest ‖A − left diag(values) right‖ / ‖A‖ of any matrix. A zero A needs zero values."""
    a, values = scaled(a, values)
    error = a - (as_float64(left) * values[..., None, :]) @ as_float64(right)
    return (np.linalg.norm(error, axis=(-2, -1)) / np.linalg.norm(a, axis=(-2, -1)).clip(1e-300)).max(
        initial=0
    )


def _check_layout(a, result, shape):
    assert (result.shape, result.dtype, result.is_contiguous()) == (shape, a.dtype, True)
    assert result.isfinite().all()


def _check_near(values, expected, limit):
    norms = np.linalg.norm(expected, axis=-1, keepdims=True)
    assert (np.abs(values - expected) <= limit * norms).all()


def _check_signs(rows):
    if rows.numel():
        assert (rows.amax(-1) >= -rows.amin(-1)).all()


def check_svdvals(a, s):
    count = min(a.shape[-2:])
    _check_layout(a, s, (*a.shape[:-2], count))
    assert (s >= 0).all() and (s[..., :-1] >= s[..., 1:]).all()
    matrices, values = scaled(a, s)
    _check_near(values, np.linalg.svd(matrices, compute_uv=False), bound(a.dtype, count))


def check_svd(a, u, s, vh):
    """Assert every documented property of the factors of a finite `a`."""
    *batch, rows, columns = a.shape
    count = min(rows, columns)
    check_svdvals(a, s)
    _check_layout(a, u, (*batch, rows, count))
    _check_layout(a, vh, (*batch, count, columns))
    _check_signs(vh)
    assert orthogonality(u) <= bound(a.dtype, count)
    assert orthogonality(vh.mT) <= bound(a.dtype, count)
    assert residual(a, u, s, vh) <= bound(a.dtype, count)


def check_eigvalsh(a, w, upper=False):
    _check_layout(a, w, a.shape[:-1])
    assert (w[..., :-1] <= w[..., 1:]).all()
    matrices, values = scaled(symmetric(a, upper), w)
    matrices[np.abs(matrices) < 1e-100] = 0  # LAPACK's own values lose digits where a square is subnormal
    _check_near(values, np.linalg.eigvalsh(matrices), bound(a.dtype, a.shape[-1]))


def check_eigh(a, w, v, upper=False):
    """Assert every documented property of the factors of an `a` whose triangle is finite."""
    check_eigvalsh(a, w, upper)
    _check_layout(a, v, a.shape)
    _check_signs(v.mT)
    assert orthogonality(v) <= bound(a.dtype, a.shape[-1])
    assert residual(symmetric(a, upper), v, w, v.mT) <= bound(a.dtype, a.shape[-1])


def check_lapack_ratios(a, left, values, right):
    """Assert that the ratios of LAPACK's testers, which use the 1-norm, are below their threshold of 50."""
    unit = max(a.shape) * torch.finfo(a.dtype).eps
    a, values = scaled(a, values)
    left, right, identity = as_float64(left), as_float64(right), np.eye(len(values))
    assert np.linalg.norm(a - (left * values) @ right, 1) <= 50 * unit * np.linalg.norm(a, 1)
    assert np.linalg.norm(left.T @ left - identity, 1) <= 50 * unit
    assert np.linalg.norm(right @ right.T - identity, 1) <= 50 * unit


def check_each(check, matrices, *results):
    """Check the results for a stack of named matrices, and name the one that fails."""
    for (name, a), *own in zip(matrices.items(), *results, strict=True):
        try:
            check(a, *own)
        except AssertionError as error:
            raise AssertionError(f"{name}, {a.dtype}: {error}") from error


def dtypes_of(backend):
    return [torch.float32] + [torch.float64] * (not backend.is_ascend)
