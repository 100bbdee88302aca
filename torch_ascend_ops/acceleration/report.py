"""The records of where calls went, and which of them are open."""

import collections
from collections.abc import Collection

import torch

from .._torch.dispatch import thread_state
from ..ops.common.operator import library

TAKEN = "taken"
THREAD_KEY = "torch_ascend_ops.accelerate"


class Report:
    """How often each function was taken, or left to PyTorch for each reason. Print it for a table."""

    def __init__(self) -> None:
        # Unlike a Counter it adds without running Python code, so threads lose no counts.
        self._counts: dict[tuple[str, str], int] = collections.defaultdict(int)

    def __str__(self) -> str:
        rows = [("function", "calls", "ran on")]
        for (function, outcome), count in sorted(self._counts.copy().items()):
            rows.append(
                (function, str(count), "torch_ascend_ops" if outcome == TAKEN else f"PyTorch: {outcome}")
            )
        width = max(len(function) for function, _, _ in rows)
        return "\n".join(f"{function:<{width}}  {count:>7}  {where}" for function, count, where in rows)

    __repr__ = __str__


# The record of enable(), if any.
every_thread: dict[None, Report] = {}


def open_records() -> Collection[Report]:
    """Those that apply to this thread."""
    in_thread: Collection[Report] = thread_state.get(THREAD_KEY) or ()
    return (*every_thread.values(), *in_thread) if every_thread else in_thread


def count(function: str, outcome: str) -> None:
    for record in tuple(open_records()):
        record._counts[function, outcome] += 1


# Nothing emits this operator, but stored programs name it.
library.define("_count_call(str function, str outcome) -> ()")
library.impl("_count_call", count, "CompositeExplicitAutograd")
torch.library.register_fake("ascend::_count_call", lambda function, outcome: None, lib=library)
