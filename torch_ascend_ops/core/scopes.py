"""The `with` blocks of the package, which leave nothing behind whenever Ctrl-C arrives."""

import collections
import contextlib
import functools
import io
import operator
from collections.abc import Callable
from typing import Generic, TypeVar

from .._torch.dispatch import break_graph

Value = TypeVar("Value")
Undo = list[Callable[[], object]]


class Scope(io.IOBase, contextlib.ContextDecorator, Generic[Value]):
    """Runs `begin(undo)` on entry, and on exit the steps that it put in `undo` before it changed anything.

    An interrupt can stop an `__exit__` written in Python before its first line. IOBase's is written in C and
    only calls `close`, so steps that are built-in functions always run.
    """

    def __init__(self, begin: Callable[[Undo], Value]) -> None:
        self._begin = begin
        self._entered = False

    def __enter__(self) -> Value:  # type: ignore[override]
        if self._entered:
            raise RuntimeError("a block can be entered only once")
        self._entered = True
        undo: Undo = []
        steps = map(operator.methodcaller("__call__"), undo)
        vars(self)["close"] = functools.partial(collections.deque, steps, 0)
        try:
            return self._begin(undo)
        except BaseException:
            self.close()
            raise

    def _recreate_cm(self) -> "Scope[Value]":
        """As a decorator, it opens a new block for each call."""
        return Scope(self._begin)


def scope(function: str, begin: Callable[[Undo], Value]) -> Scope[Value]:
    """The block that `function` returns."""
    break_graph(f"{function}() acts when a graph runs: enter it around the call of the compiled function")
    return Scope(begin)
