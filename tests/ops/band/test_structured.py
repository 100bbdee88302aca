"""The band matrices and vectors that people really have."""

import math

import pytest
import torch

import torch_ascend_ops as ops
from tests.ops.structured import assert_rows_near, signals

from .oracle import column_major, dense, ssbmv

N = 140


def matrices(k):
    """Returns lower bands that are positive definite, each with a condition number below 100."""
    j, d = torch.arange(N), torch.arange(k + 1)[:, None]
    identity, same_block = (d == 0).float().expand(-1, N), j // (k + 1) == (j + d) // (k + 1)
    kinds = [
        identity,
        identity + 1e-5,
        identity * (1 + j % 9),
        identity + same_block,
        identity + same_block * (j // (k + 1) % 2),
        3 * identity - 1.0 * (d == k),
        (2 * k + 2) * identity - 1,
        (k + 1) * identity + 0.1,
        (4 * k + 3) * identity + torch.randint(-2, 3, (k + 1, N)),
    ]
    return torch.stack(kinds)


def every_pair(k, is_shared):
    """Every matrix with every signal. A matrix is shared by broadcasting, or copied for each signal."""
    a, x = matrices(k)[:, None], signals(N)
    return (a if is_shared else a.repeat(1, len(x), 1, 1)), x


@pytest.mark.parametrize("k, is_shared", [(1, False), (3, True), (7, False), (20, True)])
def test_products_and_solutions(backend, k, is_shared):
    a, x = every_pair(k, is_shared)
    # A product may cancel, so its error is held to the sizes of its terms.
    error = backend.run(ops.ssbmv, a, x, upper=False) - ssbmv(a, x, upper=False)
    assert (error.abs() <= 1e-6 * ssbmv(a.abs(), x.abs(), upper=False) + 1e-43).all()
    exact = torch.linalg.solve(torch.from_numpy(dense(a[:, 0], False)), x.double().T[None]).mT
    got = backend.run(ops.solveh_banded, a, x, upper=False)
    assert_rows_near(got.flatten(0, 1), exact.flatten(0, 1), 5e-6)


@pytest.mark.parametrize("layout", [torch.clone, column_major])
def test_a_wide_moving_average_of_a_constant(backend, layout):
    a, x = layout(torch.full((501, 1200), 1 / 1001)), torch.full((1200,), 0.1)
    assert_rows_near(backend.run(ops.ssbmv, a, x)[None], ssbmv(a, x)[None], 1e-5)


def test_a_shared_moving_average_of_constants(ascend_backend):
    a, x = torch.full((256, 400), 1 / 511), torch.linspace(0.1, 1, 57)[:, None].repeat(1, 400)
    assert_rows_near(ascend_backend.run(ops.ssbmv, a, x), ssbmv(a, x), 1e-5)


@pytest.mark.parametrize("value", [math.nan, math.inf])
@pytest.mark.parametrize("layout", [torch.clone, column_major])
@pytest.mark.parametrize("k", [2, 20])
def test_one_special_value_reaches_only_the_rows_of_its_terms(backend, value, layout, k):
    a, x = matrices(k), signals(N)[-9:]
    a[0, 1, 17] = a[7, k, N - k - 1] = x[1, 0] = x[3, 64] = x[6, -1] = value
    got = backend.run(ops.ssbmv, layout(a), x, upper=False)
    torch.testing.assert_close(got.double(), ssbmv(a, x, upper=False), rtol=1e-5, atol=1e-2, equal_nan=True)


@pytest.mark.parametrize("k", [1, 7])
@pytest.mark.parametrize("kind", ["a zero block", "a block of ones", "an infinity", "a NaN"])
def test_one_bad_block_makes_its_solutions_nan(backend, k, kind):
    a, x = every_pair(k, True)
    if kind == "a zero block":
        a[0, ..., 70:80] = 0
    else:
        a[0, 0, 1, 70] = {"a block of ones": 1, "an infinity": math.inf, "a NaN": math.nan}[kind]
    got = backend.run(ops.solveh_banded, a, x, upper=False)
    assert got[0].isnan().all() and got[1:].isfinite().all()
