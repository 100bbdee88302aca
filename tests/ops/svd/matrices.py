"""Matrices that make svd and eigh hard, by name. Stack a dictionary's values to run them as one batch."""

import numpy as np
import torch

from ..qr.oracle import degenerate_matrices, noise, unique_qr
from .oracle import symmetric


def _orthonormal(rows, columns, seed):
    return torch.from_numpy(unique_qr(noise(rows, columns, dtype=torch.float64, seed=seed))[0])


def _uniform(*shape, seed=3):
    return torch.from_numpy(np.random.default_rng(seed).uniform(-1, 1, shape))


def _lapack_spectra(count, dtype):
    """Values from 1 down to one ulp, with random signs, in the three spacings of LAPACK's testers."""
    ulp = torch.finfo(dtype).eps
    spectra = {
        "even": np.linspace(1, ulp, count),
        "geometric": np.geomspace(1, ulp, count),
        "clustered": np.where(np.arange(count) == 0, 1, ulp),
    }
    return {name: torch.from_numpy(values) * _uniform(count).sign() for name, values in spectra.items()}


def _hard_spectra(count):
    index = torch.arange(count, dtype=torch.float64)
    return {
        "equal values": index * 0 + 1,
        "pairs of equal values": 1 + index // 2,
        "two clusters": 1 + index % 2 + 1e-6 * _uniform(count),
        "a tight cluster": 1 + 1e-7 * index,
        "a loose cluster": 1 + 1e-4 * _uniform(count),
        "half the rank": (index < count / 2) * (1 + index),
        "condition 1e20": 1e-20 ** (index / max(count - 1, 1)),
        "opposite values": (1 + index // 2) * (1 - 2 * (index % 2)),
    }


def _at_both_ends(matrices, names, large, small):
    ends = {"large": large, "small": small}
    return matrices | {f"{name}, {end}": matrices[name] * ends[end] for name in names for end in ends}


def lapack_svd_matrices(rows, columns, dtype):
    """The kinds on which LAPACK tests its bidiagonal reduction and its SVD drivers."""
    count, limits = min(rows, columns), torch.finfo(dtype)
    left, right = _orthonormal(rows, count, 1), _orthonormal(columns, count, 2)
    identity = torch.eye(rows, columns, dtype=torch.float64)
    matrices = {"zero": 0 * identity, "identity": identity, "uniform": _uniform(rows, columns)}
    for name, values in _lapack_spectra(count, dtype).items():
        matrices[f"diagonal, {name}"] = (identity[:, :count] * values) @ identity[:count]
        matrices[name] = (left * values) @ right.T
    graded = limits.eps ** (2 * _uniform(rows, columns))
    matrices["graded bidiagonal"] = graded.triu().tril(1)
    matrices["near overflow"] = matrices["even"] * limits.max * limits.eps
    matrices["near underflow"] = matrices["even"] * limits.tiny / limits.eps
    matrices = _at_both_ends(
        matrices, ("diagonal, even", "even", "uniform"), limits.max**0.5, limits.tiny**0.5
    )
    return {name: matrix.to(dtype) for name, matrix in matrices.items()}


def lapack_symmetric_matrices(size, dtype):
    """The kinds on which LAPACK tests its symmetric eigenvalue routines and drivers."""
    limits, basis = torch.finfo(dtype), _orthonormal(size, size, 1)
    identity = torch.eye(size, dtype=torch.float64)
    matrices = {"zero": 0 * identity, "identity": identity, "uniform": _uniform(size, size)}
    for name, values in _lapack_spectra(size, dtype).items():
        matrices[f"diagonal, {name}"] = values.diag()
        matrices[name] = (basis * values) @ basis.T
        matrices[f"definite, {name}"] = (basis * values.abs()) @ basis.T
    matrices["band"] = matrices["even"].triu(-2)
    roots = _lapack_spectra(size, dtype)["geometric"].abs().sqrt()
    matrices["dominant tridiagonal"] = (identity + _uniform(size, size).triu(-1).tril(-1) / 2) * roots.outer(
        roots
    )
    names = ("diagonal, even", "even", "uniform", "definite, even", "band")
    matrices = _at_both_ends(matrices, names, limits.max**0.5, limits.tiny**0.5)
    return {name: symmetric(matrix).to(dtype) for name, matrix in matrices.items()}


def _scaled_and_graded(base, dtype):
    """`base` at the ends of the range, where its values still fit, and with graded rows and columns."""
    limits, unit = torch.finfo(dtype), base / base.norm()
    down, across = (torch.logspace(0, -15, size, dtype=torch.float64) for size in base.shape)
    return {
        "huge": unit * (0.9 * limits.max),
        "tiny": base * (64 * limits.tiny),
        "graded both ways": base * down.outer(across),
        "graded upwards": base * down.outer(across).flip(0, 1),
    }


def hard_matrices(rows, columns, dtype):
    """Matrices of low rank, with repeated values, with structure, or at the ends of the range."""
    count, base = min(rows, columns), noise(rows, columns, dtype=torch.float64)
    left, right = _orthonormal(rows, count, 1), _orthonormal(columns, count, 2)
    row, column = torch.arange(rows, dtype=torch.float64)[:, None], torch.arange(columns)
    identity = torch.eye(rows, columns, dtype=torch.float64)
    matrices = {name: (left * values) @ right.T for name, values in _hard_spectra(count).items()}
    matrices |= degenerate_matrices(rows, columns, torch.float64) | _scaled_and_graded(base, dtype)
    matrices |= {
        "graded columns": base * torch.logspace(0, -30, columns, dtype=torch.float64),
        "Hilbert": 1 / (row + column + 1),
        "Kahan": (identity - 0.3 * (row < column)) * 0.954**row,
        "shift": row + 1 == column,
        "cycle": 0.7 * identity.roll(1, 0) + 1e-5,
        "skew": (row - column).sign(),
    }
    return {name: matrix.to(dtype) for name, matrix in matrices.items()}


def hard_symmetric_matrices(size, dtype):
    basis, base = _orthonormal(size, size, 1), symmetric(noise(size, size, dtype=torch.float64))
    index = torch.arange(size, dtype=torch.float64)
    distance = (index[:, None] - index).abs()
    matrices = {name: (basis * values) @ basis.T for name, values in _hard_spectra(size).items()}
    matrices |= degenerate_matrices(size, size, torch.float64) | _scaled_and_graded(base, dtype)
    matrices |= {
        "Hilbert": 1 / (index[:, None] + index + 1),
        "Wilkinson": (index - (size - 1) / 2).abs().diag() + (distance == 1),
        "glued Wilkinson": (index % 7 - 3).abs().diag()
        + (distance == 1) * torch.where(index % 7 == 6, 1e-5, 1),
        "second differences": 2.0 * (distance == 0) - 1.0 * (distance == 1),
        "path": distance == 1,
        "exchange": torch.eye(size).flip(0),
        "sparse rank one": (index % 4 == 1).double().outer((index % 4 == 1).double()),
        "arrow": index.diag() + (index == 0),
    }
    return {name: symmetric(matrix.double()).to(dtype) for name, matrix in matrices.items()}
