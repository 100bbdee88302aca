"""Matrices on which Cholesky QR goes wrong unless it guards itself. All are float64, with rows >= columns."""

import numpy as np
import torch


def _basis(rng, rows, columns):
    return np.linalg.qr(rng.standard_normal((rows, columns)))[0]


def with_values(rng, rows, values):
    return (_basis(rng, rows, len(values)) * values) @ _basis(rng, len(values), len(values))


def graded(rng, rows, columns, condition):
    return with_values(rng, rows, np.geomspace(1, 1 / condition, columns))


def kahan(columns, angle):
    unit = np.eye(columns) - np.cos(angle) * np.triu(np.ones((columns, columns)), 1)
    return np.sin(angle) ** np.arange(columns)[:, None] * unit


def _kahan_of(columns, condition):
    return kahan(columns, np.arccos(min(condition ** (1 / columns) - 1, 0.9)))


def _below(square, rows):
    return np.pad(square, ((0, rows - len(square)), (0, 0)))


def _replace(a, where, values):
    a[:, where] = values
    return a


def _some(rng, columns):
    return rng.permutation(columns)[: rng.integers(1, columns + 1)]


def _noise(rng, rows, columns):
    return rng.standard_normal((rows, columns))


def _low_rank(rng, rows, columns):
    rank = rng.integers(1, columns + 1)
    return _noise(rng, rows, rank) @ _noise(rng, rank, columns)


def _constant_columns(rng, rows, columns, size):
    where = rng.permutation(columns)[: rng.integers(2, 8)]
    return _replace(_noise(rng, rows, columns), where, rng.uniform(0.5, 2, len(where)))


def _few_distinct_rows(rng, rows, columns, size):
    count = rng.integers(1, columns + 1)
    return _noise(rng, count, columns)[np.arange(rows) * count // rows]


def over_constants(rng, rows, columns, size):
    """Two leaning columns of a diagonal, over constants whose squares are near its rounding errors."""
    a = np.eye(rows, columns) + 10 ** rng.uniform(-4.4, -3.6) * rng.uniform(1, 1.3, columns)
    a[0, 1:2] = size * rng.uniform(0.2, 0.82)
    return a


# Each takes a generator, the rows, the columns, and a size from 1 to 1e9 that says how hard the matrix is.
KINDS = {
    "graded": graded,
    "one small value": lambda g, m, n, k: with_values(g, m, np.where(np.arange(n) == n - 1, 1 / k, 1)),
    "one large value": lambda g, m, n, k: with_values(g, m, np.where(np.arange(n) == 0, 1, 1 / k)),
    "low rank": lambda g, m, n, k: _low_rank(g, m, n),
    "low rank and noise": lambda g, m, n, k: _low_rank(g, m, n) + _noise(g, m, n) / k,
    "Kahan": lambda g, m, n, k: _below(_kahan_of(n, k**2), m),
    "rotated Kahan": lambda g, m, n, k: _basis(g, m, n) @ _kahan_of(n, k),
    "repeated Kahan": lambda g, m, n, k: _kahan_of(n, k)[np.arange(m) % n],
    "Hilbert": lambda g, m, n, k: 1 / (np.arange(m)[:, None] + np.arange(n) + 1 + np.log(k)),
    "Vandermonde": lambda g, m, n, k: np.linspace(g.choice([-1, 0, 0.9]), 1, m)[:, None] ** np.arange(n),
    "nearly equal columns": lambda g, m, n, k: _noise(g, m, 1) + _noise(g, m, n) / k,
    "nearly equal pairs": lambda g, m, n, k: _noise(g, m, n)[:, np.arange(n) // 2] + _noise(g, m, n) / k,
    "drifting columns": lambda g, m, n, k: _noise(g, m, 1) + _noise(g, m, n).cumsum(1) / k,
    "equal columns": lambda g, m, n, k: _replace(_noise(g, m, n), _some(g, n), _noise(g, m, 1)),
    "zero columns": lambda g, m, n, k: _replace(graded(g, m, n, k), _some(g, n), 0),
    "constant": lambda g, m, n, k: np.ones((m, 1)) * g.uniform(0.5, 2, g.choice([1, n])) * np.ones(n),
    "constant columns": _constant_columns,
    "large mean": lambda g, m, n, k: g.uniform(0.5, 2) + _noise(g, m, n) / k,
    "constant plus diagonal": lambda g, m, n, k: g.uniform(0.5, 2) + np.eye(m, n) * m**0.5 / k,
    "diagonal over constants": over_constants,
    "few distinct rows": _few_distinct_rows,
    "signs": lambda g, m, n, k: np.sign(_noise(g, m, 1) + _noise(g, m, n) / k**0.3) * g.uniform(0.5, 2, n),
    "indicators": lambda g, m, n, k: _replace(
        (np.arange(m)[:, None] % max(n - 1, 1) == np.arange(n)) * 0.7, -1, 1
    ),
    "steps": lambda g, m, n, k: (np.arange(m)[:, None] >= np.arange(n) * g.integers(1, m // n + 1)) * 0.7,
    "shift": lambda g, m, n, k: _below(np.roll(np.eye(n), 1, 0), m) * 0.7 + 1 / k,
    "one heavy row": lambda g, m, n, k: (
        _noise(g, m, n) * np.where(np.arange(m) == g.integers(m), k**2, 1)[:, None]
    ),
    "graded rows": lambda g, m, n, k: _noise(g, m, n) * np.geomspace(1, k**-4.0, m)[:, None],
    "triangle": lambda g, m, n, k: _below(np.triu(_noise(g, n, n)), m),
    "scales of 1e±30": lambda g, m, n, k: graded(g, m, n, k) * 10.0 ** g.choice([-30, 0, 30], n),
}


def hard_matrix(kind, rows, columns, size, seed=0):
    return torch.from_numpy(
        KINDS[kind](np.random.default_rng(seed), rows, columns, float(size)).astype(float)
    )
