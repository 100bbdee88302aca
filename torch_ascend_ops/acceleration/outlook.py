"""Tells where one call on CPU tensors would run on an NPU, without and within accelerate()."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import torch

from .._torch.dispatch import Overload
from .._torch.schemas import base_name
from ..ascend.cann import HOST, REFUSED, place_of
from ..ascend.soc import Soc
from ..backends.selection import Choice, thread
from ..core.block import holding
from ..core.errors import Refusal
from ..core.libraries import calls
from ..ops.common.operator import OPERATORS
from ..ops.common.route import Route
from ..simulator.device import SimulatedDevice
from .findings import OURS
from .groups import GROUPS
from .numbers import as_tensors

# The route of lstsq leaves its last few rows to PyTorch's driver, which torch_npu runs on the host.
_ENDS_ON_HOST = "linalg_lstsq"


class _ImaginedNpu(SimulatedDevice):
    """A back end that checks and plans a call as an NPU does. Its plans are never run."""

    name = "npu"


@functools.cache
def _routes() -> dict[Overload, list[Route]]:
    found: dict[Overload, list[Route]] = {}
    for route in (route for group in GROUPS.values() for routes in group for route in routes()):
        found.setdefault(route.operator, []).append(route)
    return found


class Outlook:
    def __init__(self, soc: Soc) -> None:
        self._arch = soc.arch
        self._choice = Choice(SimulatedDevice.name, soc.name)
        self._choice.backend = _ImaginedNpu(soc, tuple)

    def places(self, operator: Overload, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[str, str]:
        """Return where a call would run without accelerate(), and where within it."""
        if operator.namespace == "ascend":
            check = OPERATORS[operator.name().removeprefix("ascend::")].check
            place = OURS if self._passes(lambda: check(*args, **kwargs)) else REFUSED
            return place, place
        without, routes = place_of(self._arch, operator, args, kwargs), _routes().get(operator, [])
        if not any(self._passes(functools.partial(_takes, route, args, kwargs)) for route in routes):
            return without, without
        return without, HOST if base_name(operator) == _ENDS_ON_HOST else OURS

    def _passes(self, test: Callable[[], object]) -> bool:
        with contextlib.contextmanager(holding)(thread.choices, self._choice, None):
            try:
                return bool(test())
            except Refusal:
                return False


def _takes(route: Route, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Ask a route as its hook would."""
    if route.complex_only and not calls.has_complex([*args, *kwargs.values()]):
        return False
    if route.only_if and not route.only_if(*args, **kwargs):
        return False
    if route.of_tensors and not all(isinstance(x, torch.Tensor) for x in args[:2]):
        args = *as_tensors(args[0], args[1]), *args[2:]
    route.prepare(*args, **kwargs)
    return True
