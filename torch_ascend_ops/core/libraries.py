"""Finds the shared libraries that CMake built into the package."""

import ctypes
import functools
from pathlib import Path

DIRECTORY = Path(__file__).parent.parent / "lib"


def built_libraries() -> list[str]:
    return sorted(path.stem.removeprefix("lib") for path in DIRECTORY.glob("lib*.so"))


@functools.cache
def load_library(name: str, kind: type[ctypes.CDLL] = ctypes.CDLL) -> ctypes.CDLL:
    path = DIRECTORY / f"lib{name}.so"
    if not path.exists():
        raise RuntimeError(f"{path} was not built: run `pip install .` or `make build` in the source tree")
    return kind(str(path))


class Entries(dict[str, int]):
    """The address of each function `<prefix>_<kernel>` of a library, by kernel."""

    def __init__(self, library: str, prefix: str) -> None:
        self._library, self._prefix = load_library(library), prefix

    def __missing__(self, kernel: str) -> int:
        function = self._library[f"{self._prefix}_{kernel}"]
        return self.setdefault(kernel, ctypes.cast(function, ctypes.c_void_p).value or 0)
