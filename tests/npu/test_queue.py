"""Order, with torch_npu's task queue on and a device that works as late as it may."""

import contextlib
import os
from pathlib import Path

import pytest
import torch
import torch_npu  # noqa: F401

import torch_ascend_ops as ops
from tests.npu.streams import external_stream, has_external_streams, launches, runtime
from tests.processes import in_own_process
from tests.samples import OPERATORS, sample
from torch_ascend_ops.core import libraries

pytestmark = [
    pytest.mark.npu,
    pytest.mark.skipif("STAND_IN_SOC" not in os.environ, reason="needs the stand-in"),
]
each_operator = pytest.mark.parametrize("name", OPERATORS)


@contextlib.contextmanager
def launches_held():
    runtime.stand_in_hold_launches(1)
    try:
        yield
    finally:
        runtime.stand_in_hold_launches(0)


@pytest.mark.parametrize("waits", [True, False])
def test_a_stream_that_does_not_wait_reads_wrong_values(waits):
    """The control for all other tests: the stand-in can show a wrong order."""
    x, side = torch.full((999,), 1234.5 + waits).npu(), torch.npu.Stream()
    first = ops.floor_mod(x, 1000)
    if waits:
        side.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(side):
        second = ops.floor_mod(first, 100).cpu()
    torch.npu.synchronize()
    assert (second == 34.5 + waits).all() == waits


@each_operator
def test_kernels_go_on_the_current_stream(name):
    given, side = sample(name, 600), torch.npu.Stream()
    before = launches(side), launches(torch.npu.default_stream())
    with torch.npu.stream(side):
        given.check(given.operator(*(argument.npu() for argument in given.arguments)))
    assert launches(side) > before[0] and launches(torch.npu.default_stream()) == before[1]


@each_operator
@pytest.mark.parametrize("stream", [torch.npu.default_stream, torch.npu.Stream], ids=["default", "side"])
@pytest.mark.sampled
def test_a_call_does_not_drain_the_queue_and_its_memory_is_free_at_once_and_reused_in_order(name, stream):
    samples = [sample(name, 603, seed) for seed in range(3)]
    with torch.npu.stream(stream()):
        calls = [[argument.npu() for argument in given.arguments] for given in samples]
        samples[0].operator(*calls[0])
        torch.npu.synchronize()
        before = torch.npu.memory_stats()["allocation.all.current"]
        with launches_held():
            samples[0].operator(*calls[0])
            assert torch.npu.memory_stats()["allocation.all.current"] <= before
            results = [given.operator(*calls.pop(0)) for given in samples]
        for given, result in zip(samples, results, strict=True):
            given.check(result)


def test_memory_does_not_grow_with_the_queue():
    x = ops.floor_mod(torch.full((1024,), 9.0).npu(), 7)
    torch.npu.synchronize()
    torch.npu.reset_peak_memory_stats()
    before = torch.npu.memory_allocated()
    with launches_held():
        for _ in range(200):
            x = ops.floor_mod(x, 7)
    assert torch.npu.max_memory_allocated() - before < 2 * x.nbytes
    assert (x.cpu() == 2).all()


@has_external_streams
@each_operator
def test_an_external_stream_has_the_kernels_on_return(name):
    given, (handle, stream) = sample(name, 607), external_stream()
    arguments = [argument.npu() for argument in given.arguments]
    for _ in ("cold", "warm"):
        before = runtime.stand_in_launches(handle)
        with torch.npu.stream(stream):
            result = given.operator(*arguments)
            assert runtime.stand_in_launches(handle) > before
        assert runtime.aclrtSynchronizeStream(handle) == 0
        given.check(result)


def refused_launch(directory, where):
    libraries.DIRECTORY = Path(directory)
    x = torch.empty(8, device="npu")
    if where == "external":
        torch.npu.set_stream(external_stream()[1])
    runtime.stand_in_refuse_launches(1)
    with pytest.raises(RuntimeError, match=r"(?s)floor_mod.*told to refuse launches"):
        ops.floor_mod(x, x)
        assert where == "queued"
        torch.npu.synchronize()
    os._exit(0)  # torch_npu does not recover


@pytest.mark.sampled
@pytest.mark.parametrize(
    "where", ["queued", "blocking", pytest.param("external", marks=has_external_streams)]
)
def test_a_refused_launch_raises_with_the_runtimes_message(monkeypatch, where):
    monkeypatch.setenv("ASCEND_LAUNCH_BLOCKING", str(int(where == "blocking")))
    in_own_process(refused_launch, str(libraries.DIRECTORY), where)


@has_external_streams
def test_a_refusal_is_seen_after_later_launches_and_an_older_error_is_not_ours():
    a, (handle, stream) = torch.randn(4000, 4).npu(), external_stream()
    with torch.npu.stream(stream):
        runtime.stand_in_refuse_launches(1)
        with pytest.raises(RuntimeError, match=r"tsqr: the launch failed.*told to refuse launches"):
            ops.tsqr(a, block_size=500)
        assert runtime.aclrtMemset() != 0  # leaves an error with this thread
        q, r = ops.tsqr(a, block_size=500)
    assert runtime.aclrtSynchronizeStream(handle) == 0
    torch.testing.assert_close(q.cpu() @ r.cpu(), a.cpu())


def leave_calls_in_the_queue(directory):
    libraries.DIRECTORY = Path(directory)
    for _ in range(300):
        x = torch.empty(8, device="npu")
        ops.complex(x, x)


@pytest.mark.long
def test_a_program_may_end_without_waiting():
    in_own_process(leave_calls_in_the_queue, str(libraries.DIRECTORY))
