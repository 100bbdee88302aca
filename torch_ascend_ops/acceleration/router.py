"""The one kernel that stands in front of each hooked operator, and decides between us and PyTorch."""

import functools
from collections.abc import Callable
from typing import Any

from torch import DispatchKey, DispatchKeySet, Tensor

from .._torch.autograd import saves_through_hooks
from .._torch.compile import never_compiled
from .._torch.dispatch import is_plain, without_torch_function
from .._torch.hooks import Hook, cpu_kernel, is_composite
from ..backends.selection import backend_of, call_context
from ..core.backend import Prepared, in_python
from ..core.cache import find_plan
from ..core.errors import Refusal
from ..core.libraries import calls
from ..ops.common.route import Declined, Deferred, Route, thread, unhooked
from .numbers import as_tensors
from .report import TAKEN, OpenBlock, count, open_blocks

_BELOW_AUTOGRAD = ("Conjugate", "BackendSelect", "PrivateUse1")


def router(route: Route, group: str, key: str, pass_on: Hook) -> Hook:
    """Return the hook for one dispatch key. `pass_on` is the kernel that was there before."""
    above_autograd = key not in _BELOW_AUTOGRAD
    attempt = _attempt(route, above_autograd)
    with_own_signs = route.with_own_signs and _attempt(route.with_own_signs, above_autograd)
    only_if = route.only_if and in_python(route.only_if)
    defer = _adapted(route, pass_on)
    # This key defers every call that is not plain. So one that it declines need not meet the next hook.
    decline = _adapted(route, cpu_kernel(route.operator)) if key == "AutogradCPU" else defer
    has_parts = is_composite(route.operator) and not route.npu_only

    @never_compiled
    def hook(keys: DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
        if (
            thread.is_unhooked
            or not (blocks := open_blocks())
            or group in blocks[-1].skip
            or (only_if and not only_if(*args, **kwargs))
        ):
            return pass_on(keys, *args, **kwargs)

        try:
            # A checkpoint may compute the call again after the block, with PyTorch's signs.
            if with_own_signs and not blocks[-1].match_signs and not saves_through_hooks():
                result = with_own_signs(keys, args, kwargs)
            else:
                result = attempt(keys, args, kwargs)
        except Refusal as refusal:  # for a reason that lies in the values or the addresses
            result = Deferred(str(refusal)) if isinstance(refusal, Deferred) else _declined(refusal)
        if not isinstance(result, Declined):
            _report(route, args, TAKEN, blocks)
            return result

        if not (has_parts or isinstance(result, Deferred)):
            _report(route, args, str(result), blocks)
            return unhooked(decline, keys, *args, **kwargs)
        is_outermost = thread.outcomes is None
        try:
            if is_outermost:
                thread.outer_name, thread.outcomes = _name(route, args), set()
            return defer(keys, *args, **kwargs)
        finally:
            if not thread.outcomes:
                _report(route, args, str(result), blocks)
            if is_outermost:
                thread.outer_name = thread.outcomes = None

    if route.complex_only:
        return calls.make_complex_switch(hook, pass_on, without_torch_function)
    return calls.make_kernel(hook)


def _adapted(route: Route, kernel: Hook) -> Hook:
    return kernel if route.adapt is None else functools.partial(route.adapt, kernel)


def _attempt(route: Route, above_autograd: bool) -> Callable[..., Any]:
    """Return a function that gives a call's result, or a `Declined`. One with no reason is not reported."""

    @never_compiled
    def prepare(*args: Any, **kwargs: Any) -> Prepared | Declined:
        try:
            _check_devices(args)
            return route.prepare(*args, **kwargs)
        except Refusal as refusal:
            return _declined(refusal)  # cached like a plan, so that the checks run only once

    operator = route.operator.name()

    def attempt(keys: DispatchKeySet, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if route.of_tensors and not (isinstance(args[0], Tensor) and isinstance(args[1], Tensor)):
            args = *as_tensors(args[0], args[1]), *args[2:]
        if is_plain(keys) and not (above_autograd and calls.may_need_derivative(args)):
            with without_torch_function():
                plan = find_plan(operator, prepare, call_context(), args, kwargs)
                return plan if isinstance(plan, Declined) else plan(*args, **kwargs)
        if route.with_conjugates and keys.has(DispatchKey.Conjugate):
            is_only_conjugated = is_plain(keys.remove(DispatchKey.Conjugate))
            return in_python(route.with_conjugates)(*args) if is_only_conjugated else Deferred()
        if not above_autograd:
            # Meta tensors compute nothing, and only a compiler uses the Python dispatcher.
            is_only_shapes = keys.has(DispatchKey.Meta) or keys.has(DispatchKey.PythonDispatcher)
            return Declined("" if is_only_shapes else "a tensor is not a dense one on a CPU or an NPU")
        if not is_plain(keys.remove(DispatchKey.Conjugate).remove(DispatchKey.Negative)):
            return Deferred()
        # A checkpoint must save the same tensors when it recomputes, which may be after the block.
        if route.differentiable and keys.has(DispatchKey.PrivateUse1) and not saves_through_hooks():
            _check_devices(args)
            return in_python(route.differentiable)(*args, **kwargs)
        is_recorded = calls.may_need_derivative(args)
        return Deferred("a gradient is recorded" if is_recorded else "the input is copied first")

    return attempt


def _check_devices(args: tuple[Any, ...]) -> None:
    """Raise a refusal for an NPU that we have no kernels for."""
    for arg in args:
        if isinstance(arg, Tensor):
            backend_of(arg)


def _declined(refusal: Refusal) -> Declined:
    """Return the reason alone. The traceback would keep the call's tensors alive."""
    return Declined(str(refusal).partition(";")[0])


def _name(route: Route, args: tuple[Any, ...]) -> str | None:
    return route.name(*args) if callable(route.name) else route.name


def _report(route: Route, args: tuple[Any, ...], outcome: str, blocks: tuple[OpenBlock, ...]) -> None:
    if not outcome or (name := _name(route, args)) is None:
        return
    if thread.outcomes is not None:
        if outcome in thread.outcomes:
            return
        thread.outcomes.add(outcome)
        name = thread.outer_name or name
    count(blocks, name, outcome)
