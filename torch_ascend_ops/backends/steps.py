"""Records the PyTorch operators that this package runs around its kernels, for the simulator's profiles.

On an NPU each of them is a launch of its own, so a profile without them would be too fast.
"""

import contextlib
import math
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch

from .._torch.dispatch import (
    DispatchMode,
    Overload,
    dispatching_to,
    is_eager,
    never_compiled,
    without_torch_function,
)
from .selection import current

# These take a first argument and do not read it.
_OVERWRITING = (
    "copy_",
    "fill_",
    "zero_",
    "new_zeros",
    "new_ones",
    "new_full",
    "zeros_like",
    "ones_like",
    "full_like",
)
_NO_BLOCK = contextlib.nullcontext()


class _Pause(threading.local):
    is_on = False


_pause = _Pause()


def _tensors(values: Iterable[Any]) -> Iterator[torch.Tensor]:
    for value in values:
        if isinstance(value, torch.Tensor):
            yield value
        elif isinstance(value, (list, tuple)):
            yield from _tensors(value)


def _bytes(tensors: Iterable[torch.Tensor]) -> int:
    """Count the bytes of the elements. Those that a broadcast repeats count once."""
    return sum(
        tensor.itemsize
        * math.prod(n if step else min(n, 1) for n, step in zip(tensor.shape, tensor.stride(), strict=True))
        for tensor in tensors
    )


def _record(name: str, args: tuple[Any, ...], result: Any) -> None:
    inputs, outputs = [*_tensors(args[name in _OVERWRITING :])], [*_tensors([result])]
    # Fake and NPU tensors are not simulated.
    if all(is_eager(tensor) and tensor.is_cpu for tensor in inputs + outputs) and (
        written := _bytes(outputs)
    ):
        for profile in current().profiles:
            profile.record_step(name.rstrip("_").lstrip("_"), _bytes(inputs), written)


def _moves_no_data(operator: Overload, name: str) -> bool:
    is_view = operator.is_view or torch.Tag.inplace_view in operator.tags or name == "_unsafe_view"
    return is_view or "empty" in name


class _Recorder(DispatchMode):
    @never_compiled
    def __torch_dispatch__(
        self,
        operator: Overload,
        types: object,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        launches, name = current().profiles[-1].launches, operator.overloadpacket.__name__
        count = len(launches)
        with without_torch_function():
            result = operator(*args, **(kwargs or {}))
            # An operator of ours, or one that `accelerate` took, has recorded its own launches.
            if len(launches) == count and not _pause.is_on and not _moves_no_data(operator, name):
                _record(name, args, result)
        return result


def _is_profiled() -> bool:
    return not torch.compiler.is_compiling() and bool(current().profiles) and current().backend.is_ascend


def recording_steps() -> contextlib.AbstractContextManager[None]:
    """Return a block whose PyTorch operators are charged to the open profiles, if the simulator is chosen."""
    return dispatching_to(_Recorder()) if _is_profiled() else _NO_BLOCK


def with_recorded_steps(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return `function`, inside `recording_steps`."""

    def run(*args: Any, **kwargs: Any) -> Any:
        if not current().profiles:  # the usual case, where a block would show in the time of a small call
            return function(*args, **kwargs)
        with recording_steps():
            return function(*args, **kwargs)

    return run


@contextlib.contextmanager
def on_host() -> Iterator[None]:
    """Charge nothing inside the block, whose operators would not run on an NPU."""
    before, _pause.is_on = _pause.is_on, True
    try:
        yield
    finally:
        _pause.is_on = before
