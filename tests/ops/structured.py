"""The signals that people really have. They hold exact zeros, and make rounding errors add up."""

import math

import torch


def signals(n):
    """Returns one signal of each kind, as the rows of a matrix."""
    t = torch.arange(n)
    kinds = [
        t == 0,
        t == n - 1,
        torch.ones(n),
        torch.full((n,), 0.1),
        torch.zeros(n),
        t % 7 == 0,
        t >= n // 2,
        1 - 2 * (t % 2),
        t,
        torch.randint(-32768, 32768, (n,)),
        1000 + torch.randn(n),
        torch.randn(n) * (t % 50 < 10),
        (2 * math.pi * 3 / n * t.double()).cos(),
        0.5 ** t.double(),
    ]
    return torch.stack([kind.float() for kind in kinds])


def assert_rows_near(got, expected, bound, sizes=None):
    """Each entry of the first dimension is held to its own norm, so a zero one must be exactly zero.

    Where the terms of an entry may cancel, it is held to its norm in `sizes`.
    """
    assert got.shape == expected.shape
    sizes = expected if sizes is None else sizes
    errors, norms = (x.flatten(1).norm(dim=1) for x in (got.to(expected.dtype) - expected, sizes))
    assert (errors <= bound * norms).all(), errors / norms
