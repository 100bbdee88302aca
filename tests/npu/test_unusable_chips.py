"""An NPU that we have no kernels for: our operators say so, and a block leaves every call to torch_npu."""

import os
from types import SimpleNamespace

import pytest
import torch
import torch_npu

import torch_ascend_ops as ops
from tests.acceleration.differential import assert_same, observe, table
from torch_ascend_ops.ascend import npu
from torch_ascend_ops.backends import selection
from torch_ascend_ops.core import cache

pytestmark = [
    pytest.mark.npu,
    pytest.mark.skipif("STAND_IN_SOC" not in os.environ, reason="needs the stand-in"),
]


@pytest.fixture(params=["Ascend310P3", "Ascend910B", "not built"])
def reason(request, monkeypatch):
    """Make the NPU unusable, and give the words that must explain it."""
    selection.npu.cache_clear()
    cache.forget_all()
    if request.param == "not built":
        monkeypatch.setattr(npu, "built_libraries", list)
        yield f"torch_ascend_ops was built without kernels for {os.environ['STAND_IN_SOC']}"
    else:
        chip = SimpleNamespace(name=request.param, cube_core_num=8, vector_core_num=8)
        monkeypatch.setattr(torch_npu.npu, "get_device_properties", lambda _: chip)
        yield f"npu:0 is an {request.param}, which torch_ascend_ops does not support"
    cache.forget_all()


def test_our_operators_say_why(reason):
    with pytest.raises(RuntimeError, match=reason):
        ops.rfft(torch.ones(4).npu())


CALLS = {
    "remainder": lambda x: (x % 7, x.clone().remainder_(x), torch.remainder(x, 2, out=torch.empty_like(x))),
    "complex": lambda x: torch.view_as_real(torch.complex(x, x)),
    "linalg.qr": torch.linalg.qr,
    "fft.rfft": lambda x: torch.view_as_real(torch.fft.rfft(x)),
    "fft.irfft": lambda x: torch.fft.irfft(torch.view_as_complex(x.view(8, 2, 2))),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("requires_grad", [False, True])
def test_a_block_leaves_calls_to_torch_npu_and_reports_why(reason, name, requires_grad):
    x = (torch.rand(8, 4) * 20 + 1).npu().requires_grad_(requires_grad and name != "remainder")
    expected = observe(lambda: CALLS[name](x))
    with ops.accelerate() as calls:
        assert_same(observe(lambda: CALLS[name](x)), expected, bound=0)
    assert set(table(calls)) == {(f"torch.{name}", f"PyTorch: {reason}")}


@pytest.mark.parametrize("function", [lambda z: z.roll(1), lambda z: z @ z], ids=["roll", "matmul"])
def test_complex_built_ins_stay_with_torch_npu_too(reason, function):
    """The stand-in refuses these, so its own error shows who got the call."""
    z = torch.ones(4, 4, dtype=torch.complex64).npu()
    with ops.accelerate(), pytest.raises(AssertionError, match=r"(roll|matmul).default would not run"):
        function(z)
