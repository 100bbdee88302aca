"""Operators on NPU tensors. These run on a real NPU, and on the stand-in."""

import pytest
import torch
import torch_npu  # noqa: F401

import torch_ascend_ops as ops
from tests.samples import OPERATORS, sample
from torch_ascend_ops.__main__ import main
from torch_ascend_ops.ascend import npu

pytestmark = pytest.mark.npu
each_operator = pytest.mark.parametrize("name", OPERATORS)
two_devices = pytest.mark.skipif(torch.npu.device_count() < 2, reason="needs two NPUs")


@pytest.fixture
def launches(monkeypatch):
    """The current device and the stream of each launch."""
    seen, launch = [], npu.call_launcher

    def recording(library, kernel, cores, stream, *rest):
        seen.append((torch.npu.current_device(), stream))
        return launch(library, kernel, cores, stream, *rest)

    monkeypatch.setattr(npu, "call_launcher", recording)
    return seen


def run(name, place=torch.Tensor.npu, size=600):
    given = sample(name, size)
    arguments = [place(argument) for argument in given.arguments]
    result = given.operator(*arguments)
    assert (result[0] if name == "tsqr" else result).device == arguments[0].device
    given.check(result)


@each_operator
def test_default_stream(name, launches):
    run(name)
    assert set(launches) == {(0, torch.npu.default_stream().npu_stream)}


@each_operator
def test_side_stream(name, launches):
    side = torch.npu.Stream()
    with torch.npu.stream(side):
        run(name)
    assert set(launches) == {(0, side.npu_stream)}


@two_devices
@each_operator
def test_second_device_while_the_first_is_current(name, launches):
    run(name, lambda tensor: tensor.to("npu:1"))
    assert set(launches) == {(1, torch.npu.default_stream(1).npu_stream)}
    assert torch.npu.current_device() == 0


@each_operator
def test_strided_input(name):
    run(name, lambda tensor: torch.stack([-tensor, tensor], dim=-1).npu()[..., 1])


@each_operator
def test_compiled(name, launches):
    given = sample(name)
    compiled = torch.compile(given.operator, backend="aot_eager", fullgraph=True, dynamic=True)
    given.check(compiled(*(argument.npu() for argument in given.arguments)))
    assert launches


def test_the_cpu_back_end_choice_does_not_reach_npu_tensors(launches):
    with ops.use_backend("reference"):
        run("complex")
    assert launches


@pytest.mark.parametrize("other", ["cpu", pytest.param("npu:1", marks=two_devices)])
@pytest.mark.parametrize("name", ["ssbmv", "floor_mod", "complex"])
def test_mixed_devices_are_refused(name, other, launches):
    given = sample(name)
    for devices in (("npu:0", other), (other, "npu:0")):
        with pytest.raises(ValueError, match=f"{name}: .* must be on one device; got {devices[0]}"):
            given.operator(*map(torch.Tensor.to, given.arguments, devices))
    assert not launches


def test_floor_mod_takes_a_cpu_scalar_tensor_on_either_side():
    values, seven = torch.tensor([-9, 3, 20]).npu(), torch.tensor(7)
    assert ops.floor_mod(values, seven).tolist() == [5, 3, 6]
    assert ops.floor_mod(seven, values).tolist() == [-2, 1, 7]


def test_a_missing_library_says_how_to_rebuild(monkeypatch):
    monkeypatch.setattr(npu, "built_libraries", list)
    with pytest.raises(RuntimeError, match=r"TORCH_ASCEND_OPS_ARCHS=dav-\d{4} pip install"):
        npu.NpuDevice(torch.device("npu:0"))


def test_the_self_check_covers_the_npu(capsys):
    assert main() == 0
    assert "npu:0" in capsys.readouterr().out.partition("against the reference")[2]
