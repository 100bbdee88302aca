"""What we ask of the ACL runtime, which only the stand-in can show."""

import ctypes
import os

import pytest
import torch
import torch_npu

import torch_ascend_ops as ops
from tests.acceleration.differential import taken
from tests.npu.streams import external_stream, has_external_streams, launches, runtime
from tests.samples import OPERATORS, sample
from torch_ascend_ops.ascend import npu
from torch_ascend_ops.ascend.tables import TableCache
from torch_ascend_ops.backends import selection
from torch_ascend_ops.core import cache

pytestmark = [
    pytest.mark.npu,
    pytest.mark.skipif("STAND_IN_SOC" not in os.environ, reason="needs the stand-in"),
]
FIRST = torch.device("npu:0")


@pytest.fixture(autouse=True)
def no_tables_yet():
    torch.npu.synchronize()
    selection.npu.cache_clear()
    cache.forget_all()


def test_a_built_in_refuses_a_dtype_that_cann_does_not_list():
    with pytest.raises(AssertionError, match=r"roll.* AI cores \(refused\)"):
        torch.ones(3, dtype=torch.complex64).npu().roll(1)


def test_a_call_for_the_ai_cpu_fails():
    with pytest.raises(AssertionError, match=r"solve_triangular.* AI cores \(AI CPU\)"):
        torch.linalg.solve_triangular(*torch.ones(2, 3, 3).npu(), upper=True)


def test_a_built_in_refuses_too_many_dimensions():
    with pytest.raises(AssertionError, match="at most 8 dimensions; got 9"):
        torch.ones([1] * 9).npu().neg()
    with pytest.raises(AssertionError, match="at most 6 dimensions; got 7"):
        torch.ones([1] * 7).npu() @ torch.ones(1, 1).npu()


def test_a_fall_back_to_the_cpu_fails():
    with pytest.raises(AssertionError, match=r"digamma.* AI cores \(host\)"):
        torch.ones(3).npu().digamma()


def test_the_chip_and_its_cores_come_from_the_device():
    soc, cores = selection.npu(FIRST).soc, int(os.environ["STAND_IN_CUBE_CORES"])
    assert (soc.name, soc.cube_cores, soc.vector_cores) == (os.environ["STAND_IN_SOC"], cores, 2 * cores)
    assert soc.arch == (3510 if "950" in soc.name else 2201)


def test_torch_npu_sees_a_release_of_cann():
    assert torch_npu.utils.get_cann_version() == "9.1.0"


def test_the_runtime_logs_two_lines_a_call_however_many_launches_it_has():
    a, stream = torch.randn(4000, 4).npu(), torch.npu.current_stream()
    before = launches(stream), runtime.stand_in_log_lines()
    ops.tsqr(a, block_size=500)
    assert launches(stream) - before[0] > 1
    assert runtime.stand_in_log_lines() - before[1] == 2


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
    before = torch.npu.memory_allocated()
    torch.npu.reset_peak_memory_stats()
    factors = ops.tsqr(a)
    assert torch.npu.max_memory_allocated() > torch.npu.memory_allocated() > before
    del factors
    assert torch.npu.memory_allocated() == before


def test_tables_stay_bounded_and_a_graph_keeps_its_own():
    tables = selection.npu(FIRST).tables
    tables.cache = TableCache(200_000, cache.forget_all)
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


def replay_after_the_tables_are_dropped(stream, handle):
    """Capture a transform on `stream` through the runtime alone, while the first device is current."""
    selection.npu(stream.device).tables.cache = TableCache(1, cache.forget_all)  # keeps nothing
    given, graph = sample("rfft", 100), ctypes.c_void_p()
    x = given.arguments[0].to(stream.device)
    assert runtime.aclmdlRICaptureBegin(handle, 0) == 0
    try:
        with torch.npu.stream(stream):
            with torch.npu.device(FIRST):
                result = ops.rfft(x)
            launches(stream)  # drains torch_npu's queue
    finally:
        assert runtime.aclmdlRICaptureEnd(handle, ctypes.byref(graph)) == 0
    for n in (101, 102):
        ops.rfft(torch.ones(n).to(stream.device))
    assert runtime.aclmdlRIExecuteAsync(graph, handle) == 0
    assert runtime.aclrtSynchronizeStream(handle) == 0
    given.check(result)


@has_external_streams
def test_a_graph_that_a_streams_owner_captures_keeps_its_tables():
    handle, stream = external_stream()
    replay_after_the_tables_are_dropped(stream, handle)


def test_a_graph_on_a_device_that_is_not_current_keeps_its_tables():
    stream = torch.npu.Stream("npu:1")
    replay_after_the_tables_are_dropped(stream, ctypes.c_void_p(stream.npu_stream))


def test_an_output_in_a_tiled_format_is_right_every_time():
    torch.npu.config.allow_internal_format = True
    try:
        out = torch_npu.empty_with_format((16, 32), device=FIRST, acl_format=int(torch_npu.Format.FRACTAL_NZ))
    finally:
        torch.npu.config.allow_internal_format = False
    assert torch_npu.get_npu_format(out) == torch_npu.Format.FRACTAL_NZ
    with ops.accelerate() as calls:
        for a in torch.randint(1000, (3, 16, 32)).float():
            torch.remainder(a.npu(), 77, out=out)
            assert torch.empty(16, 32).copy_(out).numpy().tolist() == (a.numpy() % 77).tolist()
    assert taken(calls) == {"torch.remainder": 3}


def test_a_tiled_format_is_converted_first(monkeypatch):
    tiled, plain = torch.zeros(4).npu(), torch.ones(4).npu()
    monkeypatch.setattr(npu, "_is_tiled", lambda operand: operand is tiled)
    monkeypatch.setattr(torch_npu, "npu_format_cast", lambda x, to: plain if to == torch_npu.Format.ND else x)
    assert ops.rfft(tiled).tolist() == [4, 0, 0]
