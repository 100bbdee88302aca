"""tsqr and lstsq on the matrices of structured.py, and lstsq's rule for NaN."""

import math

import numpy as np
import pytest
import torch

import torch_ascend_ops as ops

from .oracle import check_qr, orthogonality, residual, with_condition
from .structured import DEPENDENT, INDEPENDENT
from .test_lstsq import oracle

EPSILON = 2.0**-23


def relative_error(actual, expected):
    return ((actual.double() - expected).norm() / expected.norm()).item()


@pytest.mark.parametrize("kind", [*INDEPENDENT, *DEPENDENT])
def test_tsqr_keeps_its_bounds(backend, kind):
    for shape in [(9, 9), (700, 33)]:
        a = (INDEPENDENT | DEPENDENT)[kind](*shape)
        check_qr(a, *backend.run(ops.tsqr, a), by_column=True)


def shifts(count, rows, columns):
    """Every reflector swaps two rows, so one vector passes through them all and meets the same rounding."""
    sizes, backgrounds = 0.5 + torch.rand(count, 1, 1) / 2, 10 ** (-3.5 - 2 * torch.rand(count, 1, 1))
    return (
        torch.cat((torch.eye(columns).roll(1, 0), torch.zeros(rows - columns, columns))) * sizes + backgrounds
    )


@pytest.mark.parametrize("count, rows, columns", [(64, 64, 8), (16, 1000, 64), (2, 256, 256)])
def test_shifts_keep_the_wider_bound(backend, count, rows, columns):
    a = shifts(count, rows, columns)
    if rows == columns:
        a[0] = torch.eye(rows).roll(1, 0) * 0.7 + 1e-5
        a[1] = torch.cat((torch.ones(1, columns), 1e-4 * torch.eye(rows - 1, columns)))
    q, r = backend.run(ops.tsqr, a)
    assert max(orthogonality(q), residual(a, q, r)) <= 10 * columns * EPSILON
    if rows > columns:
        assert orthogonality(q) <= max(5e-6, orthogonality(torch.linalg.qr(a).Q))


@pytest.mark.parametrize("kind", INDEPENDENT)
def test_independent_columns_or_rows_are_solved(backend, kind):
    tall = INDEPENDENT[kind](400, 12)
    for a, ridge in [(tall, 0.0), (tall.mT, 1e-12)]:
        b = torch.randn(len(a), 2)
        x = backend.run(ops.lstsq, a, b, ridge=ridge).solution
        assert relative_error(x, oracle(a, b, ridge)[0]) < 1e-5


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("kind", DEPENDENT)
def test_dependent_columns_or_rows_give_nan(backend, kind, dtype):
    if dtype == torch.float64 and backend.is_ascend:
        pytest.skip("Ascend has no float64")
    for batch, rows, columns in [(20, 9, 4), (2, 1000, 20)]:
        tall = torch.stack(
            [*[DEPENDENT[kind](rows, columns) for _ in range(batch)], torch.randn(rows, columns)]
        )
        for a, ridge in [(tall, 0.0), (tall.mT, 1e-70)]:
            if kind == "an empty class" and ridge:
                continue  # any ridge makes a zero row independent
            results = backend.run(
                ops.lstsq, a.to(dtype), torch.randn(a.shape[-2], 1, dtype=dtype), ridge=ridge
            )
            assert all(result[:-1].isnan().all() and result[-1].isfinite().all() for result in results)


def test_an_intercept_and_a_dummy_for_each_day(backend):
    a = DEPENDENT["intercept and all dummies"](1460, 366)
    assert backend.run(ops.lstsq, a, torch.randn(1460, 1)).solution.isnan().all()


def smallest_scaled_value(a):
    a = a.double().numpy()
    return np.linalg.svd(a / np.linalg.norm(a, axis=-2, keepdims=True), compute_uv=False)[..., -1]


def kahan(rows, columns, growth):
    """Its singular values fall far below the smallest diagonal element."""
    return torch.eye(rows, columns) - growth * torch.ones(rows, columns).triu(1)


@pytest.mark.parametrize("rows, columns", [(6, 3), (30, 30), (200, 40)])
def test_nan_follows_the_smallest_singular_value(backend, rows, columns):
    matrices = [with_condition(rows, columns, 10 ** (k / 4)).float() for k in range(14, 36)]
    matrices += [kahan(rows, columns, 2 ** (k / (columns - 1)) - 1) for k in range(8, 34)]
    tall = torch.stack(matrices) * 2.0 ** torch.randint(-20, 20, (len(matrices), 1, columns))
    values = torch.from_numpy(smallest_scaled_value(tall)) / EPSILON
    assert (values > 64).any() and (values < 4).any()
    for a, ridge in [(tall, 0.0), (tall.mT, 1e-70)][: 1 + (rows > columns)]:
        failed = backend.run(ops.lstsq, a, torch.randn(a.shape[-2], 1), ridge=ridge).solution.isnan()
        assert not failed[values > 64].any() and failed[values < 4].all()


@pytest.mark.parametrize("ridge", [1e-5, 1.0, 1e8, 1e16])
@pytest.mark.parametrize("shape", [(100, 500), (500, 100), (3, 4), (20, 20)])
def test_any_ridge_keeps_the_digits(backend, shape, ridge):
    a, b = (torch.randn(shape) + 9 * torch.eye(*shape)) * 255, torch.randn(shape[0], 2)
    x, residuals = backend.run(ops.lstsq, a, b, ridge=ridge)
    expected, squares = oracle(a, b, ridge)
    assert relative_error(x, expected) < 5e-6
    assert (residuals - squares).abs().max() < 1e-5 * b.square().sum()


def test_rows_of_mixed_scales_in_a_wide_matrix(backend):
    scales = 2.0 ** torch.tensor([[-40], [0], [50], [20]])
    a, b = torch.randn(4, 30), torch.randn(4, 2)
    x = backend.run(ops.lstsq, a * scales, b * scales, ridge=1e-40).solution
    assert relative_error(x, oracle(a, b)[0]) < 2e-6


@pytest.mark.parametrize("value", [math.nan, math.inf])
@pytest.mark.parametrize("spoilt", [0, 1])
def test_a_special_value_fills_its_wide_entry_and_no_other(backend, value, spoilt):
    given = torch.randn(2, 5, 40), torch.randn(2, 5, 3)
    expected = oracle(given[0][1], given[1][1], 0.5)
    given[spoilt][0, 2, 1] = value
    for actual, other in zip(backend.run(ops.lstsq, *given, ridge=0.5), expected, strict=True):
        assert actual[0].isnan().all() and relative_error(actual[1], other) < 1e-5


def test_a_wide_fit_takes_memory_like_its_input():
    a, b = torch.randn(100, 8, 1024), torch.randn(100, 8, 1)
    with torch.profiler.profile(profile_memory=True) as profile:
        ops.lstsq(a, b, ridge=1.0)
    assert a.nbytes < sum(max(event.self_cpu_memory_usage, 0) for event in profile.events()) < 9e6


def test_a_ridge_past_the_range_is_refused(backend):
    with pytest.raises(ValueError, match="square root of ridge must be at most"):
        backend.run(ops.lstsq, torch.ones(2, 1), torch.ones(2, 1), ridge=1e80)
