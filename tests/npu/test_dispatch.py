"""Operators on NPU tensors. These run on a real NPU, and on the stand-in."""

import re
from pathlib import Path
from unittest import mock

import pytest
import torch
import torch_npu  # noqa: F401
from torch.utils._pytree import tree_leaves

import torch_ascend_ops as ops
from tests import sampling
from tests.samples import OPERATORS, SAMPLES, noise, sample
from torch_ascend_ops.__main__ import main
from torch_ascend_ops.ascend import npu
from torch_ascend_ops.self_check import targets, times

pytestmark = pytest.mark.npu
each_operator = pytest.mark.parametrize("name", OPERATORS)
two_devices = pytest.mark.skipif(torch.npu.device_count() < 2, reason="needs two NPUs")


def run(name, place=torch.Tensor.npu, size=600):
    given = sample(name, size)
    arguments = [place(argument) for argument in given.arguments]
    result = given.operator(*arguments)
    assert {output.device for output in tree_leaves(result)} == {arguments[0].device}
    given.check(result)


@each_operator
def test_side_stream(name):
    with torch.npu.stream(torch.npu.Stream()):
        run(name)


@two_devices
@each_operator
def test_second_device_while_the_first_is_current(name):
    run(name, lambda tensor: tensor.to("npu:1"))
    assert torch.npu.current_device() == 0


@each_operator
def test_strided_input(name):
    run(name, lambda tensor: torch.stack([-tensor, tensor], dim=-1).npu()[..., 1])


@pytest.mark.sampled
@each_operator
def test_compiled(name):
    given = sample(name)
    compiled = torch.compile(given.operator, backend="aot_eager", fullgraph=True, dynamic=True)
    given.check(compiled(*(argument.npu() for argument in given.arguments)))


def test_dynamo_is_not_offered_the_hooks_of_real_calls():
    from torch._dynamo import convert_frame

    with ops.accelerate():
        x, offered = torch.ones(4).npu(), []

    def note(code, *_, **__):
        offered.append(code.co_filename)
        return convert_frame.ConvertFrameReturn()  # the frame runs as it is

    def calls():
        return x * 2, x / x, x.clone().copy_(x), x.abs(), x % 2

    with mock.patch.object(convert_frame, "_compile", note):
        torch.compile(calls, backend="eager")()
    torch.compiler.reset()
    assert __file__ in offered
    assert not [path for path in offered if Path(path).parent.name == "acceleration"]


def test_the_cpu_back_end_choice_does_not_reach_npu_tensors():
    with ops.simulate() as profile:
        run("complex")
    assert not profile.launches


@pytest.mark.parametrize("other", ["cpu", pytest.param("npu:1", marks=two_devices)])
@pytest.mark.parametrize("name", [name for name in OPERATORS if len(SAMPLES[name].ordinary(noise(), 1)) == 2])
def test_mixed_devices_are_refused(name, other):
    given = sample(name)
    for devices in (("npu:0", other), (other, "npu:0")):
        with pytest.raises(ValueError, match=f"{name}: .* must be on one device; got {devices[0]}"):
            given.operator(*map(torch.Tensor.to, given.arguments, devices))


def test_floor_mod_takes_a_cpu_scalar_tensor_on_either_side():
    values, seven = torch.tensor([-9, 3, 20]).npu(), torch.tensor(7)
    assert ops.floor_mod(values, seven).tolist() == [5, 3, 6]
    assert ops.floor_mod(seven, values).tolist() == [-2, 1, 7]
    seven.fill_(4)
    assert ops.floor_mod(values, seven).tolist() == [3, 3, 0]


def test_a_missing_library_says_how_to_rebuild(monkeypatch):
    monkeypatch.setattr(npu, "built_libraries", list)
    with pytest.raises(RuntimeError, match=r"TORCH_ASCEND_OPS_ARCHS=dav-\d{4} pip install"):
        npu.NpuDevice(torch.device("npu:0"))


def test_the_self_check_covers_the_npu(capsys, monkeypatch):
    small = {
        name: given._replace(large=lambda noise, given=given: given.ordinary(noise, 64))
        for name, given in SAMPLES.items()
    }
    # torch_npu computes these off the AI cores, which the stand-in refuses.
    for name in ("tsqr", "svd", "eigh"):
        small[name] = small[name]._replace(built_in=None)
    monkeypatch.setattr(times, "samples", lambda: small)
    monkeypatch.setattr(times, "_ROUNDS", 1)
    monkeypatch.setattr(times, "_CALLS", 1)
    monkeypatch.setattr(targets, "on_host", list)  # tests/self_check has those
    npus = targets.npus() if sampling.keeps_all else targets.npus()[:1]
    monkeypatch.setattr(targets, "npus", lambda: npus)
    assert main(["--bench"]) == 0, capsys.readouterr().out
    _, checks, arithmetic, table = capsys.readouterr().out.split("\n\n")
    assert re.search(r"npu:0 +\d+ checks, ok", checks)
    assert "multiply-adds are fused" in arithmetic
    assert re.search(r"\| rfft \| \(3, 64\) \| \d+ \| \d+ \| \d+ \|", table)


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_a_strided_lazy_conjugate_is_read_on_the_ai_cores(mode):
    z = torch.randn(6, 16, dtype=torch.cfloat)
    with mode():
        got = ops.fft(z.npu()[:, ::2].mT.conj()).cpu()
    torch.testing.assert_close(got, torch.fft.fft(z[:, ::2].mT.conj()))
