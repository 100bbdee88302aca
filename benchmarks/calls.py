"""What a small call costs: beside PyTorch's own on the CPU, or the host's time on an NPU."""

import argparse
import collections
import contextlib
import ctypes
import functools
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import torch

import torch_ascend_ops as ops
from torch_ascend_ops.backends.selection import backend_of
from torch_ascend_ops.core import libraries

from .timing import turn

Call = Callable[[], object]
Block = Callable[[], contextlib.AbstractContextManager[object]]
noise = torch.randn


def _compare(
    label: str, ours: Call, theirs: Call, target: float, block: Block = contextlib.nullcontext
) -> None:
    pairs = []
    for _ in range(15):
        with block():
            own = turn(ours)
        pairs.append((own, turn(theirs)))
    ratio = statistics.median(own / peer for own, peer in pairs)
    times = " | ".join(f"{1e6 * statistics.median(each):.1f}" for each in zip(*pairs, strict=True))
    print(
        f"| {label} | {times} | {ratio:.2f} | {target}{'' if ratio <= target else ' (missed)'} |", flush=True
    )


def on_cpu() -> None:
    x, y, signal, tall, ids = noise(16), noise(16), noise(1, 1024), noise(100, 10), torch.arange(1, 17)
    elementwise = {
        "`complex`": (lambda: ops.complex(x, y), lambda: torch.complex(x, y)),
        "`floor_mod` by a tensor": (lambda: ops.floor_mod(x, y), lambda: torch.remainder(x, y)),
        "`floor_mod` by a number": (lambda: ops.floor_mod(x, 3), lambda: torch.remainder(x, 3)),
        "`torch.ops.ascend.floor_mod(x, 3)`": (
            lambda: torch.ops.ascend.floor_mod(x, 3),
            lambda: torch.remainder(x, 3),
        ),
    }
    print("| Call | Ours, µs | PyTorch, µs | Ratio | At most |\n|---|--:|--:|--:|--:|")
    for label, calls in elementwise.items():
        _compare(label, *calls, 4)
    with torch.inference_mode():
        for label, calls in elementwise.items():
            _compare(f"{label}, `inference_mode`", *calls, 2.5)
    _compare("`rfft` of (1, 1024)", lambda: ops.rfft(signal), lambda: torch.fft.rfft(signal), 1)
    _compare("`tsqr` of (100, 10)", lambda: ops.tsqr(tall), lambda: torch.linalg.qr(tall), 1)
    for label, call, target in (
        ("`x + y`", lambda: x + y, 1.03),
        ("`x % y`", lambda: x % y, 4),
        ("`x % 3`", lambda: x % 3, 4),
        ("integer `x % y`", lambda: ids % ids, 4),
        ("integer `x % 3`", lambda: ids % 3, 4),
        ("`rfft` of (1, 1024)", lambda: torch.fft.rfft(signal), 1.5),
    ):
        _compare(f"In `accelerate`: {label}", call, call, target, ops.accelerate)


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
