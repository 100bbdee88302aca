"""The record of where calls went."""

import collections
import threading

import torch

from ..ops.registry import library

TAKEN = "taken"
# torch 2.6 cannot tell, so a program exported there counts its calls too.
_is_exporting = getattr(torch.compiler, "is_exporting", lambda: False)


class Calls:
    """How often each function was taken, or left to PyTorch for each reason. Print it for a table."""

    def __init__(self) -> None:
        self._counts: collections.Counter[tuple[str, str]] = collections.Counter()

    def __str__(self) -> str:
        rows = [("function", "calls", "ran on")]
        for (function, outcome), count in sorted(self._counts.items()):
            rows.append(
                (function, str(count), "torch_ascend_ops" if outcome == TAKEN else f"PyTorch: {outcome}")
            )
        width = max(len(function) for function, _, _ in rows)
        return "\n".join(f"{function:<{width}}  {count:>7}  {where}" for function, count, where in rows)

    __repr__ = __str__


class _Open(threading.local):
    reports: tuple[Calls, ...] = ()


open_blocks = _Open()


def count(function: str, outcome: str) -> None:
    if not torch.compiler.is_compiling():
        _count(function, outcome)
    elif not _is_exporting():
        torch.ops.ascend._count_call.default(function, outcome)


def _count(function: str, outcome: str) -> None:
    for report in open_blocks.reports:
        report._counts[function, outcome] += 1


# A compiled graph counts through an operator: a Python counter would be guarded on, and recompile each call.
library.define("_count_call(str function, str outcome) -> ()")
library.impl("_count_call", _count, "CompositeExplicitAutograd")
torch.library.register_fake("ascend::_count_call", lambda function, outcome: None, lib=library)
torch.fx.node.has_side_effect(torch.ops.ascend._count_call.default)
