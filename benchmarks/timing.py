"""Time contenders in turns, so that drift in the machine's speed affects all of them equally."""

import time
from collections.abc import Callable, Mapping

import torch

SAMPLE_SECONDS = 0.002
TURN_SECONDS = 0.03
# Idle workers of one library's thread pool spin for a while, and would slow the next library.
SETTLE_SECONDS = 0.1
# A contender this many times slower than the third best cannot be the fastest peer, and gets no more turns.
DROP_RATIO = 5
# Every contender gets at least these turns, because a pause of the machine can spoil a whole one.
LEAST_TURNS = 3


def _sample(call: Callable[[], object], repeats: int, wait: Callable[[], None]) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    wait()
    return (time.perf_counter() - start) / repeats


def turn(call: Callable[[], object], wait: Callable[[], None] = lambda: None) -> float:
    """Return the best time of many samples.

    The first few are slow, because another call has used the caches and the heap.
    """
    if torch.get_num_threads() > 1:
        time.sleep(SETTLE_SECONDS)
    best = _sample(call, 1, wait)
    deadline = time.perf_counter() + TURN_SECONDS - best
    while time.perf_counter() < deadline:
        best = min(best, _sample(call, max(1, int(SAMPLE_SECONDS / best)), wait))
    return best


def best_seconds(
    contenders: Mapping[str, Callable[[], object]], rounds: int, wait: Callable[[], None] = lambda: None
) -> dict[str, float]:
    """Return each contender's fastest sample. `wait` blocks until an asynchronous device is done."""
    best = {name: turn(call, wait) for name, call in contenders.items()}
    for turns in range(1, rounds):
        third = sorted(best.values())[:3][-1]
        for name, call in contenders.items():
            if turns < LEAST_TURNS or best[name] < DROP_RATIO * third:
                best[name] = min(best[name], turn(call, wait))
    return best
