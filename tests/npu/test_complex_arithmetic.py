"""The kernels of complex arithmetic, reached from a block on NPU tensors."""

import pytest
import torch

import torch_ascend_ops as ours
from tests.acceleration.differential import OURS, assert_same, observe, table
from tests.acceleration.test_complex_arithmetic import noise
from tests.conftest import Backend
from torch_ascend_ops._torch.hooks import CAN_REPLACE_KERNELS

pytestmark = [
    pytest.mark.npu,
    pytest.mark.skipif(not CAN_REPLACE_KERNELS, reason="these hooks need torch 2.9"),
]


def gradients(z, x):
    z, x = z.requires_grad_(), x.clone().requires_grad_()
    result = (z * 2j / (3 - 1j) * (x * 1j).exp() / z.conj()).reciprocal()
    return [each.contiguous() for each in torch.autograd.grad(result, (z, x), z.detach())]


PROGRAMS = {
    "gradients": gradients,
    "numbers": lambda z, x: (z * 2, 0.5 * z, z / 3, 1j * x, x / (1 + 2j), 2 / z, z * True, z[0, 0] * 0.1),
    "scalar overloads": lambda z, x: (torch.ops.aten.mul.Scalar(z, 2j), torch.ops.aten.div_.Scalar(z, 3)),
    "0-dim CPU tensors": lambda z, x: [
        operation(*pair)
        for scalar in (
            torch.tensor(0.3).bfloat16(),
            torch.tensor(7),
            torch.tensor(1 - 2j, dtype=torch.cdouble).conj(),
        )
        for pair in ((z, scalar), (scalar, z))
        for operation in (torch.mul, torch.div)
    ],
    "real factors": lambda z, x: (x * z, z / x, x / z, z * (x > 0), z * x.half(), z * x[:, :1], z.T * x.T),
    "conjugates": lambda z, x: (z * z.conj(), z.conj() / z[0], x * z.conj(), z.conj() * 2, z.conj().imag * z),
    "in place": lambda z, x: (z.mul_(x), z.div_(2), z.mul_(z), z.reciprocal_(), z.div_(z[0].clone())),
    "polar form": lambda z, x: (torch.polar(z.abs(), z.angle()), z.sgn(), torch.exp(1j * x)),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_programs_give_the_cpus_results(name):
    z, x = noise(6, 50), torch.randn(6, 50)
    expected = observe(lambda: PROGRAMS[name](z.clone(), x))
    for _ in range(2):  # the second run has its plans already
        with ours.accelerate() as calls:
            got = observe(lambda: Backend("npu").run(PROGRAMS[name], z.clone(), x))
        assert_same(got, expected, 2e-6)
        assert OURS in {where for _, where in table(calls)}
