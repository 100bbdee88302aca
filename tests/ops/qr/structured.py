"""Matrices that people have, whose exact zeros and exact sums random matrices never show."""

import torch
from torch.nn.functional import one_hot


def indicators(rows, columns):
    """Each row belongs to one of `columns` classes."""
    return one_hot(torch.randperm(rows) % columns, columns).float()


def _block_diagonal(rows, columns):
    pieces = zip(torch.arange(rows).tensor_split(3), torch.arange(columns).tensor_split(3), strict=True)
    return torch.block_diag(*[torch.randn(len(down), len(across)) for down, across in pieces])


def _selection(rows, columns):
    return torch.eye(rows, columns)[torch.randperm(rows)]


def _zero_block(rows, columns):
    a = torch.randn(rows, columns)
    a[: columns // 2, : columns // 2] = 0
    return a


def _with_intercept(a):
    return torch.cat((torch.ones(len(a), 1), a), 1)


def _integers(rows, columns):
    return torch.randint(-9, 10, (rows, columns)).float()


# Each takes rows >= columns, and gives independent columns.
INDEPENDENT = {
    "indicators": indicators,
    "weighted indicators": lambda m, n: indicators(m, n) * (torch.rand(m, 1) + 0.5),
    "negated indicators": lambda m, n: -indicators(m, n),
    "intercept and dummies": lambda m, n: _with_intercept(indicators(m, n)[:, 1:]),
    "integers": lambda m, n: _integers(m, n) + 30 * _selection(m, n),
    "block diagonal": lambda m, n: _block_diagonal(m, n) + 4 * _block_diagonal(m, n).sign(),
    "permutation": _selection,
    "scaled permutation": lambda m, n: _selection(m, n) * (torch.rand(n) + 0.5),
    "signed permutation": lambda m, n: _selection(m, n) * torch.randn(n).sign(),
    "near the identity": lambda m, n: torch.eye(m, n) + 1e-6 * torch.randn(m, n),
    "near a permutation": lambda m, n: _selection(m, n) + 1e-9 * torch.randn(m, n),
    "upper triangle": lambda m, n: torch.randn(m, n).triu() / n - torch.eye(m, n),
    "differences": lambda m, n: torch.eye(m, n) - torch.eye(m + 1, n).roll(1, 0)[:m],
    "zero block": _zero_block,
    "sparse": lambda m, n: torch.randn(m, n) * (torch.rand(m, n) < 0.1) + 5 * _selection(m, n),
}


def _durations(rows, columns):
    start, length = (
        torch.randint(low, high, (rows, 1)).float() for low, high in ((10**6, 2 * 10**6), (1, 100))
    )
    return torch.cat((_integers(rows, columns - 3), start, start + length, length), 1)


def _totals(rows, columns):
    parts = _integers(rows, columns - 1)
    return torch.cat((parts.sum(1, keepdim=True), parts), 1)


# Each takes rows >= columns >= 4.
DEPENDENT = {
    "intercept and all dummies": lambda m, n: _with_intercept(indicators(m, n - 1)),
    "two sets of dummies": lambda m, n: torch.cat((indicators(m, n // 2), indicators(m, n - n // 2)), 1),
    "start, end and duration": _durations,
    "a total and its parts": _totals,
    "an empty class": lambda m, n: indicators(m, n) * (torch.arange(n) != 2),
    "a difference of large columns": lambda m, n: (
        _durations(m, n).flip(1) * 2.0 ** torch.randint(-20, 20, (n,))
    ),
}
