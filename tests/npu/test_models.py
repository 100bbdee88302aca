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
