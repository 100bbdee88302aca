"""Which back end computes a call."""

import functools
import importlib
import os
import threading
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, NamedTuple

import torch

from ..ascend.device import Device
from ..ascend.soc import DEFAULT_SOC, SOCS, Soc
from .internals import is_recording_a_program
from .scopes import Scope, Undo, scope

if TYPE_CHECKING:
    from ..simulator.profile import Profile

BACKENDS = ("native", "reference", "simulator")


def _one_of(choices: Collection[str], name: str, source: str) -> str:
    if name not in choices:
        raise ValueError(f"{source} must be one of {', '.join(choices)}; got {name!r}")
    return name


def _from_environment(variable: str, choices: Collection[str], default: str) -> str:
    return _one_of(choices, os.environ.get(variable) or default, variable)


class Choice(NamedTuple):
    backend: str
    soc: Soc
    profiles: tuple["Profile", ...]


_DEFAULT = Choice(
    _from_environment("TORCH_ASCEND_OPS_BACKEND", BACKENDS, "native"),
    SOCS[_from_environment("TORCH_ASCEND_OPS_SOC", SOCS, DEFAULT_SOC)],
    (),
)


class _Open(threading.local):
    def __init__(self) -> None:
        # Not a stack, since the blocks of asyncio tasks end in any order.
        self.choices: dict[object, Choice] = {None: _DEFAULT}


_open = _Open()


def current() -> Choice:
    """That of the latest block which this thread has open."""
    return next(reversed(_open.choices.values()))


def _choose(function: str, choice: Choice, undo: Undo) -> None:
    if is_recording_a_program():
        raise RuntimeError(
            f"{function}: an exported or traced program cannot hold it; enter it around the run"
        )
    block = object()
    undo.append(functools.partial(_open.choices.pop, block, None))
    _open.choices[block] = choice


def use_backend(name: str) -> Scope[None]:
    """Compute this thread's CPU tensors with "native", "reference" or "simulator" inside the block."""
    _one_of(BACKENDS, name, "use_backend: name")
    return scope("use_backend", lambda undo: _choose("use_backend", current()._replace(backend=name), undo))


def simulate(soc: str | None = None) -> Scope["Profile"]:
    """Run this thread's CPU tensors through the AscendC kernels on a model of the chip `soc`.

    The default chip is that of an enclosing block, else TORCH_ASCEND_OPS_SOC, else Ascend910B3.
    Yields a profile of the launches made inside the block; its times are modelled, not measured.
    """

    def begin(undo: Undo) -> "Profile":
        from ..simulator.profile import Profile

        chip = current().soc if soc is None else SOCS[_one_of(SOCS, soc, "simulate: soc")]
        profile = Profile(chip)
        _choose("simulate", Choice("simulator", chip, (*current().profiles, profile)), undo)
        return profile

    return scope("simulate", begin)


def runs_on_ascend(tensor: torch.Tensor) -> bool:
    """Whether the AscendC kernels, and so their limits, apply. Fake tensors count as their device."""
    if not tensor.is_cpu:
        return tensor.device.type == "npu"
    # Dynamo would guard on the open blocks. The operators repeat every check that it skips.
    return not torch.compiler.is_dynamo_compiling() and current().backend == "simulator"


def compute(operator: str, placed: torch.Tensor) -> Callable[..., Any]:
    """The function that computes `operator` on the device of `placed`."""
    if not placed.is_cpu:
        from ..ascend.npu import npu_device

        return functools.partial(_on_device, npu_device(placed.device), operator)
    backend, soc, profiles = current()
    if backend == "simulator":
        from ..simulator.device import SimulatedDevice

        return functools.partial(_on_device, SimulatedDevice(soc, profiles), operator)
    return _function(backend, operator)


def _on_device(device: Device, operator: str, *arguments: object) -> Any:
    with device.call():
        return _function("ascend", operator)(device, *map(device.admit, arguments))


@functools.cache
def _function(backend: str, operator: str) -> Callable[..., Any]:
    """Imported on first use, so that a program pays only for the back ends it runs."""
    function: Callable[..., Any] = getattr(
        importlib.import_module(f"..backends.{backend}.{operator}", __package__), operator
    )
    return function
