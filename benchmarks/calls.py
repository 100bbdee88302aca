"""Measures the cost of a small call: beside PyTorch's own on the CPU, or as the host's time on an NPU."""

import argparse
import collections
import contextlib
import ctypes
import functools
import itertools
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch

import torch_ascend_ops as ops
from torch_ascend_ops.backends.selection import backend_of
from torch_ascend_ops.core import libraries

from .timing import turn

Call = Callable[[], object]
Block = Callable[[], contextlib.AbstractContextManager[object]]
noise = torch.randn
ROUNDS = 15


def _row(label: str, times: Sequence[tuple[float, float]], figure: float, unit: str, target: float) -> None:
    medians = " | ".join(f"{1e6 * statistics.median(each):.1f}" for each in zip(*times, strict=True))
    verdict = "" if figure <= target else " (missed)"
    print(f"| {label} | {medians} | {figure:.2f}{unit} | {target}{verdict} |", flush=True)


def _ratio(label: str, times: Sequence[tuple[float, float]], target: float) -> None:
    _row(label, times, statistics.median(own / peer for own, peer in times), "×", target)


def _extra(label: str, times: Sequence[tuple[float, float]], target: float) -> None:
    _row(label, times, 1e6 * statistics.median(own - peer for own, peer in times), " µs more", target)


def _calls() -> dict[str, Call]:
    x, y, signal, tall, ids = noise(16), noise(16), noise(1, 1024), noise(100, 10), torch.arange(1, 17)
    numbers = itertools.count(0.5)
    return {
        "`x + y`": lambda: x + y,
        "`x % y`": lambda: x % y,
        "`x % 3`": lambda: x % 3,
        "`x % number`, a new one each time": lambda: x % next(numbers),
        "integer `x % y`": lambda: ids % ids,
        "`torch.complex`": lambda: torch.complex(x, y),
        "`torch.fft.rfft` of (1, 1024)": lambda: torch.fft.rfft(signal),
        "`torch.linalg.qr` of (100, 10)": lambda: torch.linalg.qr(tall),
        "`complex`": lambda: ops.complex(x, y),
        "`floor_mod`": lambda: ops.floor_mod(x, y),
        "`rfft` of (1, 1024)": lambda: ops.rfft(signal),
        "`tsqr` of (100, 10)": lambda: ops.tsqr(tall),
    }


def _time_plainly(label: str) -> float:
    torch.set_num_threads(1)
    return turn(_calls()[label])


def _enter_and_leave() -> None:
    with ops.accelerate():
        pass


def on_cpu() -> None:
    """Hooks stay once they are installed, so PyTorch's times come from a child that never enters a block."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # the child too, since cores differ in speed
    calls, outside = _calls(), contextlib.nullcontext
    print("| Call | Ours, µs | PyTorch, µs | Figure | At most |\n|---|--:|--:|--:|--:|")
    with multiprocessing.get_context("spawn").Pool(1) as plain:

        def paired(label: str, block: Block, peer: str | None = None) -> list[tuple[float, float]]:
            times = []
            for _ in range(ROUNDS):
                with block():
                    times.append((turn(calls[label]), plain.apply(_time_plainly, (peer or label,))))
            return times

        for label, peer, target in (
            ("`complex`", "`torch.complex`", 4),
            ("`floor_mod`", "`x % y`", 4),
            ("`rfft` of (1, 1024)", "`torch.fft.rfft` of (1, 1024)", 1.2),
            ("`tsqr` of (100, 10)", "`torch.linalg.qr` of (100, 10)", 1.2),
        ):
            _ratio(label, paired(label, outside, peer), target)
        _enter_and_leave()
        _extra("Entering and leaving a block", [(turn(_enter_and_leave), 0) for _ in range(ROUNDS)], 30)
        call = calls["`x % y`"]
        apart = [
            (turn(ops.accelerate()(call)), turn(_enter_and_leave) + ops.accelerate()(turn)(call))
            for _ in range(ROUNDS)
        ]
        _extra("A block with one call, beside the two apart", apart, 3)
        for label, target in (
            ("`x + y`", 1.03),
            ("`x % y`", 4.5),
            ("`x % 3`", 4.5),
            ("integer `x % y`", 4.5),
            ("`x % number`, a new one each time", 5),
            ("`torch.fft.rfft` of (1, 1024)", 1.5),
        ):
            _ratio(f"In a block: {label}", paired(label, ops.accelerate), target)
        for label in (
            "`x % y`",
            "`x % 3`",
            "`torch.complex`",
            "`torch.fft.rfft` of (1, 1024)",
            "`torch.linalg.qr` of (100, 10)",
        ):
            _extra(f"Passed on after a block: {label}", paired(label, outside), 3)
        skipping = functools.partial(ops.accelerate, skip=["remainder"])
        _extra("Passed on in a block that skips it: `x % y`", paired("`x % y`", skipping), 3)


def _once(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def on_npu() -> None:
    """The launchers are replaced by a function that does nothing."""
    empty = functools.partial(torch.empty, device="npu")
    nothing = ctypes.cast(ctypes.CDLL(None).pthread_getconcurrency, ctypes.c_void_p).value  # returns 0
    backend_of(empty(1)).entries = collections.defaultdict(lambda: nothing)
    print("| Call | Host, µs | At most | More for a new size, µs | At most |\n|---|--:|--:|--:|--:|")
    for label, function, (rows, *rest), target in (
        ("`floor_mod` of 4096", lambda x: ops.floor_mod(x, x), (4096,), 13),
        ("`rfft` of (64, 400)", ops.rfft, (64, 400), 32),
        ("`tsqr` of (8192, 512)", ops.tsqr, (8192, 512), 525),
    ):
        x = empty(rows + 200, *rest)
        call = functools.partial(function, x[:rows])
        warm = 1e6 * statistics.median(turn(call, torch.npu.synchronize) for _ in range(15))
        others = [functools.partial(function, x[: rows + more]) for more in range(1, 200)]
        extra = 1e6 * statistics.median(_once(other) - _once(other) for other in others)
        verdicts = ["" if met else " (missed)" for met in (warm <= target, extra <= 150)]
        print(
            f"| {label} | {warm:.1f} | {target}{verdicts[0]} | {extra:.0f} | 150{verdicts[1]} |", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "npu"], default="cpu")
    parser.add_argument("--libraries", type=Path, default=libraries.DIRECTORY, help="where the kernels are")
    options = parser.parse_args()
    libraries.DIRECTORY = options.libraries.resolve()
    torch.set_num_threads(1)
    on_npu() if options.device == "npu" else on_cpu()


if __name__ == "__main__":
    main()
