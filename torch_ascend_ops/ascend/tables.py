"""A cache of constant tensors, bounded in bytes."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, Protocol, TypeVar

CAPACITY_BYTES = 128 << 20
_BOOKKEEPING_BYTES = 1024  # charged to each entry, so that tiny tables cannot pile up either


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


Held = TypeVar("Held", bound=Sized)


class TableCache(Generic[Held]):
    """A cache that drops the least recently used tables first."""

    def __init__(
        self, capacity_bytes: int = CAPACITY_BYTES, on_drop: Callable[[], None] = lambda: None
    ) -> None:
        self.held_bytes = 0
        self._capacity_bytes = capacity_bytes
        self._on_drop = on_drop
        self._tables: OrderedDict[Hashable, Held] = OrderedDict()
        self._lock = lock = threading.Lock()
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)

    def get(self, key: Hashable, make: Callable[[], Held]) -> Held:
        with self._lock:
            if key in self._tables:
                self._tables.move_to_end(key)
                return self._tables[key]
        table = make()  # outside the lock: a large table must not hold up other threads
        with self._lock:
            if key not in self._tables:
                self._tables[key] = table
                self.held_bytes += table.nbytes + _BOOKKEEPING_BYTES
            while self.held_bytes > self._capacity_bytes:
                self.held_bytes -= self._tables.popitem(last=False)[1].nbytes + _BOOKKEEPING_BYTES
                self._on_drop()
        return table
