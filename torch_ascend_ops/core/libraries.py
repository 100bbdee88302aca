"""Finds the shared libraries that CMake built into the package."""

import ctypes
import functools
from pathlib import Path

DIRECTORY = Path(__file__).parent.parent / "lib"


def built_libraries() -> list[str]:
    return sorted(path.stem.removeprefix("lib") for path in DIRECTORY.glob("lib*.so"))


@functools.cache
def load_library(name: str) -> ctypes.CDLL:
    path = DIRECTORY / f"lib{name}.so"
    if not path.exists():
        raise RuntimeError(f"{path} was not built: run `pip install .` or `make build` in the source tree")
    return ctypes.CDLL(str(path))
