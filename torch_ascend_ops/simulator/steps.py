"""Charge the simulator's profiles for the PyTorch operators that this package runs around its kernels.

On an NPU each of them is a launch of its own, so a profile without them would be too fast.
"""

import contextlib
import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch

from .._torch.dispatch import Overload, is_eager, without_torch_function
from .profile import Profile

# These operators do not read their first argument.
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


def _record(profiles: Sequence[Profile], name: str, args: tuple[Any, ...], result: Any) -> None:
    inputs, outputs = [*_tensors(args[name in _OVERWRITING :])], [*_tensors([result])]
    # Fake and NPU tensors are not simulated.
    if all(is_eager(tensor) and tensor.is_cpu for tensor in inputs + outputs) and (
        written := _bytes(outputs)
    ):
        for profile in profiles:
            profile.record_step(name.rstrip("_").lstrip("_"), _bytes(inputs), written)


def _moves_no_data(operator: Overload, name: str) -> bool:
    is_view = operator.is_view or torch.Tag.inplace_view in operator.tags or name == "_unsafe_view"
    return is_view or "empty" in name


def run_step(
    profiles: Sequence[Profile], operator: Overload, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """Run one of PyTorch's operators, and record it."""
    launches, name = profiles[-1].launches, operator.overloadpacket.__name__
    count = len(launches)
    with without_torch_function():
        result = operator(*args, **kwargs)
        # An operator of ours, or one that `accelerate` took, has recorded its own launches.
        if len(launches) == count and not _pause.is_on and not _moves_no_data(operator, name):
            _record(profiles, name, args, result)
    return result


@contextlib.contextmanager
def on_host() -> Iterator[None]:
    """Charge nothing inside the block, whose operators would not run on an NPU."""
    before, _pause.is_on = _pause.is_on, True
    try:
        yield
    finally:
        _pause.is_on = before
