"""The dispatcher kernels that decide, call by call, between our operators and PyTorch.

BackendSelect lies below autograd, torch.func, tracing and tensor subclasses, and above every device. So a
kernel there meets every call that computes something, and none that is only being recorded.
"""

import functools
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import DispatchKey as Key
from torch import DispatchKeySet as Keys

from .._torch import dispatch as internals
from ..backends.selection import backend_of, is_usable
from ..backends.steps import on_host, with_recorded_steps
from ..core.backend import Prepared, in_python
from ..core.cache import cached_by_layout, is_plain, may_need_derivative
from ..ops.common.route import REFUSALS, Route
from .numbers import as_tensors
from .report import TAKEN, Report, open_records

Kernel = Callable[..., Any]

# Nothing is registered for a composite operator there, so it leads to the composition for any tensor.
_COMPOSED = Keys(Key.CPU)
_NOT_DENSE = "a tensor is not a dense one on a CPU or an NPU"


class _Whole(NamedTuple):
    """A composite call. The transforms inside it count as that call, once for each outcome."""

    name: str | None
    outcomes: set[str]


class _Left(threading.local):
    """The call that this thread has left to PyTorch, whose kernel may call hooked operators in turn."""

    whole: _Whole | None = None
    counted = False  # then so are the calls inside it


_left = _Left()


def below_autograd(route: Route) -> Kernel:
    redispatch, restore, decide = internals.redispatcher(route.operator), route.restore, _decisions(route)

    # Flat, since each Python frame shows in the time of a small call.
    @internals.never_compiled
    def kernel(keys: Keys, *args: Any, **kwargs: Any) -> Any:
        is_dense, below = _reading(keys.raw_repr())
        if _left.counted or not (records := open_records()):
            return redispatch(below, *(restore(*args) if restore else args), **kwargs)
        if is_dense:
            try:
                if not isinstance(decision := decide(*args, **kwargs), str):
                    result = decision(*args, **kwargs)
                    _count(route, args, TAKEN, records)
                    return result
            except REFUSALS as refusal:  # for a reason that lies in values or addresses
                decision = _reason(refusal)
            _count(route, args, decision, records)
        elif not internals.is_inferring_shapes():
            _count(route, args, _NOT_DENSE, records)
        _left.counted = True
        try:
            return redispatch(below, *(restore(*args) if restore else args), **kwargs)
        finally:
            _left.counted = False

    return kernel


def composite_below_autograd(route: Route) -> Kernel:
    redispatch, decide = internals.redispatcher(route.operator), _decisions(route)

    def original(keys: Keys, *args: Any) -> Any:
        return redispatch(_reading(keys.raw_repr())[1], *args)

    @internals.never_compiled
    def kernel(keys: Keys, *args: Any) -> Any:
        if _left.counted or not (records := open_records()):
            return original(keys, *args)
        if is_plain(keys.raw_repr()):
            return _attempt(route, decide, records, original, keys, args)
        return _leave(route, None if internals.is_inferring_shapes() else _NOT_DENSE, original, keys, args)

    return kernel


def at_autograd(route: Route, original: Kernel) -> Kernel:
    """Takes a whole composite operator when nothing records its parts, and an NPU's derivatives."""
    decide = _decisions(route)

    def with_own_derivative(*args: object) -> Prepared:
        assert route.differentiable is not None
        _check_devices(args)
        return in_python(route.differentiable)

    @internals.never_compiled
    def kernel(keys: Keys, *args: Any) -> Any:
        if _left.counted or not (records := open_records()):
            return original(keys, *args)
        if is_plain(keys.raw_repr()) and not may_need_derivative(*args):
            return _attempt(route, decide, records, original, keys, args)
        if not is_plain(keys.remove(Key.Conjugate).remove(Key.Negative).raw_repr()):
            return _leave(route, None, original, keys, args, descend=True)
        # A checkpoint must save the same tensors when it recomputes, which may be after the block.
        if not args[0].is_cpu and not internals.saves_through_hooks():
            return _attempt(route, with_own_derivative, records, original, keys, args)
        reason = "a gradient is recorded" if may_need_derivative(*args) else "the input is copied first"
        return _leave(route, reason, original, keys, args, descend=True)

    return kernel


def between_casts(route: Route, original: Kernel) -> Kernel:
    @internals.never_compiled
    def kernel(keys: Keys, x: torch.Tensor, *rest: Any) -> Any:
        if x.dtype in (torch.float16, torch.bfloat16) and open_records():
            return tuple(result.to(x.dtype) for result in route.operator(x.float(), *rest))
        return original(keys, x, *rest)

    return kernel


def on_real_view(operator: internals.Overload, function: Kernel) -> Kernel:
    """For complex NPU tensors. Any other call passes, with no lookup."""
    redispatch, run = internals.redispatcher(operator), composed(function)
    takes_numbers = operator.overloadpacket.__name__.rstrip("_") in ("add", "sub", "div")

    @internals.never_compiled
    def kernel(keys: Keys, *args: Any, **kwargs: Any) -> Any:
        is_dense, below = _reading(keys.raw_repr())
        if is_dense and keys.has(Key.PrivateUse1) and _has_complex(args) and _takes_complex(args):
            return run(*args, **kwargs)
        return redispatch(below, *(as_tensors(*args) if takes_numbers else args), **kwargs)

    return kernel


