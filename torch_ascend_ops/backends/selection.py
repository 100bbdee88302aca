"""The back ends, and which of them computes a call."""

import functools
import os
import threading
from collections.abc import Collection

import torch

from .._torch.compile import never_compiled
from ..ascend.soc import DEFAULT_SOC, SOCS
from ..core.backend import Backend, Reference
from ..core.errors import UnusableDeviceError
from ..core.native import Native
from ..simulator.device import SimulatedDevice
from ..simulator.profile import Profile

_ON_HOST = {backend.name: backend for backend in (Native(), Reference())}
_SIMULATED = {name: SimulatedDevice(soc, lambda: current().profiles) for name, soc in SOCS.items()}
NAMES = (*_ON_HOST, SimulatedDevice.name)


class Choice:
    """The back end for CPU tensors, by default or inside one block."""

    def __init__(self, name: str, soc: str, profiles: tuple[Profile, ...] = ()) -> None:
        self.backend: Backend = _ON_HOST.get(name) or _SIMULATED[soc]
        self.soc = soc
        self.profiles: tuple[Profile, ...] = profiles


def one_of(choices: Collection[str], name: str, source: str) -> str:
    if name not in choices:
        raise ValueError(f"{source} must be one of {', '.join(choices)}; got {name!r}")
    return name


def _from_environment(variable: str, choices: Collection[str], default: str) -> str:
    return one_of(choices, os.environ.get(variable) or default, variable)


_DEFAULT = Choice(
    _from_environment("TORCH_ASCEND_OPS_BACKEND", NAMES, "native"),
    _from_environment("TORCH_ASCEND_OPS_SOC", SOCS, DEFAULT_SOC),
)


class _Thread(threading.local):
    def __init__(self) -> None:
        # The default, then the open blocks' choices; asyncio tasks may end those in any order.
        self.choices = [_DEFAULT]


thread = _Thread()


def current() -> Choice:
    """Return the choice of the latest block that this thread has open."""
    return thread.choices[-1]


@never_compiled
def call_context() -> tuple[Backend, torch.dtype]:
    """Return all that a prepared call depends on besides its arguments."""
    return thread.choices[-1].backend, torch.get_default_dtype()


@functools.cache
def npu(device: torch.device) -> Backend:
    from ..ascend.npu import NpuDevice  # imports torch_npu

    return NpuDevice(device)


def backend_of(placed: torch.Tensor) -> Backend:
    return current().backend if placed.is_cpu else npu(placed.device)


def runs_on_ascend(tensor: torch.Tensor) -> bool:
    """Return whether the AscendC kernels, and so their limits, apply. Fake tensors count as their device."""
    if not tensor.is_cpu:
        return tensor.device.type == "npu"
    # Dynamo would guard on the open blocks. The operators repeat every check that it skips.
    return not torch.compiler.is_dynamo_compiling() and current().backend.is_ascend


def is_usable(device: torch.device) -> bool:
    """Return whether `device` is an NPU that we have kernels for."""
    try:
        return device.type == "npu" and npu(device) is not None
    except UnusableDeviceError:
        return False
