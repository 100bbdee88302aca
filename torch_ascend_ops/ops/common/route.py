"""A route says how we take the calls of one of PyTorch's operators inside accelerate()."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..._torch.dispatch import Overload
from ..._torch.hooks import CPU_KEYS, private
from ...backends.steps import with_recorded_steps
from ...core.backend import Prepared, in_python
from ...core.errors import Refusal
from ...simulator.steps import on_host


class Declined(Refusal):
    """A route raises this to leave a call to PyTorch. The message is the reason in the report."""


class Deferred(Declined):
    """A hook further down may still take the call or its parts."""


@dataclass(frozen=True)
class Route:
    """A route's callables take the operator's arguments. They may raise a `Refusal` until they change one."""

    operator: Overload
    # The name in the report, or a function that gives it. None for a step that is not reported.
    name: str | Callable[..., str] | None
    # Plans a call on plain tensors that needs no derivative. What it returns gives PyTorch's result.
    prepare: Callable[..., Prepared]

    # Computes a call on an NPU that needs a derivative, since PyTorch's own would leave the AI cores.
    differentiable: Callable[..., Any] | None = None
    # Wraps a call that PyTorch gets and would refuse. Its first arguments are the kernel and keys.
    adapt: Callable[..., Any] | None = None
    # A quick test for an operator of which we want few calls. The others pass on as outside a block.
    only_if: Callable[..., bool] | None = None
    # Passes on at once a call with no complex tensor, number or dtype. `only_if` gets the others.
    complex_only: bool = False
    # Computes a call that has a lazily conjugated operand, which PyTorch would first copy.
    with_conjugates: Callable[..., Any] | None = None
    # The route to use with match_signs=False.
    with_own_signs: "Route | None" = None

    # CPU tensors then do not pass through this route.
    npu_only: bool = False
    # Set this if one of the first two arguments may be a number, which the route gets as a 0-dim CPU tensor.
    # It is the overload of two tensors, and gets the calls that are passed on.
    of_tensors: Overload | None = None


class _Thread(threading.local):
    is_unhooked = False
    # The call whose parts this thread is running. They count under its name, once for each outcome.
    outer_name: str | None = None
    outcomes: set[str] | None = None


thread = _Thread()


def unhooked(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Call `function` with every route off. So a route can call the operator whose calls it takes."""
    before = thread.is_unhooked
    try:
        thread.is_unhooked = True
        return function(*args, **kwargs)
    finally:
        thread.is_unhooked = before


def composed(function: Callable[..., Any]) -> Prepared:
    """Return a prepared call made of other operators. Its result may be a view, but does not count as one."""

    def run(*args: Any, **kwargs: Any) -> Any:
        with private.without_view_tracking():
            return function(*args, **kwargs)

    return in_python(with_recorded_steps(run))


def provoke_warnings(operator: Overload, *args: Any, **kwargs: Any) -> None:
    """Run PyTorch's kernel on tiny CPU arguments, so that it warns in its own words at the user's line."""
    with on_host():
        unhooked(operator.redispatch, CPU_KEYS, *args, **kwargs)
