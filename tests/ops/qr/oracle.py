"""What a QR factorisation must satisfy, checked with NumPy in float64, and matrices that make it hard."""

import numpy as np
import torch


def bound(dtype, columns):
    """The documented limit on both the loss of orthogonality and the relative residual."""
    computing = (1e-13 if dtype == torch.float64 else 5e-6) * max(1, columns / 256)
    # Half types add one rounding of each factor.
    return computing + (torch.finfo(dtype).eps if dtype.itemsize == 2 else 0)


def as_float64(tensor):
    return tensor.detach().resolve_neg().double().numpy()


def unique_qr(a):
    """LAPACK's factors, with the signs that make the diagonal of R non-negative."""
    q, r = np.linalg.qr(as_float64(a))
    signs = np.where(np.diagonal(r, axis1=-2, axis2=-1) < 0, -1.0, 1.0)
    return q * signs[..., None, :], r * signs[..., :, None]


def orthogonality(q):
    """max |QᵀQ − I|."""
    q = as_float64(q)
    return np.abs(q.swapaxes(-1, -2) @ q - np.eye(q.shape[-1])).max(initial=0)


def _scaled(a, r, axis):
    """`a` and `r` over the largest entry of `a` along `axis`, so that no square overflows or underflows."""
    a, r = as_float64(a), as_float64(r)
    largest = np.abs(a).max(axis=axis, keepdims=True, initial=0)
    scale = np.where(largest > 0, largest, 1)
    return a / scale, r / scale


def residual(a, q, r, *, by_column=False):
    """The largest ‖A − QR‖ / ‖A‖ of any matrix, or of any one column. For a zero A, QR must be zero too."""
    axis = -2 if by_column else (-2, -1)
    a, r = _scaled(a, r, axis)
    error, norm = (np.sqrt((x * x).sum(axis=axis)) for x in (a - as_float64(q) @ r, a))
    return (error / np.maximum(norm, 1e-300)).max(initial=0)


def check_triangle(a, r):
    *batch, rows, columns = a.shape
    assert r.shape == (*batch, min(rows, columns), columns)
    assert r.dtype == a.dtype and r.is_contiguous()
    assert r.isfinite().all()
    assert not r.tril(-1).any()
    assert (r.diagonal(dim1=-2, dim2=-1) >= 0).all()


def check_qr(a, q, r, *, by_column=False):
    """Assert every documented property of the factors of a finite `a`."""
    *batch, rows, columns = a.shape
    check_triangle(a, r)
    assert q.shape == (*batch, rows, min(rows, columns))
    assert q.dtype == a.dtype and q.is_contiguous()
    assert orthogonality(q) <= bound(a.dtype, columns)
    assert residual(a, q, r, by_column=by_column) <= bound(a.dtype, columns)


def check_r(a, r):
    """Assert that `r` is the triangle of some factorisation within the bounds: RᵀR = AᵀA."""
    check_triangle(a, r)
    limit = 2 * bound(a.dtype, a.shape[-1])
    a, r = _scaled(a, r, (-2, -1))
    error = np.linalg.norm(a.swapaxes(-1, -2) @ a - r.swapaxes(-1, -2) @ r, axis=(-2, -1))
    assert (error <= limit * (a * a).sum(axis=(-2, -1))).all()


def noise(*shape, dtype=torch.float32, seed=0):
    return torch.from_numpy(np.random.default_rng(seed).standard_normal(shape)).to(dtype)


def with_condition(rows, columns, condition):
    """A float64 matrix whose singular values fall geometrically from 1 to 1 / `condition`."""
    rank = min(rows, columns)
    left, _ = unique_qr(noise(rows, rank, dtype=torch.float64, seed=1))
    right, _ = unique_qr(noise(columns, rank, dtype=torch.float64, seed=2))
    return torch.from_numpy((left * np.geomspace(1, 1 / condition, rank)) @ right.T)


def lapack_matrices(rows, columns, dtype):
    """The eight kinds of matrix on which LAPACK tests its QR, by name."""
    eps, tiny = torch.finfo(dtype).eps / 2, torch.finfo(dtype).tiny
    small = 0.25 * tiny / eps
    mild = with_condition(rows, columns, 2)
    upper = torch.zeros_like(mild)
    upper[: min(rows, columns)] = torch.from_numpy(np.linalg.qr(mild.numpy(), mode="r"))
    lower = torch.zeros_like(mild)
    lower[:, : min(rows, columns)] = torch.from_numpy(np.linalg.qr(mild.numpy().T, mode="r").T)
    matrices = {
        "diagonal": upper.tril(),
        "upper triangular": upper,
        "lower triangular": lower,
        "condition 2": mild,
        "condition sqrt(0.1 / eps)": with_condition(rows, columns, (0.1 / eps) ** 0.5),
        "condition 0.1 / eps": with_condition(rows, columns, 0.1 / eps),
        "near underflow": mild * small,
        "near overflow": mild / small,
    }
    return {name: matrix.to(dtype) for name, matrix in matrices.items()}


def degenerate_matrices(rows, columns, dtype):
    """Matrices of low rank or with a structure under which rounding errors add up, by name."""
    base = noise(rows, columns, dtype=torch.float64)
    row, column = torch.arange(rows)[:, None], torch.arange(columns)
    matrices = {
        "zero": base * 0,
        "ones": torch.ones_like(base),
        "constant": torch.full_like(base, -0.7),
        "constant columns": base[:1].expand(rows, columns),
        "intercept": torch.where(column == 0, 0.1, base),
        "large mean": base + 1000,
        "repeated columns": base[:, column // 2],
        "zero columns": base * (column % 3 == 1),
        "zero first rows": base * (row >= 2 * rows // 3),
        "zero last rows": base * (row <= rows // 3),
        "rank one": base[:, :1] * base[:1],
        "indicators": row % columns == column,
        "negated identity": -torch.eye(rows, columns),
        "almost triangular": torch.eye(rows, columns) + 1e-21 * base,
        "identity plus constant": torch.eye(rows, columns) + torch.full_like(base, 0.003),
        "constant plus diagonal": 0.7 + 0.3 * torch.eye(rows, columns, dtype=torch.float64),
        "lower triangle of ones": row >= column,
        "graded rows": base * torch.logspace(0, -30, rows, dtype=torch.float64)[:, None],
        "powers": torch.linspace(0, 1, rows, dtype=torch.float64)[:, None] ** column,
    }
    return {name: matrix.to(dtype) for name, matrix in matrices.items()}


def scaled_matrices(rows, columns, dtype):
    """Matrices with columns at both ends of the dtype's range, and an R that is still within it, by name."""
    limits = torch.finfo(dtype)
    base = with_condition(rows, columns, 2)
    base /= torch.linalg.vector_norm(base, dim=0)
    huge, tiny = 0.9 * limits.max, 64 * limits.tiny
    column = torch.arange(columns)
    ends = torch.tensor([huge, tiny, 1], dtype=torch.float64)
    ramp = torch.from_numpy(np.exp(np.linspace(np.log(tiny), np.log(huge), columns)))
    spike = base * tiny
    spike[rows // 2] = huge
    matrices = {
        "huge": base * huge,
        "tiny": base * tiny,
        "squares overflow": base * limits.max**0.55,
        "squares underflow": base * limits.tiny**0.55,
        "alternating": base * ends[column % 3],
        "rising": base * ramp,
        "falling": base * ramp.flip(0),
        "one huge row": spike,
    }
    return {name: matrix.to(dtype) for name, matrix in matrices.items()}
