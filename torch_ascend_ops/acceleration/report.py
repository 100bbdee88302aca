"""The blocks that are open, and the report of where their calls ran."""

import collections
from collections.abc import Iterable

import torch

from .._torch.hooks import thread_list
from ..ops.common.operator import library

TAKEN = "taken"


class Report:
    """The counts of calls that ran on our operators, or stayed with PyTorch and why. Print it for a table."""

    def __init__(self, counts: dict[tuple[str, str], int]) -> None:
        self._counts = counts

    def __str__(self) -> str:
        rows = [("function", "calls", "ran on")]
        for (function, outcome), count in sorted(self._counts.copy().items()):
            rows.append(
                (function, str(count), "torch_ascend_ops" if outcome == TAKEN else f"PyTorch: {outcome}")
            )
        width = max(len(function) for function, _, _ in rows)
        return "\n".join(f"{function:<{width}}  {count:>7}  {where}" for function, count, where in rows)

    __repr__ = __str__


class OpenBlock:
    def __init__(self, skip: frozenset[str], match_signs: bool) -> None:
        self.skip, self.match_signs = skip, match_signs
        # Unlike a Counter, a defaultdict adds without running Python code, so threads lose no counts.
        self.counts: dict[tuple[str, str], int] = collections.defaultdict(int)
        self.report = Report(self.counts)


every_thread: list[OpenBlock] = []  # the block of enable(), if any


def open_blocks() -> tuple[OpenBlock, ...]:
    """Return the blocks that apply to this thread, innermost last."""
    return (*every_thread, *(thread_list() or ()))


def count(blocks: Iterable[OpenBlock], function: str, outcome: str) -> None:
    for block in blocks:
        block.counts[function, outcome] += 1


# Nothing emits this operator, but stored programs name it.
library.define("_count_call(str function, str outcome) -> ()")
library.impl("_count_call", lambda *row: count(open_blocks(), *row), "CompositeExplicitAutograd")
torch.library.register_fake("ascend::_count_call", lambda function, outcome: None, lib=library)
