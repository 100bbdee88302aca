"""Time seeded random calls inside and outside a block, measure their peak memory, and print the worst."""

import argparse
import collections
import contextlib
import functools
import math
import random
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch.utils._pytree import tree_leaves

import torch_ascend_ops as ops

from ..memory import peak_growth
from .draws import KINDS, Draw, draw

SHORTEST_SECONDS = 50e-6  # a shorter call shows the cost of the hooks, which `make bench-calls` measures
MOST_TIME, MOST_MEMORY = 1.1, 1.25
# The system counts a process's pages in batches, so it cannot show smaller differences than this.
MEMORY_RESOLUTION = 1 << 19
SUSPECT = 0.97  # of a bound
PASSES = 7  # over the suspects
PLACES = (contextlib.nullcontext, ops.accelerate)


class Result(NamedTuple):
    index: int
    name: str
    call: str
    outcome: str
    seconds: float  # outside a block
    time_ratio: float
    memory: list[int]  # bytes outside a block, then inside; the arguments count too

    @property
    def memory_ratio(self) -> float:
        outside, inside = self.memory
        return inside / outside if abs(inside - outside) > MEMORY_RESOLUTION else 1.0

    @property
    def counts(self) -> bool:
        return self.seconds >= SHORTEST_SECONDS

    @property
    def excess(self) -> float:
        """How near the call is to a loss. Above 1 it is one."""
        return max(self.time_ratio / MOST_TIME, self.memory_ratio / MOST_MEMORY) if self.counts else 0.0


def _best_time(call: Draw, seconds: float) -> float:
    best, deadline = math.inf, time.perf_counter() + seconds
    while (start := time.perf_counter()) < deadline or best == math.inf:
        call()
        best = min(best, time.perf_counter() - start)
    return best


def _measure(index: int, call: Draw, rounds: int, seconds: float) -> Result:
    with ops.accelerate() as report:
        call()
    tensors = [x for x in tree_leaves((call.args, call.kwargs)) if isinstance(x, torch.Tensor)]
    held = sum(x.untyped_storage().nbytes() for x in tensors)
    times: list[list[float]] = [[], []]
    turns = list(zip(PLACES, times, strict=True))
    for _ in range(rounds):
        turns.reverse()  # or an allocator that faults on every second call would always hit one place
        for place, samples in turns:
            with place():
                samples.append(_best_time(call, seconds))
    memory = []
    for place in PLACES:
        with place():
            memory.append(held + peak_growth(call))
    outcome = "; ".join(line.split(maxsplit=2)[-1] for line in str(report).splitlines()[1:])
    # The machine's speed drifts, so only turns that follow each other are compared.
    ratio = statistics.median(inside / outside for outside, inside in zip(*times, strict=True))
    return Result(index, call.name, str(call), outcome, min(times[0]), ratio, memory)


def _measure_again(suspects: list[Result], drawn: Callable[[int], Draw]) -> list[Result]:
    """Return each call's median figures over several passes.

    A slow spell of a shared machine, or an unlucky address of a tensor, spoils a whole measurement. So the
    calls take turns, and get new tensors each time. A turn has room for a few calls, because any one may get
    fresh pages for its output.
    """
    turns = {each.index: min(max(3 * each.seconds, 0.003), 0.05) for each in suspects}
    passes = [
        [_measure(index, drawn(index), 5, turn) for index, turn in turns.items()] for _ in range(PASSES)
    ]
    return [
        results[0]._replace(
            seconds=statistics.median(each.seconds for each in results),
            time_ratio=statistics.median(each.time_ratio for each in results),
            memory=sorted(results, key=lambda each: each.memory_ratio)[PASSES // 2].memory,
        )
        for results in zip(*passes, strict=True)
    ]


def _print(results: list[Result], worst: int) -> None:
    counted = sorted((result for result in results if result.counts), key=lambda result: -result.excess)
    print("| Draw | Time | Memory | Outside, µs | Call | Report |\n|--:|--:|--:|--:|---|---|")
    for each in counted[:worst]:
        figures = f"{each.time_ratio:.2f}× | {each.memory_ratio:.2f}× | {1e6 * each.seconds:.0f}"
        print(f"| {each.index} | {figures} | {each.call} | {each.outcome} |")
    by_name = collections.defaultdict(list)
    for each in counted:
        by_name[each.name].append(each)
    print(
        "\n| Function | Calls | Median time | Worst time | Worst memory | Losses |\n|---|--:|--:|--:|--:|--:|"
    )
    for name, group in sorted(by_name.items()):
        ratios = [each.time_ratio for each in group]
        print(
            f"| {name} | {len(group)} | {statistics.median(ratios):.2f}× | {max(ratios):.2f}× "
            f"| {max(each.memory_ratio for each in group):.2f}× | {sum(each.excess > 1 for each in group)} |"
        )
    slower = sum(each.time_ratio > MOST_TIME for each in counted)
    larger = sum(each.memory_ratio > MOST_MEMORY for each in counted)
    print(
        f"\nOf {len(results)} calls, {len(counted)} took {1e6 * SHORTEST_SECONDS:.0f} µs or more. Of those,"
    )
    print(
        f"{slower} took over {MOST_TIME}× the time in a block, and {larger} over {MOST_MEMORY}× the memory."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="kind", help=f"any of {', '.join(KINDS)}")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--calls", type=int, default=2000)
    parser.add_argument("--draws", type=int, nargs="+", help="repeat only these calls of a seed")
    parser.add_argument("--elements", type=int, default=1 << 22, help="about the largest input")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--worst", type=int, default=30, help="how many calls to print")
    options = parser.parse_args()
    if unknown := set(options.kinds) - set(KINDS):
        parser.error(f"no such kind: {', '.join(unknown)}")
    torch.set_num_threads(options.threads)
    print(f"Seed {options.seed}. Ratios are inside a block over outside.\n", flush=True)
    kinds = options.kinds or tuple(KINDS)
    drawn = functools.partial(draw, options.seed, most_elements=options.elements, kinds=kinds)
    first = [_measure(index, drawn(index), 3, 0.001) for index in options.draws or range(options.calls)]
    suspects = [each for each in first if options.draws or each.excess > SUSPECT]
    results = [each for each in first if each not in suspects] + _measure_again(suspects, drawn)
    _print(results, options.worst)


if __name__ == "__main__":
    main()
