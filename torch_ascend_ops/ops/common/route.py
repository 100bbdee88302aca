"""What is known about one of PyTorch's operators in order to take its calls."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..._torch.dispatch import Overload
from ...core.backend import Prepared, UnusableDeviceError

# What our operators and the routes raise for a call that they do not cover. The message is the reason,
# up to a semicolon, after which it varies by call.
REFUSALS = (TypeError, ValueError, IndexError, ZeroDivisionError, UnusableDeviceError)


@dataclass(frozen=True, slots=True)
class Route:
    operator: Overload
    # In the report, or a function of the arguments that gives it. None for a step of another function.
    name: str | Callable[..., str] | None
    # Has the operator's arguments and defaults. What it gives takes them too, and gives PyTorch's result.
    prepare: Callable[..., Prepared]

    # Only for an operator that PyTorch composes from others: changes arguments that it would refuse.
    widen: Callable[..., tuple[Any, ...]] | None = None

    # Changes arguments that Python cannot hand back to the dispatcher as it got them.
    restore: Callable[..., tuple[Any, ...]] | None = None

    # PyTorch's derivative needs operators that not every NPU has, so there this records its own instead.
    differentiable: Callable[..., Any] | None = None

    # PyTorch's derivative refuses half types, so autograd is shown a float32 call between two casts.
    differentiates_in_float32: bool = False
