"""What we ask of the ACL runtime, which only the stand-in can show."""

import contextlib
import ctypes
import os
from types import SimpleNamespace

import pytest
import torch
import torch_npu

import torch_ascend_ops as ops
from tests.samples import OPERATORS, sample
from torch_ascend_ops.ascend import npu
from torch_ascend_ops.ascend.tables import TableCache

pytestmark = [
    pytest.mark.npu,
    pytest.mark.skipif("STAND_IN_SOC" not in os.environ, reason="needs the stand-in"),
]
runtime = ctypes.CDLL("libascendcl.so")
FIRST = torch.device("npu:0")


@pytest.fixture(autouse=True)
def no_tables_yet():
    npu.npu_device.cache_clear()


@contextlib.contextmanager
def capturing():
    runtime.stand_in_set_capturing(1)
    try:
        yield
    finally:
        runtime.stand_in_set_capturing(0)


def test_built_in_operators_fail_loudly():
    with pytest.raises(RuntimeError, match=r"stand-in does not support|aclnnSin.* not found"):
        torch.ones(3).npu().sin()


def test_the_chip_and_its_cores_come_from_the_device():
    soc, cores = npu.npu_device(FIRST).soc, int(os.environ["STAND_IN_CUBE_CORES"])
    assert (soc.name, soc.cube_cores, soc.vector_cores) == (os.environ["STAND_IN_SOC"], cores, 2 * cores)
    assert soc.arch == (3510 if "950" in soc.name else 2201)


def test_an_unsupported_chip_is_named(monkeypatch):
    monkeypatch.setattr(torch_npu.npu, "get_device_properties", lambda _: SimpleNamespace(name="Ascend310P3"))
    with pytest.raises(RuntimeError, match="is an Ascend310P3; the supported chips are"):
        ops.rfft(torch.ones(4).npu())


@pytest.mark.parametrize("name", OPERATORS)
def test_no_call_waits_for_the_device_not_even_the_first(name):
    given = sample(name, 1009)
    arguments = [argument.npu() for argument in given.arguments]
    before = runtime.stand_in_synchronisations()
    result = given.operator(*arguments)
    assert runtime.stand_in_synchronisations() == before
    given.check(result)
    assert runtime.stand_in_synchronisations() > before


def test_workspace_comes_from_torchs_allocator_and_goes_back():
    a = torch.randn(20000, 16).npu()
    ops.tsqr(a)
    before = torch.npu.memory_allocated()
    torch.npu.reset_peak_memory_stats()
    factors = ops.tsqr(a)
    assert torch.npu.max_memory_allocated() > torch.npu.memory_allocated() > before
    del factors
    assert torch.npu.memory_allocated() == before


def test_each_device_has_its_own_tables():
    first, second = (npu.npu_device(torch.device("npu", index)) for index in (0, 1))
    assert first.table(torch.ones, 8) is first.table(torch.ones, 8)
    with second.call():
        assert second.table(torch.ones, 8).device == torch.device("npu:1")


def test_another_stream_waits_once_for_a_tables_upload():
    device = npu.npu_device(FIRST)
    before = runtime.stand_in_event_waits()
    device.table(torch.ones, 8)
    assert runtime.stand_in_event_waits() == before
    with torch.npu.stream(torch.npu.Stream()):
        device.table(torch.ones, 8)
        device.table(torch.ones, 8)
    assert runtime.stand_in_event_waits() == before + 1


def test_a_table_that_a_graph_captured_outlives_the_cache():
    device = npu.npu_device(FIRST)
    device.table(torch.ones, 8)
    with capturing():
        captured = device.table(torch.ones, 8)
    device._tables = TableCache()
    assert device.table(torch.ones, 8) is captured


def test_capture_needs_one_call_beforehand():
    x = torch.ones(400).npu()
    with capturing(), pytest.raises(RuntimeError, match="once with these shapes before capturing"):
        ops.rfft(x)


def test_a_tiled_format_is_converted_first(monkeypatch):
    tiled, plain = torch.zeros(4).npu(), torch.ones(4).npu()
    formats = torch_npu.Format
    monkeypatch.setattr(torch_npu, "get_npu_format", lambda tensor: formats.FRACTAL_NZ)
    monkeypatch.setattr(
        torch_npu, "npu_format_cast", lambda tensor, to: plain if to == formats.ND else tensor
    )
    assert ops.rfft(tiled).tolist() == [4, 0, 0]
