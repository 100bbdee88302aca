"""What we ask of the ACL runtime, which only the stand-in can show."""

import ctypes
import os
import time
from types import SimpleNamespace

import pytest
import torch
import torch_npu

import torch_ascend_ops as ops
from tests.samples import OPERATORS, sample
from torch_ascend_ops import backends
from torch_ascend_ops.ascend import npu
from torch_ascend_ops.ascend.tables import TableCache
from torch_ascend_ops.core import prepared

pytestmark = [
    pytest.mark.npu,
    pytest.mark.skipif("STAND_IN_SOC" not in os.environ, reason="needs the stand-in"),
]
runtime = ctypes.CDLL("libascendcl.so")
FIRST = torch.device("npu:0")


@pytest.fixture(autouse=True)
def no_tables_yet():
    torch.npu.synchronize()
    backends._npu.cache_clear()
    prepared.forget_all()


def test_a_built_in_refuses_a_dtype_that_torch_npu_does_not_list():
    with pytest.raises(AssertionError, match="got a complex tensor"):
        torch.ones(3, dtype=torch.complex64).npu().roll(1)


def test_a_fall_back_to_the_cpu_fails():
    with pytest.raises(AssertionError, match=r"would run aten.* on the CPU"):
        torch.ones(3).npu().digamma()


def test_the_chip_and_its_cores_come_from_the_device():
    soc, cores = backends._npu(FIRST).soc, int(os.environ["STAND_IN_CUBE_CORES"])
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


def settled_allocation():
    """torch_npu frees its tasks, and so our tensors, on a thread of its own."""
    torch.npu.synchronize()
    time.sleep(0.2)
    return torch.npu.memory_allocated()


def test_workspace_comes_from_torchs_allocator_and_goes_back():
    a = torch.randn(20000, 16).npu()
    before = settled_allocation()
    torch.npu.reset_peak_memory_stats()
    factors = ops.tsqr(a)
    assert torch.npu.max_memory_allocated() > settled_allocation() > before
    del factors
    assert settled_allocation() == before


def test_tables_stay_bounded_and_a_graph_keeps_its_own():
    tables = backends._npu(FIRST).tables
    tables.cache = TableCache(200_000, prepared.forget_all)
    given = sample("rfft", 100)
    x, graph = given.arguments[0].npu(), torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        result = ops.rfft(x)
    before = runtime.stand_in_allocations()
    # Nothing waits for these, so a table that is freed too early is missed.
    samples = [sample("rfft", n) for n in range(101, 140)]
    inputs = [each.arguments[0].npu() for each in samples]
    for each, spectrum in zip(samples, [ops.rfft(signal) for signal in inputs], strict=True):
        each.check(spectrum)
    assert runtime.stand_in_allocations() - before < 10
    graph.replay()
    given.check(result)


def test_a_tiled_format_is_converted_first(monkeypatch):
    tiled, plain = torch.zeros(4).npu(), torch.ones(4).npu()
    monkeypatch.setattr(npu, "_is_tiled", lambda operand: operand is tiled)
    monkeypatch.setattr(torch_npu, "npu_format_cast", lambda x, to: plain if to == torch_npu.Format.ND else x)
    assert ops.rfft(tiled).tolist() == [4, 0, 0]
