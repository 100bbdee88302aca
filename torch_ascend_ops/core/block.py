"""Helpers for the package's `with` blocks."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar

Value = TypeVar("Value", covariant=True)
Yielded = TypeVar("Yielded")
Function = TypeVar("Function", bound=Callable[..., Any])


class Block(AbstractContextManager[Value], Protocol[Value]):
    """A context manager that also decorates a function, and then opens a new block for each call."""

    def __call__(self, function: Function, /) -> Function: ...


def holding(open_blocks: list[Any], entry: object, value: Yielded) -> Iterator[Yielded]:
    """Keep `entry` in the list while the block is open. Blocks may end in any order, and on any thread."""
    try:
        open_blocks.append(entry)
        yield value
    finally:
        if entry in open_blocks:  # Ctrl-C may have come first
            open_blocks.remove(entry)
