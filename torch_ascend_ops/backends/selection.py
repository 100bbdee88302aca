"""Which back end computes a call."""

import functools
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from .._torch.dispatch import is_recording_a_program
from ..core.backend import Backend, UnusableDeviceError
from ..core.scopes import Undo


class Choice(NamedTuple):
    """For CPU tensors. csrc/calls reads the first field."""

    backend: Backend
    soc: str
    profiles: tuple[Any, ...]


class Setting:
    """What the package's top level supplies on import, since it alone knows every back end."""

    default: Choice
    npu: Callable[[torch.device], Backend]


class _OpenBlocks(threading.local):
    # Not a stack, since the blocks of asyncio tasks end in any order.
    choices: dict[object, Choice]

    def __getattr__(self, name: str) -> dict[object, Choice]:
        if name != "choices":
            raise AttributeError(name)
        self.choices = {None: Setting.default}
        return self.choices


open_blocks = _OpenBlocks()


def current() -> Choice:
    """That of the latest block which this thread has open."""
    return next(reversed(open_blocks.choices.values()))


def choose(function: str, choice: Choice, undo: Undo) -> None:
    if is_recording_a_program():
        raise RuntimeError(
            f"{function}: an exported or traced program cannot hold it; enter it around the run"
        )
    block = object()
    undo.append(functools.partial(open_blocks.choices.pop, block, None))
    open_blocks.choices[block] = choice


def runs_on_ascend(tensor: torch.Tensor) -> bool:
    """Whether the AscendC kernels, and so their limits, apply. Fake tensors count as their device."""
    if not tensor.is_cpu:
        return tensor.device.type == "npu"
    # Dynamo would guard on the open blocks. The operators repeat every check that it skips.
    return not torch.compiler.is_dynamo_compiling() and current().backend.is_ascend


def backend_of(placed: torch.Tensor) -> Backend:
    return current().backend if placed.is_cpu else Setting.npu(placed.device)


def is_usable(device: torch.device) -> bool:
    """Return whether `device` is an NPU that we have kernels for."""
    if device.type != "npu":
        return False
    try:
        Setting.npu(device)
    except UnusableDeviceError:
        return False
    return True
