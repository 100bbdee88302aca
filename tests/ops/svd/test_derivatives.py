"""What tests/models does not have: repeated values, extreme scales, half types, and values alone."""

import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.func import grad, jvp, vmap

import torch_ascend_ops as ops
from tests.models.cases import assert_near, eigh, real, svd

from ..qr.oracle import noise

VALUES = {
    "svd": (lambda a: ops.svd(a, compute_uv=False).S, torch.linalg.svdvals),
    "eigh": (
        lambda a: ops.eigh(a, upper=True, compute_v=False).eigenvalues,
        lambda a: torch.linalg.eigvalsh(a, "U"),
    ),
}
WITH_VECTORS = pytest.mark.parametrize(
    "function, oracle", [(ops.svd, svd), (ops.eigh, eigh)], ids=list(VALUES)
)


def both_modes(function, a, tangent):
    return grad(lambda a: function(a).sin().sum())(a), jvp(function, (a,), (tangent,))[1]


@pytest.mark.parametrize("function, oracle", VALUES.values(), ids=VALUES)
def test_values_without_vectors(backend, function, oracle):
    a, tangent = noise(2, 2, 3, 3)
    assert_near(
        backend.run(both_modes, vmap(function), a, tangent), both_modes(oracle, a.double(), tangent.double())
    )


@pytest.mark.parametrize(
    "function",
    [
        *(ours for ours, _ in VALUES.values()),
        ops.svd,
        lambda a: ops.svd(a[:2]).U,
        lambda a: ops.svd(a[:, :2]).Vh,
    ],
)
def test_second_derivatives_of_some_outputs(function):
    a = noise(3, 3, dtype=torch.float64).requires_grad_()
    assert gradcheck(lambda a: function(a + a.mT), a, check_forward_ad=True, fast_mode=True)
    assert gradgradcheck(lambda a: function(a + a.mT), a, check_fwd_over_rev=True, fast_mode=True)


def test_repeated_values_have_a_gradient_but_their_vectors_have_none(backend):
    def gradients(a):
        of_values = [grad(lambda a, f=f: f(a).square().sum() / 2)(a) for f in (ops.svdvals, ops.eigvalsh)]
        return of_values, grad(lambda a: ops.svd(a).U[0].sum())(a), grad(lambda a: ops.eigh(a)[1][0].sum())(a)

    a = torch.tensor([2.0, 2, 0, 0]).diag()
    of_values, *of_vectors = backend.run(gradients, a)
    assert_near(of_values, [a, a])
    assert not any(gradient.isfinite().all() for gradient in of_vectors)


@WITH_VECTORS
@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_any_scale(function, oracle, scale):
    a, tangent = noise(2, 4, 4)
    got = both_modes(lambda a: function(a * scale)[-1], a, tangent)
    assert_near(got, both_modes(lambda a: oracle(a)[-1], a.double(), tangent.double()), 1e-4)


@WITH_VECTORS
def test_values_that_a_half_type_rounds_to_one_number(function, oracle):
    a = torch.tensor([[1, 2**-10], [2**-10, 1]]).bfloat16()
    a, weights = torch.block_diag(a, 3 * a[:1, :1]), noise(3, 3, dtype=torch.bfloat16)

    def gradient(function, a):
        return grad(lambda a: (function(a)[-1].square() * weights).sum())(a)

    assert len(real(function)(a).unique()) < 7
    assert_near(gradient(function, a), gradient(oracle, a.double()), 2e-2)


def test_autocast_gives_float32(backend):
    def run(a):
        with torch.autocast(a.device.type, torch.bfloat16):
            return *ops.svd(a), *ops.eigh(a)

    assert {x.dtype for x in backend.run(run, noise(3, 3, dtype=torch.bfloat16))} == {torch.float32}


@pytest.mark.parametrize("function", [ops.svd, ops.eigh])
@pytest.mark.parametrize("shape", [(0, 3, 3), (0, 0)])
def test_empty_input(function, shape):
    assert grad(lambda a: real(function)(a).sum())(torch.ones(shape)).shape == shape
