"""Mark the code whose PyTorch operators are steps of ours, so that the open profiles charge them."""

import contextlib
from collections.abc import Callable
from typing import Any

import torch

from .._torch.watching import watching
from ..simulator.steps import run_step
from .selection import current

_NO_BLOCK = contextlib.nullcontext()


def _run_step(*call: Any) -> Any:
    return run_step(current().profiles, *call)


def _is_profiled() -> bool:
    return not torch.compiler.is_compiling() and bool(current().profiles) and current().backend.is_ascend


def recording_steps() -> contextlib.AbstractContextManager[None]:
    """Return a block whose PyTorch operators are charged to the open profiles, if the simulator is chosen."""
    return watching(_run_step) if _is_profiled() else _NO_BLOCK


def with_recorded_steps(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return `function`, wrapped in `recording_steps`."""

    def run(*args: Any, **kwargs: Any) -> Any:
        if not current().profiles:  # the usual case; entering a block would slow a small call
            return function(*args, **kwargs)
        with recording_steps():
            return function(*args, **kwargs)

    return run
