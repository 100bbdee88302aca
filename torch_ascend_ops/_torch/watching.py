"""Shows a function each operator that runs below autograd. The simulator's profiles and audit() use it."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

from .compile import never_compiled
from .dispatch import Overload
from .names import PrivateNames

_private = PrivateNames(
    "audit() and the profile of simulate()",
    Mode="torch.utils._python_dispatch:TorchDispatchMode",
    push="torch:_C._push_on_torch_dispatch_stack",
    pop="torch:_C._pop_torch_dispatch_stack",
)

# Takes an operator, its arguments and its keywords. It runs the operator and returns the result.
Watcher = Callable[[Overload, tuple[Any, ...], dict[str, Any]], Any]


@functools.cache
def _mode_class() -> Callable[[Watcher], object]:
    class Mode(_private.Mode):  # type: ignore[misc, name-defined]
        def __init__(self, watcher: Watcher) -> None:
            super().__init__()
            self.watcher = watcher

        @classmethod
        def _should_skip_dynamo(cls) -> bool:
            return False  # or its first call would import Dynamo, which takes seconds

        @never_compiled
        def __torch_dispatch__(
            self, operator: Overload, _: object, args: Any = (), kwargs: Any = None
        ) -> Any:
            return self.watcher(operator, args, kwargs or {})

    return Mode


@contextlib.contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Watch this thread alone. A mode's own `with` also sets flags that all threads share."""
    mode = _mode_class()(watcher)  # held here, because `pop` uses it after dropping its own reference
    _private.push(mode)
    try:
        yield
    finally:
        _private.pop(None)