def composed_if_complex(operator: internals.Overload, original: Kernel) -> Kernel:
    compose = composition(operator)

    @internals.never_compiled
    def kernel(keys: Keys, *args: Any) -> Any:
        return (compose if args[0].is_complex() and _takes_complex(args) else original)(keys, *args)

    return kernel


def _on_npu(args: Iterable[Any]) -> Iterator[torch.Tensor]:
    for arg in args:
        if type(arg) is list:
            yield from _on_npu(arg)
        elif isinstance(arg, torch.Tensor) and arg.device.type == "npu":
            yield arg


def _check_devices(args: Iterable[Any]) -> None:
    """Raise a refusal for an NPU that we have no kernels for, before any route looks at the call."""
    for tensor in _on_npu(args):
        backend_of(tensor)


def _takes_complex(args: Sequence[Any]) -> bool:
    return bool(open_records()) and all(is_usable(tensor.device) for tensor in _on_npu(args))


def _has_complex(args: Sequence[Any]) -> bool:
    for arg in args:
        if (
            arg.is_complex()
            if isinstance(arg, torch.Tensor)
            else _has_complex(arg)
            if type(arg) is list
            else type(arg) is complex
        ):
            return True
    return False


def composed(function: Kernel) -> Prepared:
    """A prepared call made of other operators. Its result may be a view, but must not count as one."""

    def run(*args: Any, **kwargs: Any) -> Any:
        with internals.without_view_tracking():
            return function(*args, **kwargs)

    return in_python(with_recorded_steps(run))


def composition(operator: internals.Overload) -> Kernel:
    """PyTorch's definition of `operator` in terms of others."""

    def compose(keys: Keys, *args: Any) -> Any:
        if keys.has(Key.PythonDispatcher):
            return operator.decompose(*args)  # may be in Python, for symbolic sizes
        return operator.redispatch(_COMPOSED, *args)  # leaves its warnings to the user's call

    return compose


def unhooked(function: Kernel, *args: Any, **kwargs: Any) -> Any:
    """Call one of PyTorch's operators from inside the route that takes its calls."""
    counted, _left.counted = _left.counted, True
    try:
        return function(*args, **kwargs)
    finally:
        _left.counted = counted


def provoke_warnings(operator: internals.Overload, *args: Any, **kwargs: Any) -> None:
    """Run PyTorch's kernel on tiny CPU arguments, so that it warns in its own words at the user's line."""
    with on_host():
        unhooked(operator.redispatch, _COMPOSED, *args, **kwargs)


@functools.cache
def _reading(raw_keys: int) -> tuple[bool, Keys]:
    """Whether the tensors are plain, and the keys that lead to PyTorch's kernel."""
    return is_plain(raw_keys), internals.keys_of(raw_keys).remove(Key.BackendSelect)


def _reason(refusal: Exception) -> str:
    return str(refusal).partition(";")[0]


@functools.cache
def _decisions(route: Route) -> Callable[..., Prepared | str]:
    """Gives the prepared call, or the reason why there is none."""

    def decide(*args: Any, **kwargs: Any) -> Prepared | str:
        try:
            _check_devices(args)
            return route.prepare(*args, **kwargs)
        except REFUSALS as refusal:
            return _reason(refusal)

    return cached_by_layout(
        route.name if isinstance(route.name, str) else route.operator.name(), decide, runs=False
    )


def _attempt(
    route: Route,
    decide: Callable[..., Prepared | str],
    records: Collection[Report],
    original: Kernel,
    keys: Keys,
    args: tuple[Any, ...],
) -> Any:
    try:
        decision = decide(*args)
        if not isinstance(decision, str):
            result = decision(*args)
            _count(route, args, TAKEN, records)
            return result
    except REFUSALS as refusal:  # for a reason that lies in values or addresses
        decision = _reason(refusal)
    return _leave(route, decision, original, keys, args)


def _name(route: Route, args: tuple[Any, ...]) -> str | None:
    return route.name(*args) if callable(route.name) else route.name


def _count(route: Route, args: tuple[Any, ...], outcome: str, records: Collection[Report]) -> None:
    if (name := route.name) is None:
        return
    if (whole := _left.whole) is not None:
        if outcome in whole.outcomes:
            return
        whole.outcomes.add(outcome)
        name = whole.name or name
    for record in tuple(records):
        record._counts[name if isinstance(name, str) else name(*args), outcome] += 1


def _leave(
    route: Route,
    reason: str | None,
    original: Kernel,
    keys: Keys,
    args: tuple[Any, ...],
    descend: bool = False,
) -> Any:
    """Hand the call to PyTorch. With `descend`, or if it is composite, a later kernel may still take it."""
    if route.widen is not None:
        args = route.widen(*args)
    elif not descend:
        if reason is not None:
            _count(route, args, reason, open_records())
        _left.counted = True
        try:
            return original(keys, *args)
        finally:
            _left.counted = False
    enclosing = _left.whole
    whole = _left.whole = enclosing or _Whole(_name(route, args), set())
    try:
        return original(keys, *args)
    finally:
        if reason is not None and not whole.outcomes:
            _count(route, args, reason, open_records())
        _left.whole = enclosing
