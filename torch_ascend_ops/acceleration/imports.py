"""Calls a function as soon as a module has been imported, so that the order of imports does not matter."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def after_import(name: str, function: Callable[[], None]) -> None:
    """Call `function` at the end of a later `import name`."""
    sys.meta_path.insert(0, _Watcher(name, function))


class _Watcher:
    """A finder that finds nothing itself. It only extends the loader that the finders after it give."""

    def __init__(self, name: str, function: Callable[[], None]) -> None:
        self._name, self._function = name, function

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != self._name:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_call(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:  # a loader may serve other modules too
                self._function()

        spec.loader.exec_module = execute_and_call  # type: ignore[method-assign]
        return spec
