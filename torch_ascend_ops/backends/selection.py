"""Which back end computes a call."""

import contextlib
import functools
import importlib
import os
import threading
from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING, Any

import torch

from ..tiling.soc import DEFAULT_SOC, SOCS
from .ascend.device import Device

if TYPE_CHECKING:
    from .ascend.profile import Profile

BACKENDS = ("native", "reference", "simulator")


def _one_of(choices: Collection[str], name: str, source: str) -> str:
    if name not in choices:
        raise ValueError(f"{source} must be one of {', '.join(choices)}; got {name!r}")
    return name


def _from_environment(variable: str, choices: Collection[str], default: str) -> str:
    return _one_of(choices, os.environ.get(variable) or default, variable)


class _Selection(threading.local):
    backend = _from_environment("TORCH_ASCEND_OPS_BACKEND", BACKENDS, "native")
    soc = SOCS[_from_environment("TORCH_ASCEND_OPS_SOC", SOCS, DEFAULT_SOC)]
    profiles: tuple["Profile", ...] = ()


selection = _Selection()


@contextlib.contextmanager
def _selected(**settings: object) -> Iterator[None]:
    previous = {name: getattr(selection, name) for name in settings}
    vars(selection).update(settings)
    try:
        yield
    finally:
        vars(selection).update(previous)


def use_backend(name: str) -> contextlib.AbstractContextManager[None]:
    """Compute this thread's CPU tensors with "native", "reference" or "simulator" inside the block."""
    return _selected(backend=_one_of(BACKENDS, name, "use_backend: name"))


@contextlib.contextmanager
def simulate(soc: str | None = None) -> Iterator["Profile"]:
    """Run this thread's CPU tensors through the AscendC kernels on a model of the chip `soc`.

    The default chip is that of an enclosing block, else TORCH_ASCEND_OPS_SOC, else Ascend910B3.
    Yields a profile of the launches made inside the block; its times are modelled, not measured.
    """
    from .ascend.profile import Profile

    chip = selection.soc if soc is None else SOCS[_one_of(SOCS, soc, "simulate: soc")]
    profile = Profile(chip)
    with _selected(backend="simulator", soc=chip, profiles=(*selection.profiles, profile)):
        yield profile


def runs_on_ascend(tensor: torch.Tensor) -> bool:
    """Whether the AscendC kernels, and so their limits, apply. Fake tensors count as their device."""
    return selection.backend == "simulator" if tensor.is_cpu else tensor.device.type == "npu"


def compute(operator: str, placed: torch.Tensor) -> Callable[..., Any]:
    """The function that computes `operator` on the device of `placed`."""
    if not placed.is_cpu:
        from .ascend.npu import npu_device

        return functools.partial(_on_device, npu_device(placed.device), operator)
    if selection.backend == "simulator":
        from .ascend.simulator import SimulatedDevice

        return functools.partial(_on_device, SimulatedDevice(selection.soc, selection.profiles), operator)
    return _function(selection.backend, operator)


def _on_device(device: Device, operator: str, *arguments: object) -> Any:
    with device.call():
        return _function("ascend", operator)(device, *map(device.admit, arguments))


@functools.cache
def _function(backend: str, operator: str) -> Callable[..., Any]:
    """Imported on first use, so that a program pays only for the back ends it runs."""
    function: Callable[..., Any] = getattr(
        importlib.import_module(f".{backend}.{operator}", __package__), operator
    )
    return function
