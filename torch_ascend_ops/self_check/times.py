"""Times measured on an NPU, beside the modelled ones and torch_npu's own."""

import importlib
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from ..backends.blocks import simulate
from .targets import Target, samples, seeded_noise

_ROUNDS, _CALLS = 5, 10


def table(npu: Target, chip: str) -> Iterator[str]:
    yield f"| Operator | Input | Measured on {npu.name}, µs | Modelled for {chip}, µs | torch_npu, µs |"
    yield "|---|---|--:|--:|--:|"
    for name, given in samples().items():
        arguments = given.large(seeded_noise())
        with simulate(chip) as profile:
            given.function(*arguments)
        placed = npu.place(arguments)
        ours = _microseconds(npu, given.function, placed)
        try:
            theirs = _microseconds(npu, given.built_in, placed) if given.built_in else "none"
        except RuntimeError as error:
            theirs = f"failed: {str(error).splitlines()[0]}"
        shapes = ", ".join(str(tuple(x.shape)) for x in arguments if isinstance(x, torch.Tensor))
        yield f"| {name} | {shapes} | {ours} | {1e6 * profile.modelled_seconds:.0f} | {theirs} |"


def _microseconds(npu: Target, function: Callable[..., Any], arguments: Sequence[Any]) -> str:
    """Time rounds of consecutive calls, and return the best.

    In a round, the host's time overlaps with the device's.
    """
    synchronize, rounds = importlib.import_module("torch_npu").npu.synchronize, []
    for _ in range(_ROUNDS):
        synchronize(npu.device)
        start = time.perf_counter()
        for _ in range(_CALLS):
            function(*arguments)
        synchronize(npu.device)
        rounds.append(time.perf_counter() - start)
    return f"{1e6 * min(rounds) / _CALLS:.0f}"
