"""The native kernels' thread scaling, growth and scratch memory."""

import functools
import multiprocessing
import os
import statistics
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

import torch_ascend_ops as ops
from torch_ascend_ops.ops.common.operator import Samples
from torch_ascend_ops.self_check.targets import samples

from .memory import peak_growth
from .timing import best_seconds, turn

noise = torch.randn
# A matrix or a band also grows in length, which a larger batch does not show.
LONGER: dict[str, Callable[[int], Callable[[], object]]] = {
    "tsqr": lambda count: functools.partial(ops.tsqr, noise(count // 16, 16)),
    "ssbmv": lambda count: functools.partial(ops.ssbmv, noise(2, count), noise(count)),
}


def _line(label: str, figure: str, target: str, met: bool) -> None:
    print(f"| {label:<48} | {figure:>9} | {target}: {'met' if met else 'MISSED'} |", flush=True)


def _seconds_on(threads: int, call: Callable[[], object]) -> float:
    torch.set_num_threads(threads)
    return turn(call)


def thread_scaling(threads: int) -> None:
    compute_bound = [
        ("tsqr", (65536, 64)),
        ("tsqr", (4096, 128)),
        ("tsqr", (32, 1024, 32)),
        ("tsqr", (12, 768, 192)),
        ("rfft", (1040, 1024)),
        ("rfft", (64, 1009)),
        ("rfft", (1, 100003)),
        ("rfft", (1, 262144)),
    ]
    calls = {
        f"{name} {shape}": functools.partial(getattr(ops, name), noise(shape))
        for name, shape in compute_bound
    }
    # The cores of a shared machine change speed from moment to moment, so both counts are timed back to back,
    # and often. Shapes take turns, so that a slow spell cannot cover all samples of one.
    pairs: dict[str, list[tuple[float, float]]] = {label: [] for label in calls}
    for _ in range(60):
        for label, call in calls.items():
            pairs[label].append((_seconds_on(1, call), _seconds_on(threads, call)))
    for label, times in pairs.items():
        alone, together = zip(*times, strict=True)
        gains = {
            "best over best": min(alone) / min(together),
            "median pair": statistics.median(one / many for one, many in times),
        }
        for method, gain in gains.items():
            _line(f"{label}, {threads} threads, {method}", f"{gain:.2f}×", "≥ 1.6×", gain >= 1.6)


def _batched(given: Samples, copies: int) -> Callable[[], object]:
    arguments = [x.repeat(copies, *[1] * x.dim()) if torch.is_tensor(x) else x for x in given.large(noise)]
    return functools.partial(given.function, *arguments)


def _growth(label: str, small: Callable[[], object], large: Callable[[], object]) -> None:
    seconds = best_seconds({"small": small, "large": large}, 6)
    ratio = seconds["large"] / seconds["small"]
    _line(label, f"{ratio:.1f}×", "≤ 13×", ratio <= 13)


def growth() -> None:
    for name, given in samples().items():
        _growth(f"{name}, ten times the batch", _batched(given, 2), _batched(given, 20))
    for name, job in LONGER.items():
        _growth(f"{name}, ten times as long", job(1 << 24), job(10 << 24))


def _systems(batch: int, n: int, k: int) -> tuple[torch.Tensor, ...]:
    a = torch.rand(batch, k + 1, n)
    a[:, -1] += 2 * k
    return a, noise(batch, n)


# What makes the arguments, the function, and the most megabytes of scratch.
SCRATCH: dict[str, tuple[Callable[[], tuple[torch.Tensor, ...]], Callable[..., Any], float]] = {
    "tsqr (1000000, 16)": (lambda: (noise(1000000, 16),), ops.tsqr, 24),
    "tsqr (65536, 64)": (lambda: (noise(65536, 64),), ops.tsqr, 12),
    "tsqr (10000000, 16), R alone": (
        lambda: (noise(10000000, 16),),
        functools.partial(ops.tsqr, mode="r"),
        8,
    ),
    "lstsq (10000000, 16)": (lambda: (noise(10000000, 16), noise(10000000, 1)), ops.lstsq, 8),
    "svd (1000000, 16)": (lambda: (noise(1000000, 16),), ops.svd, 128),
    "svd (896, 4864)": (lambda: (noise(896, 4864),), ops.svd, 35),
    "svd 16384 of (32, 32)": (lambda: (noise(16384, 32, 32),), ops.svd, 134),
    "irfft2 to (4096, 4096)": (lambda: (noise(4096, 2049, dtype=torch.cfloat),), ops.irfft2, 68),
    "solveh_banded n = 10000000, k = 2": (lambda: _systems(1, 10000000, 2), ops.solveh_banded, 120),
    "solveh_banded 65536 of n = 365, k = 2": (lambda: _systems(65536, 365, 2), ops.solveh_banded, 287),
}


def _scratch_bytes(label: str) -> int:
    make, function, _ = SCRATCH[label]
    arguments, results = make(), []
    ops.lstsq(*ops.tsqr(ops.rfft2(noise(64, 126)).real))  # pages of code are not scratch
    growth = peak_growth(lambda: results.extend(tree_leaves(function(*arguments))))
    return max(0, growth - sum(result.nbytes for result in results))


def scratch_memory() -> None:
    for label, (_, _, allowed) in SCRATCH.items():
        with multiprocessing.get_context("spawn").Pool(1) as pool:  # so that no scratch is kept from before
            scratch = pool.apply(_scratch_bytes, (label,)) / 1e6
        _line(f"{label}: scratch", f"{scratch:.1f} MB", f"≤ {allowed} MB", scratch <= allowed)


def main() -> None:
    print(f"| {'what':<48} |    figure | target |\n|{'-' * 50}|{'-' * 10}:|---|")
    with torch.inference_mode():
        torch.set_num_threads(1)
        growth()
        if len(os.sched_getaffinity(0)) > 1:
            thread_scaling(2)
    scratch_memory()


if __name__ == "__main__":
    main()
