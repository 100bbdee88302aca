"""Threads, forks, many sizes and too little memory."""

import contextlib
import itertools
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

import torch_ascend_ops as ops
from tests.processes import in_own_process
from tests.samples import OPERATORS, SAMPLES, noise, sample
from tests.threads import with_threads

SCOPES = [
    contextlib.nullcontext,
    lambda: ops.use_backend("reference"),
    lambda: ops.simulate("Ascend910B3"),
    lambda: ops.simulate("Ascend950PR_9579"),
]


def status_bytes(field):
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) * 1024


def test_eight_threads_with_changing_shapes_and_back_ends():
    def work(thread):
        for step, (turn, name) in enumerate(itertools.product(range(6), OPERATORS)):
            with SCOPES[(thread + turn) % len(SCOPES)]():
                sample(name, size=1 + (131 * thread + 97 * step) % 900, seed=step).run()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


class Spectra(torch.utils.data.Dataset):
    """Each item runs every operator, one of them on enough data to ask for threads."""

    def __len__(self):
        return 4

    def __getitem__(self, index):
        with SCOPES[index]():
            for name in OPERATORS:
                sample(name).run()
        # Two threads for our kernel alone: PyTorch's own would hang in a forked child.
        return with_threads(2, ops.rfft, torch.ones(1).expand(2048, 1024))[-1, 0].real.item()


def test_forked_data_loader_workers():
    assert Spectra()[0] == 1024  # the parent's thread pool must exist for a child to trip over it
    loader = torch.utils.data.DataLoader(
        Spectra(), num_workers=2, multiprocessing_context="fork", timeout=120
    )
    assert [batch.item() for batch in loader] == [1024] * 4


def first_call_in_a_forked_child():
    torch.set_num_threads(2)
    signals = torch.ones(2048, 1024) * 2  # starts PyTorch's pool
    child = multiprocessing.get_context("fork").Process(target=ops.rfft, args=(signals,), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_the_first_call_may_come_after_a_fork():
    in_own_process(first_call_in_a_forked_child)


def call_under_a_memory_cap():
    import resource

    torch.set_num_threads(1)
    for scope in (SCOPES[0], SCOPES[2]):
        with scope():
            for name in OPERATORS:
                sample(name).run()
    cap = status_bytes("VmSize") + (160 << 20)
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    one = torch.ones(1)
    for scope, name in itertools.product((SCOPES[0], SCOPES[2]), OPERATORS):
        given = sample(name)
        with scope():
            with pytest.raises((MemoryError, RuntimeError), match="alloc"):
                given.operator(
                    *(x.expand(1 << 12, 1 << 12, *[1] * (3 - x.dim()), *x.shape) for x in given.arguments)
                )
            given.run()
    # These outputs fit. It is the kernels' own scratch memory that does not.
    for call in (lambda: ops.rfft(one, n=20_000_003), lambda: ops.tsqr(one.expand(12000, 5000), mode="r")):
        with pytest.raises(MemoryError):
            call()
    for name in OPERATORS:
        sample(name).run()


def test_running_out_of_memory_is_an_exception_and_the_next_call_works():
    in_own_process(call_under_a_memory_cap)


def call_many_sizes(backend, calls, longest):
    torch.set_num_threads(1)
    resident, values = [], noise()
    with ops.use_backend(backend):
        for call in range(calls):
            turn, index = divmod(call, len(OPERATORS))
            samples = SAMPLES[OPERATORS[index]]
            samples.function(*samples.ordinary(values, 1 + turn * 7919 % longest))  # no size comes twice
            if call in (calls // 2, calls - 1):
                resident.append(status_bytes("VmRSS"))
    assert resident[1] - resident[0] < 32 << 20, resident


@pytest.mark.long
@pytest.mark.parametrize(
    "backend, calls, longest", [("native", 100_000, 20_000), ("simulator", 12_000, 3000)]
)
def test_memory_levels_off(backend, calls, longest):
    in_own_process(call_many_sizes, backend, calls, longest)
