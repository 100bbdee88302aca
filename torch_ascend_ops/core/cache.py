"""Plan once, then replay: the cache of prepared calls, and the Python side of csrc/calls.

A call's key is its back end, the default dtype, and its arguments: of a tensor the dtype, shape, strides,
device and memory format, and of anything else the type and value. Preparing may depend on nothing more.
"""

import contextlib
import ctypes
import functools
import itertools
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import DispatchKey, DispatchKeySet

from .._torch import dispatch as internals
from ..backends.selection import open_blocks
from ..ops.common.checks import check_storage
from .backend import Prepared
from .libraries import load_library
from .program import Launch

CAPACITY = 4096

# Only single steps under the GIL touch it, so it needs no lock, and a fork cannot leave it half changed.
# Freeing an entry may release the GIL, so no step does.
_cache: OrderedDict[bytes, Any] = OrderedDict()
_identities = itertools.count()


def _function(name: str) -> Callable[..., Any]:
    return ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)((name, load_library("calls", ctypes.PyDLL)))


class _Lookup(NamedTuple):
    miss: Callable[..., Any]
    runs: bool
    identity: int
    cache: object = _cache
    tensor_type: type = torch.Tensor
    default_dtype: Callable[[], torch.dtype] = torch.get_default_dtype
    thread_state: object = open_blocks


class Replay(NamedTuple):
    name: str
    outputs: int  # the first buffers
    # For each buffer: an argument's position, a function with its arguments, or an object with an `address`.
    sources: Sequence[object]
    launches: Sequence[Launch]
    entries: Mapping[str, int]
    before: Callable[..., None] | None
    after: Callable[..., None] | None
    threads: Callable[[], int] | None = None
    npu: int = -1


_lookup = _function("calls_lookup")
link: Callable[[Replay], Prepared] = _function("calls_replay")
_shortcut = _function("calls_shortcut")
# Takes the index of an NPU, and tells whether its current stream is being captured into a graph.
is_capturing: Callable[[int], bool] = _function("calls_is_capturing")
# Takes a call's arguments, whose tensors are plain.
may_need_derivative: Callable[..., bool] = _function("calls_may_need_derivative")(internals.any_requires_grad)


def cached_by_layout(name: str, prepare: Callable[..., Any], *, runs: bool) -> Callable[..., Any]:
    """`prepare`, called once for each key. With `runs`, its result is called with the arguments too.

    Only for tensors of which `is_plain` holds.
    """

    @internals.never_compiled
    def miss(key: bytes | None, args: tuple[Any, ...], kwargs: dict[str, Any] | None = None) -> Any:
        with internals.without_torch_function():
            if key is None:
                check_storage(name, *args, *(kwargs or {}).values())
            prepared = prepare(*args, **kwargs) if kwargs else prepare(*args)
        if key is not None:
            _cache.setdefault(key, prepared)
            if len(_cache) > CAPACITY:
                with contextlib.suppress(KeyError):  # another thread has emptied it
                    _cache.popitem(last=False)
        return prepared

    function: Callable[..., Any] = _lookup(_Lookup(miss, runs, next(_identities)))
    return function


def forget_all() -> None:
    held = [*_cache.values()]
    _cache.clear()
    del held


@functools.cache
def is_plain(raw_keys: int) -> bool:
    """Whether the keys are those of dense CPU or NPU tensors that nothing wraps, watches or negates."""
    passed = DispatchKey.BackendSelect, DispatchKey.ADInplaceOrView, DispatchKey.AutogradFunctionality
    device = functools.reduce(DispatchKeySet.remove, passed, internals.keys_of(raw_keys))
    key = device.highestPriorityTypeId()
    return key == DispatchKey.CPU or (
        key == DispatchKey.PrivateUse1 and internals.third_party_device() == "npu"
    )


class _Shortcut(NamedTuple):
    run: Prepared
    otherwise: Callable[..., Any]
    is_plain: Callable[[int], bool] = is_plain
    any_requires_grad: Callable[..., bool] = internals.any_requires_grad


def shortcut(run: Prepared, otherwise: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that takes dispatch keys: `run`, without them, for plain tensors that need no derivative."""
    return _shortcut(_Shortcut(run, otherwise))
