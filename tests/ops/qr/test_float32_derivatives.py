"""Derivatives in float32 against PyTorch's in float64, over conditioning, scale and aspect ratio."""

import functools

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.autograd import forward_ad

import torch_ascend_ops as ops
from tests.models.cases import qr

from .oracle import noise, with_condition
from .structured import DEPENDENT

SHAPES = st.sampled_from([(300, 3), (60, 20), (12, 12), (11, 12), (20, 60), (3, 300)])
CONDITIONS = st.sampled_from([1, 30, 1000])
SCALES = st.sampled_from([1e-25, 1e-12, 1, 1e12, 1e25])


def fit(a, b, ridge):
    """By the smaller system of normal equations, for which float64 has digits to spare."""
    identity = torch.eye(min(a.shape), dtype=a.dtype)
    if a.shape[0] >= a.shape[1]:
        x = torch.linalg.solve(a.mT @ a + ridge * identity, a.mT @ b)
        return x, (a @ x - b).square().sum(0)
    u = torch.linalg.solve(a @ a.mT + ridge * identity, b)
    return a.mT @ u, (ridge * u).square().sum(0)


def gradients(function, output, weights, *inputs):
    inputs = [tensor.detach().requires_grad_() for tensor in inputs]
    return torch.autograd.grad(function(*inputs)[output], inputs, weights)


def tangent(function, output, tangents, *inputs):
    with forward_ad.dual_level():
        return [
            forward_ad.unpack_dual(function(*map(forward_ad.make_dual, inputs, tangents))[output]).tangent
        ]


def check(backend, function, oracle, inputs, output, bound, tangents=None, weights=None):
    wide = [tensor.double() for tensor in inputs]
    weights = noise(*oracle(*wide)[output].shape, seed=3) if weights is None else weights
    tangents = tangents or [noise(*x.shape, seed=4) * x.abs().amax(0) for x in inputs]
    actual = [
        *backend.run(gradients, function, output, weights, *inputs),
        *backend.run(tangent, function, output, tangents, *inputs),
    ]
    expected = [
        *gradients(oracle, output, weights.double(), *wide),
        *tangent(oracle, output, [each.double() for each in tangents], *wide),
    ]
    for got, wanted in zip(actual, expected, strict=True):
        assert (got - wanted).norm() <= bound * wanted.norm()


def check_fit(backend, a, b, ridge, output=0, bound=1e-5, **directions):
    functions = (functools.partial(each, ridge=ridge) for each in (ops.lstsq, fit))
    check(backend, *functions, (a, b), output, bound, **directions)


@pytest.mark.parametrize("columns, ridge", [(1600, 1e-3), (200, 1e-4)])
@pytest.mark.parametrize("output", [0, 1])
def test_a_wide_fit_with_a_small_ridge(backend, columns, ridge, output):
    if backend.is_ascend:
        columns = min(columns, 1000)
    check_fit(backend, torch.randn(25, columns), torch.randn(25, 2), ridge, output)


@pytest.mark.parametrize("scale", [1e25, 1e-25])
def test_a_fit_whose_squares_are_out_of_range(backend, scale):
    check_fit(backend, torch.randn(100, 3) * scale, torch.randn(100, 1) * scale, 0.0)


@settings(max_examples=25)
@given(SHAPES, CONDITIONS, SCALES, st.sampled_from([1e-8, 1e-2, 1e4]))
def test_solutions(backend, shape, condition, scale, damping):
    a, b = (with_condition(*shape, condition) * scale).float(), noise(shape[0], 2) * scale
    check_fit(backend, a, b, damping * scale**2, bound=3e-6 * condition)


@settings(max_examples=15)
@given(SHAPES, CONDITIONS, SCALES, st.sampled_from([1, 1e4]))
def test_residuals(backend, shape, condition, scale, damping):
    """With a small ridge the residuals of a square matrix would themselves be mostly rounding."""
    a, b = (with_condition(*shape, condition) * scale).float(), noise(shape[0], 2)
    ridge, weights = damping * scale**2, torch.ones(2)
    # In a random direction the tangent would be a small difference of large terms.
    uphill = gradients(functools.partial(fit, ridge=ridge), 1, weights.double(), a.double(), b.double())
    tangents = [x.abs() * grad.sign().float() for x, grad in zip((a, b), uphill, strict=True)]
    check_fit(backend, a, b, ridge, output=1, tangents=tangents, weights=weights)


