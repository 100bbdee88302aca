"""Plan once, then replay: the cache of prepared calls, and the Python side of csrc/calls.

A call's key is a context, such as its back end, and its arguments. Of a tensor, the key has the dtype, shape,
strides, device and memory format. Of anything else it has the type and value. A plan may use no more.
"""

import contextlib
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import torch

from .._torch.compile import never_compiled
from .._torch.dispatch import without_torch_function
from .backend import Prepared
from .errors import ArgumentValueError
from .libraries import calls
from .program import Launch

CAPACITY = 4096

Plan = TypeVar("Plan")

# Only single steps under the GIL touch it, so it needs no lock, and a fork cannot leave it half changed.
# Freeing an entry may release the GIL, so no step does.
_cache: OrderedDict[Hashable, Any] = OrderedDict()


class Replay(NamedTuple):
    name: str
    outputs: int  # the first buffers
    # For each buffer: an argument's position, an object with an `address`, or (function, args, kwargs).
    sources: Sequence[object]
    launches: Sequence[Launch]
    entries: Mapping[str, int]
    before: Callable[..., None] | None
    after: Callable[..., None] | None
    threads: Callable[[], int] | None = None
    npu: int = -1


def link(replay: Replay) -> Prepared:
    return calls.make_replay(replay)


def cached_by_layout(
    name: str, prepare: Callable[..., Prepared], context: Callable[[], Hashable]
) -> Prepared:
    """Return a function that runs a prepared call. It calls `prepare`, with its arguments, once for each key.

    The tensors must be plain ones. Torch functions are off throughout, so the user's modes see none of it.
    """

    @never_compiled
    def run(*args: Any, **kwargs: Any) -> Any:
        with without_torch_function():
            return find_plan(name, prepare, context(), args, kwargs)(*args, **kwargs)

    return run


@never_compiled
def find_plan(
    name: str, prepare: Callable[..., Plan], context: Hashable, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Plan:
    """Return what `prepare` gives for such arguments. Torch functions must be off."""
    layouts = calls.key_of(args, kwargs)
    if layouts is None:  # an argument has no key, or a tensor lies outside its storage
        _check_storage(name, *args, *kwargs.values())
        return prepare(*args, **kwargs)
    key = prepare, context, layouts
    plan: Plan | None = _cache.get(key)
    if plan is None:
        plan = _cache.setdefault(key, prepare(*args, **kwargs))
        if len(_cache) > CAPACITY:
            with contextlib.suppress(KeyError):  # another thread has emptied it
                _cache.popitem(last=False)
    return plan


def forget_all() -> None:
    held = [*_cache.values()]
    _cache.clear()
    del held


def _check_storage(operator: str, *arguments: object) -> None:
    """Refuse a tensor that lies outside its storage. Sharded training frees a storage and keeps the shape."""
    for tensor in arguments:
        if isinstance(tensor, torch.Tensor) and tensor.numel():
            last = sum(
                (size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True)
            )
            needed = (int(tensor.storage_offset()) + last + 1) * tensor.element_size()
            if (held := tensor.untyped_storage().nbytes()) < needed:
                raise ArgumentValueError(
                    f"{operator}: a tensor's storage must hold its {needed} bytes; got {held}"
                )
