"""Derivatives, stft and istft on NPU tensors, against PyTorch's own in float64."""

import pytest
import torch
import torch_npu  # noqa: F401

from tests.models.cases import CASES, assert_near, real

pytestmark = pytest.mark.npu


def with_gradients(function, inputs):
    inputs = [tensor.requires_grad_() for tensor in inputs]
    result = real(function)(*inputs)
    weights = torch.linspace(-1, 2, len(result)).to(result)
    return result, *torch.autograd.grad(result, inputs, weights)


@pytest.mark.parametrize("name", CASES)
def test_results_and_gradients_stay_on_the_device(name):
    case = CASES[name]
    got = with_gradients(case.function, [tensor.npu() for tensor in case.inputs(torch.float32)])
    assert {tensor.device.type for tensor in got} == {"npu"}
    assert_near(got, with_gradients(case.oracle, case.inputs()))


def with_second_derivatives(function, inputs):
    inputs = [tensor.requires_grad_() for tensor in inputs]
    result = real(function)(*inputs)
    gradients = torch.autograd.grad(result, inputs, result * result, create_graph=True)
    return torch.autograd.grad(gradients, inputs, [tensor.detach() for tensor in inputs])


def with_tangent(function, inputs):
    return torch.func.jvp(real(function), tuple(inputs), tuple(tensor * tensor for tensor in inputs))


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("derive", [with_second_derivatives, with_tangent])
def test_higher_and_forward_derivatives_stay_on_the_device(name, derive):
    case = CASES[name]
    got = derive(case.function, [tensor.npu() for tensor in case.inputs(torch.float32)])
    assert {tensor.device.type for tensor in got} == {"npu"}
    assert_near(got, derive(case.oracle, case.inputs()), 1e-4)