@pytest.mark.parametrize("shape, damping", [((100, 3), 0), ((100, 3), 30), ((3, 100), 30)])
@pytest.mark.parametrize("scale", [1e25, 1e-25])
def test_residuals_that_are_out_of_range_still_have_a_gradient(backend, shape, damping, scale):
    a, b, ridge = torch.randn(shape) * scale, torch.randn(shape[0], 1) * scale, damping * scale**2
    actual = backend.run(gradients, functools.partial(ops.lstsq, ridge=ridge), 1, torch.ones(1), a, b)
    expected = gradients(
        functools.partial(fit, ridge=ridge), 1, torch.ones(1).double(), a.double(), b.double()
    )
    for got, wanted in zip(actual, expected, strict=True):
        assert (got - wanted).norm() <= 1e-5 * wanted.norm()


def test_a_vectorised_jacobian_by_a_shared_matrix():
    a, b = torch.randn(6, 3), torch.randn(2, 6, 2)
    jacobian = functools.partial(
        torch.autograd.functional.jacobian, lambda a: ops.lstsq(a, b, ridge=0.1)[0], a
    )
    torch.testing.assert_close(jacobian(vectorize=True), jacobian())


def test_columns_of_mixed_scales(backend):
    a, b, scales = torch.randn(400, 4), torch.randn(400, 2), 2.0 ** torch.tensor([-70, 0, 90, -30])
    weights = torch.randn(4, 2)
    grad_a, grad_b = backend.run(gradients, ops.lstsq, 0, weights * scales[:, None], a * scales, b)
    expected = gradients(functools.partial(fit, ridge=0), 0, weights.double(), a.double(), b.double())
    for got, wanted in zip((grad_a * scales, grad_b), expected, strict=True):
        assert (got - wanted).norm() <= 2e-6 * wanted.norm()


@pytest.mark.parametrize("shape", [(200, 10), (10, 200)])
def test_directions_within_the_span_do_not_square_the_condition(backend, shape):
    """A loss on the predictions gives such a gradient."""
    a = with_condition(*shape, 1000).float()
    b, weights = a @ noise(shape[1], 1), a.mT @ noise(shape[0], 1, seed=5)
    check_fit(backend, a, b, 1e-12, bound=1e-3, tangents=[0 * a, b], weights=weights)


def test_dependent_columns_have_no_gradient(backend):
    a = torch.stack([DEPENDENT["a total and its parts"](50, 5), torch.randn(50, 5)])
    for grad in backend.run(gradients, ops.lstsq, 0, torch.ones(2, 5, 1), a, torch.randn(2, 50, 1)):
        assert grad[0].isnan().all() and grad[1].isfinite().all()


@settings(max_examples=25)
@given(SHAPES, CONDITIONS, SCALES, st.sampled_from([0, 1]))
def test_factors(backend, shape, condition, scale, output):
    """The derivative depends on the conditioning of the leading square alone."""
    rows, columns = shape
    rest = noise(rows, max(columns - rows, 0), dtype=torch.float64) / rows**0.5
    a = torch.cat((with_condition(rows, min(shape), condition), rest), 1)
    check(backend, ops.tsqr, qr, [(a * scale).float()], output, 3e-6 * condition)


def test_factors_of_columns_of_mixed_scales(backend):
    a, weights, scales = torch.randn(50, 4), torch.randn(50, 4), 2.0 ** torch.tensor([-70, 0, 90, -30])
    (actual,) = backend.run(gradients, ops.tsqr, 0, weights, a * scales)
    (expected,) = gradients(qr, 0, weights.double(), a.double())
    assert (actual * scales - expected).norm() <= 2e-6 * expected.norm()


def test_rows_of_mixed_scales_in_a_wide_fit(backend):
    a, b, scales = torch.randn(3, 40), torch.randn(3, 1), 2.0 ** torch.tensor([[-40], [0], [50]])
    weights = torch.randn(40, 1)
    actual = backend.run(
        gradients, functools.partial(ops.lstsq, ridge=1e-40), 0, weights, a * scales, b * scales
    )
    expected = gradients(functools.partial(fit, ridge=0), 0, weights.double(), a.double(), b.double())
    for got, wanted in zip(actual, expected, strict=True):
        assert (got * scales - wanted).norm() <= 2e-6 * wanted.norm()


@pytest.mark.parametrize("scale", [1e25, 1, 1e-25])
def test_an_exact_fit_has_a_finite_gradient(backend, scale):
    a, b = torch.eye(4, 2) * scale, torch.eye(4, 1) * scale
    check_fit(backend, a, b, 0.0)
