"""The check that a feature makes before it uses PyTorch's private names."""

import importlib
from typing import Any

import torch

TESTED_RELEASES = "2.6 to 2.14"


def unsupported(feature: str, problem: str) -> RuntimeError:
    """Return the error for a release of PyTorch that lacks something which `feature` needs."""
    return RuntimeError(
        f"torch_ascend_ops: {feature} cannot run on torch {torch.__version__}: {problem}. "
        f"The tested releases are {TESTED_RELEASES}"
    )


def find(path: str) -> Any:
    """Return the object at `module:attribute.attribute`, or None if this release does not have it."""
    module, _, attributes = path.partition(":")
    try:
        found = importlib.import_module(module)
        for name in attributes.split("."):
            found = getattr(found, name)
    except (ImportError, AttributeError):
        return None
    return found


class PrivateNames:
    """The private names that one feature needs, as attributes. The first use of one checks them all."""

    def __init__(self, feature: str, **paths: str) -> None:
        self.feature, self.paths = feature, paths

    def check(self) -> None:
        found = {name: find(path) for name, path in self.paths.items()}
        if missing := [self.paths[name].replace(":", ".") for name, value in found.items() if value is None]:
            raise unsupported(self.feature, f"it lacks {', '.join(missing)}")
        vars(self).update(found)

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("paths", ()):
            raise AttributeError(name)
        self.check()
        return vars(self)[name]
