"""Derivatives in float32 and below, over scale and shape."""

import pytest
import torch

import torch_ascend_ops as ops
from tests.ops.linearised import derivative_errors

every_shape = pytest.mark.parametrize(
    "first, second", [((300,), (300,)), ((3000, 2), (2,)), ((40, 1), (50,)), ((), (7,))], ids=str
)


def remainder(a, b):
    """Enough for derivatives, which need only the quotient."""
    return a - b * (a / b).floor().detach()


@every_shape
def test_floor_mod_at_any_scale(backend, first, second):
    a, b = 20 * torch.randn(first), (1 + torch.rand(second)) * torch.randn(second).sign()
    for sa, sb in [(1, 1), (1e25, 1e25), (1e-25, 1e-25), (1e25, 1), (1e-25, 1e25)]:
        assert derivative_errors(backend, ops.floor_mod, remainder, (a * sa, b * sb)).max() < 5e-6


@every_shape
def test_floor_mod_with_a_quotient_past_the_range(backend, first, second):
    inputs = 1e25 * torch.randn(first), 1e-25 * (1 + torch.rand(second))
    assert derivative_errors(backend, ops.floor_mod, remainder, inputs, 1e-25).max() < 5e-6


def test_an_unused_remainder_adds_nothing_to_the_gradient_of_its_divisor(backend):
    gradient = torch.func.grad(lambda b, a: ops.floor_mod(a, b)[0])
    assert backend.run(gradient, torch.tensor(2.0**-10), torch.tensor([1, 3e38])).item() == -1024


@pytest.mark.parametrize("dtypes", [(torch.float16, torch.float32), (torch.float32, torch.bfloat16)], ids=str)
@pytest.mark.parametrize("name", ["floor_mod", "complex"])
def test_a_tangent_has_the_precision_of_its_result(backend, name, dtypes):
    inputs = (3000 * torch.randn(99)).to(dtypes[0]), (0.01 + torch.rand(99) / 99).to(dtypes[1])
    oracle = remainder if name == "floor_mod" else torch.complex
    assert derivative_errors(backend, getattr(ops, name), oracle, inputs)[-1] < 2e-6


@every_shape
def test_complex_at_any_scale(backend, first, second):
    for real, imag, weight in [(1, 1, 1), (1e25, 1e-25, 1e25), (1e-25, 1e-25, 1e-25)]:
        inputs = real * torch.randn(first), imag * torch.randn(second)
        assert derivative_errors(backend, ops.complex, torch.complex, inputs, weight).max() < 2e-6
