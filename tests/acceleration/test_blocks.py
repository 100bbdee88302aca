"""Which threads, tasks and processes a block reaches, and what it leaves behind."""

import asyncio
import contextlib
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import torch_ascend_ops as ours
from tests.interrupts import interrupts_at_every_line
from tests.processes import in_own_process
from tests.samples import OPERATORS, sample
from torch_ascend_ops._torch import hooks

from .differential import OURS, table, taken


def is_exact():
    return (torch.full((64,), 2.0**127) % (3 / 1024))[0].item() == 0.001953125


def in_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


@pytest.fixture
def enabled():
    yield ours.enable()
    ours.disable()


def test_blocks_nest_and_keep_to_their_thread():
    with ours.accelerate() as outer:
        assert is_exact() and not in_another_thread(is_exact)
        with ours.accelerate() as inner:
            assert is_exact()
        assert is_exact()
    assert not is_exact()
    assert (taken(outer), taken(inner)) == ({"torch.remainder": 3}, {"torch.remainder": 1})


def test_a_block_decorates_a_function():
    decorated = ours.accelerate()(is_exact)
    assert decorated() and decorated() and not is_exact()


def test_blocks_of_asyncio_tasks_end_in_any_order():
    async def task(turns):
        with ours.accelerate():
            for _ in range(turns):
                await asyncio.sleep(0)
            return is_exact()

    async def both():
        return await asyncio.gather(task(1), task(3))

    assert asyncio.run(both()) == [True, True] and not is_exact()
    with ours.accelerate():
        assert is_exact()


def test_a_block_may_be_ended_by_another_thread():
    block = ours.accelerate()
    block.__enter__()
    in_another_thread(lambda: block.__exit__(None, None, None))
    assert not is_exact()


def test_a_block_follows_a_backward_pass_onto_autograds_threads():
    """Past a depth of 60, a nested backward pass moves to the engine's threads, as an NPU's always does."""
    seen = []

    class Nested(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x.clone()

        @staticmethod
        def backward(ctx, grad):
            seen.append((threading.get_ident(), is_exact()))
            if len(seen) < 70:
                with torch.enable_grad():
                    Nested.apply(torch.ones((), requires_grad=True)).backward()
            return grad

    with ours.accelerate() as calls:
        Nested.apply(torch.ones((), requires_grad=True)).backward()
    assert len({thread for thread, _ in seen}) > 1 and all(exact for _, exact in seen)
    assert taken(calls) == {"torch.remainder": 70}


def test_enable_reaches_every_thread_and_counts_exactly(enabled):
    assert ours.enable() is enabled
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: is_exact(), range(400)))
    with ours.accelerate() as block:
        assert is_exact()
        ours.disable()
        assert is_exact() and not in_another_thread(is_exact)
    assert not is_exact()
    assert (taken(enabled), taken(block)) == ({"torch.remainder": 401}, {"torch.remainder": 2})


def test_enable_reaches_forked_workers(enabled):
    loader = torch.utils.data.DataLoader(
        range(2), num_workers=2, collate_fn=lambda _: is_exact(), multiprocessing_context="fork", timeout=120
    )
    assert list(loader) == [True, True]


def test_ctrl_c_at_any_line_leaves_the_block_closed_and_the_next_one_working():
    for interrupt in interrupts_at_every_line(ours.accelerate):
        assert not is_exact(), interrupt
        with ours.accelerate():
            assert is_exact(), interrupt


def test_our_own_operators_add_nothing_to_the_report(backend):
    with ours.accelerate() as calls:
        for name in OPERATORS:
            sample(name).run()
        ours.tsqr(torch.randn(9, 4, requires_grad=True)).Q.sum().backward()
    assert table(calls) == {}


def test_stored_programs_still_count():
    with ours.accelerate() as calls:
        torch.ops.ascend._count_call("torch.stft", "taken")
    assert table(calls) == {("torch.stft", OURS): 1}


def interrupt_the_first_blocks():
    for interrupt in interrupts_at_every_line(ours.accelerate, every=37):
        assert not is_exact(), interrupt
    with ours.accelerate() as calls:
        assert is_exact()
        torch.fft.rfft(torch.linalg.qr(torch.ones(999, 1)).Q)
    assert len(taken(calls)) == 3 and not {"torch._dynamo", "torch._inductor"} & set(sys.modules)


def test_ctrl_c_while_hooks_are_installed_loses_none_and_no_compiler_is_loaded():
    in_own_process(interrupt_the_first_blocks)


def open_and_close_beside_busy_threads():
    x, done = torch.rand(5, 4) + 1, threading.Event()
    expected = x % 0.5, torch.fft.rfft(x), torch.linalg.qr(x).R

    def call():
        while not done.is_set():
            torch.testing.assert_close((x % 0.5, torch.fft.rfft(x), torch.linalg.qr(x).R), expected)

    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(3) as pool, contextlib.ExitStack() as stack:
        stack.callback(done.set)
        callers = [pool.submit(call) for _ in range(3)]
        for _ in range(300):
            with ours.accelerate():
                assert is_exact()
    for caller in callers:
        caller.result()


def test_blocks_open_and_close_while_other_threads_are_inside_the_operators():
    in_own_process(open_and_close_beside_busy_threads)


def test_the_threads_state_holds_a_reference_of_its_own():
    value = hooks.new_thread_list()
    unheld = []
    assert sys.getrefcount(value) == sys.getrefcount(unheld) + 1
    hooks.drop_thread_list()
