"""Adds a graph pass to torch.compile's Inductor, without importing it, which takes seconds."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import torch

from .names import PrivateNames

# On the joint graph, so that a backward pass which recomputes a value gets the same one.
_SETTING = "joint_custom_pre_pass"

backend = PrivateNames("accelerate()", Backend="torch:_TorchCompileInductorWrapper")
_passes = PrivateNames(
    "torch.compile inside accelerate()",
    config="torch._inductor:config",
    CustomGraphPass="torch._inductor.custom_graph_pass:CustomGraphPass",
)


def add_pass(choose: Callable[[], Any]) -> None:
    """Run the pass that `choose` returns on each graph that is compiled, after the user's own passes.

    A pass takes a graph. Its `identity` tells it from other passes in Inductor's caches.
    Inductor's own settings will not do: they belong to one thread, and exports obey them too.
    """
    original = backend.Backend.__call__

    @functools.wraps(original)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        # AOTInductor's back end is a subclass, and what it writes must run without this package.
        if type(self) is backend.Backend and (ours := choose()) is not None:
            self = copy.copy(self)
            self.config = self.config | {_SETTING: _after_others(self.config, ours)}
        return original(self, *args, **kwargs)

    backend.Backend.__call__ = call


def _after_others(settings: dict[str, Any], ours: Any) -> object:
    given = settings.get(_SETTING, getattr(_passes.config, _SETTING)) or ()
    others = given if isinstance(given, list | tuple) else [given]

    class Passes(_passes.CustomGraphPass):  # type: ignore[misc, name-defined]
        def __call__(self, graph: torch.fx.Graph) -> None:
            for each in (*others, ours):
                each(graph)

        def uuid(self) -> object:
            known = [each.uuid() if isinstance(each, _passes.CustomGraphPass) else None for each in others]
            return None if None in known else (ours.identity, *known)

    return Passes()
