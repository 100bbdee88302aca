"""The dispatcher kernels that decide, call by call, between our operators and PyTorch.

BackendSelect lies below autograd, torch.func, tracing and tensor subclasses, and above every device. So a
kernel there meets every call that computes something, and none that is only being recorded.
"""

import functools
import threading
from collections.abc import Callable
from typing import Any

import torch
from torch import DispatchKey as Key
from torch import DispatchKeySet as Keys

from ..core import internals
from .report import TAKEN, count, is_accelerated
from .route import REFUSALS, Route

Kernel = Callable[..., Any]

_DEVICES = (Key.CPU, Key.PrivateUse1)
_HARMLESS = (Key.BackendSelect, Key.Conjugate, Key.Negative, Key.ADInplaceOrView, Key.AutogradFunctionality)
# Nothing is registered for a composite operator there, so it leads to the composition for any tensor.
_COMPOSED = Keys(Key.CPU)


class _Left(threading.local):
    """The call that this thread has left to PyTorch, whose kernel may call hooked operators in turn."""

    route: Route | None = None
    counted = False  # then so are the calls inside it


_left = _Left()


def below_autograd(route: Route) -> Kernel:
    operator, restore = route.operator, route.restore

    def original(keys: Keys, *args: Any, **kwargs: Any) -> Any:
        keys = keys.remove(Key.BackendSelect)
        return operator.redispatch(keys, *(restore(*args) if restore else args), **kwargs)

    def kernel(keys: Keys, *args: Any, **kwargs: Any) -> Any:
        if _left.counted or not is_accelerated():
            return original(keys, *args, **kwargs)
        if _is_plain(keys.raw_repr()):
            return _attempt(route, original, keys, args, kwargs)
        reason = None if internals.is_inferring_shapes() else "a tensor is not a dense one on a CPU or an NPU"
        return _leave(route, reason, original, keys, args, kwargs)

    return kernel


def at_autograd(route: Route, original: Kernel) -> Kernel:
    """Takes a whole composite operator when nothing records its parts, and an NPU's derivatives."""

    def kernel(keys: Keys, *args: Any) -> Any:
        if _left.counted or not is_accelerated():
            return original(keys, *args)
        if _is_plain(keys.raw_repr()):
            if not internals.may_be_differentiated(args):
                with internals.without_view_tracking():
                    return _attempt(route, original, keys, args, {})
            # A checkpoint must save the same tensors when it recomputes, which may be after the block.
            if not args[0].is_cpu and not internals.saves_through_hooks():
                return _attempt(route, original, keys, args, {})
            return _leave(route, "a gradient is recorded", original, keys, args, {}, descend=True)
        return _leave(route, None, original, keys, args, {}, descend=True)

    return kernel


def between_casts(route: Route, original: Kernel) -> Kernel:
    def kernel(keys: Keys, x: torch.Tensor, *rest: Any) -> Any:
        if x.dtype in (torch.float16, torch.bfloat16) and is_accelerated():
            return tuple(result.to(x.dtype) for result in route.operator(x.float(), *rest))
        return original(keys, x, *rest)

    return kernel


def composition(operator: internals.Operator) -> Kernel:
    """PyTorch's definition of `operator` in terms of others."""

    def compose(keys: Keys, *args: Any) -> Any:
        if keys.has(Key.PythonDispatcher):
            return operator.decompose(*args)  # may be in Python, for symbolic sizes
        return operator.redispatch(_COMPOSED, *args)  # leaves its warnings to the user's call

    return compose


def provoke_warnings(operator: internals.Operator, *args: Any, **kwargs: Any) -> None:
    """Run PyTorch's kernel on tiny CPU arguments, so that it warns in its own words at the user's line."""
    counted, _left.counted = _left.counted, True
    try:
        operator.redispatch(_COMPOSED, *args, **kwargs)
    finally:
        _left.counted = counted


@functools.cache
def _is_plain(raw_keys: int) -> bool:
    """Whether these are dense CPU or NPU tensors that nothing wraps or watches."""
    keys = functools.reduce(Keys.remove, _HARMLESS, Keys.from_raw_repr(raw_keys))
    return keys.highestPriorityTypeId() in _DEVICES


def _attempt(
    route: Route, original: Kernel, keys: Keys, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    try:
        with internals.without_torch_function():
            result = route.substitute(*args, **kwargs)
    except REFUSALS as refusal:
        reason = str(refusal).partition(";")[0]
    else:
        _count(route, TAKEN)
        return result
    return _leave(route, reason, original, keys, args, kwargs)


def _count(route: Route, outcome: str) -> None:
    """The transform inside a composite operator counts as that operator."""
    if route.name is not None:
        whole, _left.route = _left.route or route, None
        count(whole.name or route.name, outcome)


def _leave(
    route: Route,
    reason: str | None,
    original: Kernel,
    keys: Keys,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    descend: bool = False,
) -> Any:
    """Hand the call to PyTorch. With `descend`, or if it is composite, a later kernel may still take it."""
    if route.widen is not None:
        args = route.widen(*args)
    elif not descend:
        if reason is not None:
            _count(route, reason)
        _left.counted = True
        try:
            return original(keys, *args, **kwargs)
        finally:
            _left.counted = False
    enclosing, _left.route = _left.route, route
    try:
        return original(keys, *args, **kwargs)
    finally:
        if _left.route is not None and reason is not None:
            _count(route, reason)
        _left.route = enclosing if _left.route is not None else None
