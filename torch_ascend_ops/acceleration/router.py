"""The one kernel that stands in front of each hooked operator, and decides between us and PyTorch."""

import functools
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from torch import DispatchKey, DispatchKeySet, Tensor

from .._torch.autograd import saves_through_hooks
from .._torch.compile import never_compiled
from .._torch.dispatch import is_plain, without_torch_function
from .._torch.hooks import Hook, is_composite
from ..backends.selection import backend_of, call_context
from ..core.backend import Prepared, in_python
from ..core.cache import cached_by_layout
from ..core.errors import Refusal
from ..core.libraries import calls
from ..ops.common.route import Route, thread, unhooked
from .numbers import as_tensors
from .report import TAKEN, OpenBlock, count, open_blocks


class _Left(NamedTuple):
    """The result of an attempt that leaves the call to PyTorch."""

    reason: str | None  # None if nothing is computed at this level, so there is nothing to report
    is_final: bool = True  # if not, a hook further down may still take the call or its parts


class _Outer(threading.local):
    """The call whose parts this thread is running. They count under its name, once for each outcome."""

    name: str | None = None
    outcomes: set[str] | None = None


_outer = _Outer()


def router(route: Route, group: str, pass_on: Hook, above_autograd: bool) -> Hook:
    """Return the hook for one dispatch key. `pass_on` is the kernel that was there before."""
    attempt = _attempt(route, above_autograd)
    with_own_signs = _attempt(route.with_own_signs, above_autograd) if route.with_own_signs else None
    leave = pass_on if route.adapt is None else functools.partial(route.adapt, pass_on)
    has_parts = is_composite(route.operator) and not route.npu_only

    @never_compiled
    def hook(keys: DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
        if route.takes_numbers and not (isinstance(args[0], Tensor) and isinstance(args[1], Tensor)):
            args = as_tensors(*args)
        blocks = open_blocks()
        if (
            not blocks
            or group in blocks[-1].skip
            or thread.is_unhooked
            or (route.only_if and not _is_wanted(route.only_if, args))
        ):
            return pass_on(keys, *args, **kwargs)

        try:
            # A checkpoint may compute the call again after the block, with PyTorch's signs.
            if with_own_signs and not blocks[-1].match_signs and not saves_through_hooks():
                result = with_own_signs(keys, args, kwargs)
            else:
                result = attempt(keys, args, kwargs)
        except Refusal as refusal:  # for a reason that lies in the values or the addresses
            result = _left(refusal)
        if type(result) is not _Left:
            _report(route, args, TAKEN, blocks)
            return result

        if result.is_final and not has_parts:
            _report(route, args, result.reason, blocks)
            return unhooked(leave, keys, *args, **kwargs)
        is_outermost = _outer.outcomes is None
        try:
            if is_outermost:
                _outer.name, _outer.outcomes = _name(route, args), set()
            return leave(keys, *args, **kwargs)
        finally:
            if not _outer.outcomes:
                _report(route, args, result.reason, blocks)
            if is_outermost:
                _outer.name = _outer.outcomes = None

    return calls.make_kernel(hook)


def _is_wanted(only_if: Callable[..., bool], args: tuple[Any, ...]) -> bool:
    with without_torch_function():
        return only_if(*args)


def _attempt(route: Route, above_autograd: bool) -> Callable[..., Any]:
    """Return a function that gives a call's result, or a `_Left`."""

    def prepare(*args: Any, **kwargs: Any) -> Prepared:
        try:
            _check_devices(args)
            return route.prepare(*args, **kwargs)
        except Refusal as refusal:
            left = _left(refusal)  # cached like a plan, so that the checks run only once
            return never_compiled(lambda *_, **__: left)

    run = cached_by_layout(
        route.name if isinstance(route.name, str) else route.operator.name(), prepare, call_context
    )

    def attempt(keys: DispatchKeySet, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if is_plain(keys) and not (above_autograd and calls.may_need_derivative(args)):
            return run(*args, **kwargs)
        if not above_autograd:
            # Meta tensors compute nothing, and only a compiler uses the Python dispatcher.
            is_only_shapes = keys.has(DispatchKey.Meta) or keys.has(DispatchKey.PythonDispatcher)
            return _Left(None if is_only_shapes else "a tensor is not a dense one on a CPU or an NPU")
        if not is_plain(keys.remove(DispatchKey.Conjugate).remove(DispatchKey.Negative)):
            return _Left(None, is_final=False)
        # A checkpoint must save the same tensors when it recomputes, which may be after the block.
        if route.differentiable and keys.has(DispatchKey.PrivateUse1) and not saves_through_hooks():
            _check_devices(args)
            return in_python(route.differentiable)(*args)
        return _Left(
            "a gradient is recorded" if calls.may_need_derivative(args) else "the input is copied first",
            False,
        )

    return attempt


def _check_devices(args: tuple[Any, ...]) -> None:
    """Raise a refusal for an NPU that we have no kernels for."""
    for arg in args:
        if isinstance(arg, Tensor):
            backend_of(arg)


def _left(refusal: Refusal) -> _Left:
    return _Left(str(refusal).partition(";")[0])


def _name(route: Route, args: tuple[Any, ...]) -> str | None:
    return route.name(*args) if callable(route.name) else route.name


def _report(route: Route, args: tuple[Any, ...], outcome: str | None, blocks: tuple[OpenBlock, ...]) -> None:
    if outcome is None or (name := _name(route, args)) is None:
        return
    if _outer.outcomes is not None:
        if outcome in _outer.outcomes:
            return
        _outer.outcomes.add(outcome)
        name = _outer.name or name
    count(blocks, name, outcome)
