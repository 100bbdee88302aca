"""Find the shared libraries that CMake built into the package."""

import ctypes
import functools
import importlib
from pathlib import Path
from typing import Any

from .._torch.names import unsupported

DIRECTORY = Path(__file__).parent.parent / "lib"


def built_libraries() -> list[str]:
    return sorted(path.stem.removeprefix("lib") for path in DIRECTORY.glob("lib*.so"))


def _built(file: str) -> Path:
    if not (path := DIRECTORY / file).exists():
        raise RuntimeError(
            f"{path} was not built. After `pip install`, start Python outside the source tree, "
            "which hides the installed package. To use the source tree itself, run `make build` in it"
        )
    return path


@functools.cache
def load_library(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(str(_built(f"lib{name}.so")))


def _load_calls() -> Any:
    _built("calls.abi3.so")
    module = importlib.import_module("..lib.calls", __package__)
    try:
        module.check_torch()
    except RuntimeError as missing:
        raise unsupported("the package", str(missing)) from None
    return module


calls = _load_calls()  # the module that is built from csrc/calls


class Entries(dict[str, int]):
    """The address of each function `<prefix>_<kernel>` of a library, by kernel."""

    def __init__(self, library: str, prefix: str) -> None:
        self._library, self._prefix = load_library(library), prefix

    def __missing__(self, kernel: str) -> int:
        function = self._library[f"{self._prefix}_{kernel}"]
        return self.setdefault(kernel, ctypes.cast(function, ctypes.c_void_p).value or 0)
