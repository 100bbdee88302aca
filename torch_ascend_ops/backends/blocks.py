"""The back ends by name, and the blocks that choose one for CPU tensors."""

import functools
import os
from collections.abc import Collection

import torch

from ..ascend.soc import DEFAULT_SOC, SOCS
from ..core.backend import Backend, Reference
from ..core.native import Native
from ..core.scopes import Scope, Undo, scope
from ..simulator.device import SimulatedDevice
from ..simulator.profile import Profile
from .selection import Choice, Setting, choose, current

_ON_HOST = {backend.name: backend for backend in (Native(), Reference())}
_SIMULATED = {name: SimulatedDevice(soc) for name, soc in SOCS.items()}
_NAMES = (*_ON_HOST, SimulatedDevice.name)


def _one_of(choices: Collection[str], name: str, source: str) -> str:
    if name not in choices:
        raise ValueError(f"{source} must be one of {', '.join(choices)}; got {name!r}")
    return name


def _from_environment(variable: str, choices: Collection[str], default: str) -> str:
    return _one_of(choices, os.environ.get(variable) or default, variable)


def _choice(name: str, soc: str, profiles: tuple[Profile, ...]) -> Choice:
    return Choice(_ON_HOST.get(name) or _SIMULATED[soc], soc, profiles)


@functools.cache
def _npu(device: torch.device) -> Backend:
    from ..ascend.npu import NpuDevice

    return NpuDevice(device)


Setting.npu = _npu
Setting.default = _choice(
    _from_environment("TORCH_ASCEND_OPS_BACKEND", _NAMES, "native"),
    _from_environment("TORCH_ASCEND_OPS_SOC", SOCS, DEFAULT_SOC),
    (),
)


def use_backend(name: str) -> Scope[None]:
    """Compute this thread's CPU tensors with "native", "reference" or "simulator" inside the block."""
    _one_of(_NAMES, name, "use_backend: name")
    return scope("use_backend", lambda undo: choose("use_backend", _choice(name, *current()[1:]), undo))


def simulate(soc: str | None = None) -> Scope[Profile]:
    """Run this thread's CPU tensors through the AscendC kernels on a model of the chip `soc`.

    The default chip is that of an enclosing block, else TORCH_ASCEND_OPS_SOC, else Ascend910B3.
    Yields a profile of the launches made inside the block; its times are modelled, not measured.
    """

    def begin(undo: Undo) -> Profile:
        chip = current().soc if soc is None else _one_of(SOCS, soc, "simulate: soc")
        profile = Profile(SOCS[chip])
        choose("simulate", _choice("simulator", chip, (*current().profiles, profile)), undo)
        return profile

    return scope("simulate", begin)
