"""Kernels write `out=` and in-place results directly, whatever the layout."""

import numpy as np
import pytest
import torch
from torch.profiler import profile

import torch_ascend_ops as ours
from tests.acceleration.differential import compare, taken

VIEWS = {
    "whole": lambda x: x,
    "transposed": lambda x: x.mT,
    "every other": lambda x: x[:, ::2],
    "short rows": lambda x: x[:, 1:4],
    "long rows": lambda x: x[::3, 5:],
    "a column": lambda x: x[:, 7],
}


@pytest.mark.parametrize("dtype", [torch.int8, torch.float16, torch.float32, torch.int64])
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_a_remainder_in_place_changes_only_its_view(view, dtype):
    torch.set_num_threads(3)
    x = (100 * torch.randn(301, 1003)).to(dtype)
    if dtype == torch.float32:
        x[::2] *= 1e30  # the kernel reads these a second time
        x[1::4] *= 1e-30  # the negative ones give the divisor, whose own remainder is 0
    expected = x.clone()
    view(expected).copy_(torch.from_numpy(np.remainder(view(x).double().numpy(), 3)))
    with ours.accelerate() as calls:
        view(x).remainder_(3)
    assert taken(calls) == {"torch.remainder": 1} and torch.equal(x, expected)


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_complex_outputs_with_gaps(view):
    def program():
        wide, z = torch.zeros(40, 203, dtype=torch.cdouble), torch.randn(40, 203, dtype=torch.cfloat)
        torch.complex(view(z.real.double()), view(z.imag.double()), out=view(wide))
        view(z).exp_()
        torch.abs(view(z), out=view(z).imag)
        return wide, z

    assert taken(compare(program)) == {"torch.complex": 1, "torch.exp": 1, "torch.abs": 1}


@pytest.mark.parametrize(
    "call",
    [
        lambda x, z, q, r: x.remainder_(3),
        lambda x, z, q, r: torch.remainder(x[::2], 3, out=q[1::2]),
        lambda x, z, q, r: z.exp_(),
        lambda x, z, q, r: torch.linalg.qr(x, out=(q, r)),
    ],
)
def test_not_even_the_first_call_allocates_a_copy(call):
    x, z = torch.randn(4000, 8), torch.randn(32000, dtype=torch.cfloat)
    factors = torch.linalg.qr(x)
    with ours.accelerate() as calls, profile(profile_memory=True) as profiled:
        call(x, z, *factors)
    assert len(taken(calls)) == 1
    assert max(event.cpu_memory_usage for event in profiled.events()) < x.nbytes // 100
