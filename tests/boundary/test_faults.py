"""Modes, other threads, the collector, the end of the process, and bugs of our own."""

import gc
import subprocess
import sys
import warnings

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only

import torch_ascend_ops as ours
from tests.acceleration.differential import table
from tests.processes import in_own_process
from torch_ascend_ops.core import native
from torch_ascend_ops.core.errors import Refusal


class CastsEveryTensor(TorchFunctionMode):
    def __init__(self):
        self.seen = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.seen.append(function)
        return function(*tree_map_only(torch.Tensor, torch.Tensor.double, args), **(kwargs or {}))


def run_traced_calls_under_a_mode():
    warnings.simplefilter("ignore")
    x = torch.randn(64, 400)
    functions = [torch.fft.rfft, ours.rfft, lambda x: x % 3, lambda x: torch.linalg.qr(x).R]
    for function in functions:
        traced, expected = torch.jit.trace(function, x), function(x)
        with ours.accelerate(), CastsEveryTensor() as mode:
            results = [traced(x) for _ in range(3)]
        assert all(each.__name__ == "__get__" for each in mode.seen)  # only `requires_grad` is ever asked
        torch.testing.assert_close(results, 3 * [expected], rtol=1e-3, atol=1e-3)


def test_a_mode_that_casts_every_tensor_does_not_reach_the_kernels():
    in_own_process(run_traced_calls_under_a_mode)


def end_blocks_beside_forked_tasks():
    warnings.simplefilter("ignore")

    @torch.jit.script
    def spectra(x):
        total = x.sum()
        for _ in range(300):
            total = total + torch.fft.rfft(x).abs().sum()
        return total

    @torch.jit.script
    def start(x):
        return [torch.jit.fork(spectra, x) for _ in range(2)]

    x = torch.randn(4, 64)
    expected = spectra(x)
    tasks = start(x)
    while not all(task.done() for task in tasks):
        with ours.accelerate():
            torch.fft.rfft(x)
    torch.testing.assert_close([task.wait() for task in tasks], 2 * [expected], rtol=1e-4, atol=0)


def test_blocks_end_while_cpp_threads_are_in_a_hook():
    in_own_process(end_blocks_beside_forked_tasks)


def collect_a_block_inside_a_hook():
    def batches():
        with ours.accelerate():
            yield

    x = torch.randn(4, 64)
    expected = torch.fft.rfft(x)
    for threshold in range(1, 40):
        gc.disable()
        cycle = [batches()]
        cycle.append(cycle)
        next(cycle[0])
        del cycle
        gc.set_threshold(gc.get_count()[0] + threshold)
        gc.enable()
        torch.testing.assert_close(torch.fft.rfft(x), expected)
        gc.collect(1)


def test_the_collector_may_end_a_block_inside_a_hook():
    in_own_process(collect_a_block_inside_a_hook)


AT_EXIT = """
import atexit, sys, torch

def report(where, torch=torch, write=sys.stdout.write):
    x = torch.ones(4)
    sums = [ours.rfft(x), torch.fft.rfft(x), 4 * x % 5]
    write(f"{where} {[round(each.tolist()[0].real) for each in sums]}\\n")

class Late:
    def __del__(self):
        report("del")

atexit.register(report, "atexit")
import torch_ascend_ops as ours
with ours.accelerate():
    pass
{switch}
late = Late()
"""


@pytest.mark.parametrize("switch", ["", "ours.enable()"])
def test_calls_work_while_the_process_ends(switch):
    ran = subprocess.run(
        [sys.executable, "-c", AT_EXIT.replace("{switch}", switch)], capture_output=True, text=True
    )
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, f"atexit {3 * [4]}\ndel {3 * [4]}\n", "")


@pytest.mark.parametrize("error", [TypeError, ValueError, IndexError, ZeroDivisionError])
@pytest.mark.parametrize("when", ["planning", "running"])
def test_a_bug_of_ours_is_not_a_reason_to_fall_back(replace_planner, error, when):
    def broken(*_, **__):
        raise error("a bug")

    replace_planner(native, "_source", broken if when == "planning" else lambda _: (broken, (), {}))
    with ours.accelerate() as calls, pytest.raises(error, match="a bug"):
        torch.remainder(torch.full((64,), 2.0**127), 3 / 1024)
    assert not table(calls)


@pytest.mark.parametrize(
    "call, documented",
    [
        (lambda: ours.tsqr(torch.ones(2, 2, dtype=torch.int8)), TypeError),
        (lambda: ours.tsqr(torch.ones(2)), ValueError),
        (lambda: ours.rfft(torch.ones(2), dim=3), IndexError),
        (lambda: ours.floor_mod(torch.arange(2), 0), ZeroDivisionError),
    ],
)
def test_a_refusal_is_also_the_documented_error(call, documented):
    with pytest.raises(documented) as raised:
        call()
    assert isinstance(raised.value, Refusal)


@pytest.mark.parametrize("requires_grad", [False, True])
def test_a_reason_names_the_function_and_the_argument_that_the_user_wrote(requires_grad):
    with ours.simulate(), ours.accelerate() as calls:
        torch.fft.rfft(torch.ones((1 << 22) + 2, requires_grad=requires_grad))
    ((function, where),) = table(calls)
    assert function == "torch.fft.rfft" and where.startswith("PyTorch: rfft: on Ascend n may be at most")


def test_a_watching_mode_outlives_its_removal_from_the_stack(monkeypatch):
    """PyTorch's `pop` would return freed memory, if the stack had the only reference."""
    from torch_ascend_ops._torch import watching

    pop, references = watching._private.pop, []

    def counting_pop(key):
        mode = pop(key)
        references.append(sys.getrefcount(mode))

    monkeypatch.setattr(watching._private, "pop", counting_pop)
    with watching.watching(lambda operator, args, kwargs: operator(*args, **kwargs)):
        torch.ones(1)
    assert references[0] > 2  # `mode` and the argument of getrefcount are two
