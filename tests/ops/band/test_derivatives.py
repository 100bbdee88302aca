"""Derivatives in float32 and below, over conditioning, scale and shape."""

import functools

import pytest
import torch

import torch_ascend_ops as ops
from tests.models.cases import band_product, band_solve
from tests.ops.linearised import derivative_errors

from .oracle import BOUNDS, definite

# n, k, the batch of the matrix, the batch of the vectors, and the triangle.
every_shape = pytest.mark.parametrize(
    "n, k, of_a, of_x, upper",
    [
        (70, 1, (), (), True),
        (30, 20, (), (2,), False),
        (3, 5, (40,), (40,), True),
        (9, 2, (), (500,), False),
    ],
    ids=str,
)


def errors_of(backend, function, oracle, inputs, weight=1.0, tangents=None, **options):
    function, oracle = (functools.partial(each, **options) for each in (function, oracle))
    return derivative_errors(backend, function, oracle, inputs, weight, tangents)


def smoother(n, stiffness):
    """Returns the upper band of I + stiffness DᵀD, where D takes second differences."""
    differences = torch.eye(n).diff(n=2, dim=0)
    matrix = torch.eye(n) + stiffness * differences.T @ differences
    return torch.stack([torch.nn.functional.pad(matrix.diagonal(d), (d, 0)) for d in (2, 1, 0)])


@every_shape
def test_ssbmv_at_any_scale(backend, n, k, of_a, of_x, upper):
    a, x, y = torch.randn(*of_a, k + 1, n), torch.randn(*of_x, n), torch.randn(n)
    for sa, sx, weight in [(1, 1, 1), (1e25, 1e-25, 1), (1e-25, 1, 1e25), (1, 1e25, 1e-25)]:
        inputs = a * sa, x * sx, y * (sa * sx)
        errors = errors_of(
            backend, ops.ssbmv, band_product, inputs, weight, alpha=-0.3, beta=2.5, upper=upper
        )
        assert errors.max() < 2e-6


@every_shape
def test_solveh_banded_at_any_scale(backend, n, k, of_a, of_x, upper):
    a, b = definite(n, k, upper, of_a).nan_to_num(), torch.randn(*of_x, n)
    for sa, sb, weight in [(1e25, 1e25, 1), (1e-25, 1e-25, 1), (1e25, 1, 1e25), (1e-25, 1, 1e-25)]:
        assert (
            errors_of(backend, ops.solveh_banded, band_solve, (a * sa, b * sb), weight, upper=upper).max()
            < 2e-6
        )


@pytest.mark.parametrize("stiffness", [1, 100, 1e4])
def test_solveh_banded_loses_no_more_than_its_condition_number(backend, stiffness):
    condition = 1 + 16 * stiffness
    inputs = smoother(100, stiffness), torch.randn(3, 100).cumsum(-1)
    assert errors_of(backend, ops.solveh_banded, band_solve, inputs).max() < 2**-22 * condition


@pytest.mark.parametrize("narrow", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("wide", range(3))
def test_the_tangent_of_ssbmv_has_the_precision_of_its_result(backend, narrow, wide):
    """The product is past the range of float16."""
    inputs = [300 * torch.randn(shape) for shape in [(3, 50), (50,), (50,)]]
    inputs = [x if index == wide else x.to(narrow) for index, x in enumerate(inputs)]
    assert errors_of(backend, ops.ssbmv, band_product, inputs, 2**-6, beta=333.3)[-1] < 2e-6


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("scale", [1, 256])
def test_the_tangent_of_a_half_solve_is_rounded_once(backend, dtype, scale):
    """x is exact. The tangent's right-hand side would lose digits in a half type, or overflow."""
    a, x = scale * smoother(60, 32), torch.full((60,), 96.0)
    change = torch.randn(60)
    tangents = [torch.zeros_like(a), torch.zeros(60)]
    tangents[0][-1] = 4 * scale * change.diff(n=2, prepend=torch.zeros(2))
    inputs, tangents = ([each.to(dtype) for each in pair] for pair in ((a, scale * x), tangents))
    assert errors_of(backend, ops.solveh_banded, band_solve, inputs, 1, tangents)[-1] < BOUNDS[dtype]
