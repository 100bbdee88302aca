"""Puts the hooks of accelerate() in front of PyTorch's kernels, and reaches those kernels again."""

import ctypes
import functools
import sys
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import DispatchKey, DispatchKeySet

from .compile import never_compiled
from .dispatch import Overload, permanent_library
from .names import PrivateNames, find

Hook = Callable[..., Any]  # takes the dispatch keys, and then an operator's arguments

private = PrivateNames(
    "accelerate()",
    has_kernel="torch:_C._dispatch_has_kernel_for_dispatch_key",
    dispatch_cache="torch:ops.aten.add.Tensor._dispatch_cache",
    redispatch="torch:ops.aten.add.Tensor._handle.redispatch_boxed",
    without_view_tracking="torch:_C._AutoDispatchBelowADInplaceOrView",
    put_in_thread="torch:_C._stash_obj_in_tls",
    is_in_thread="torch:_C._is_key_in_tls",
    get_from_thread="torch:_C._get_obj_in_tls",
    real_to_complex="torch:ops.aten._fft_r2c",
    complex_to_real="torch:ops.aten._fft_c2r",
    complex_to_complex="torch:ops.aten._fft_c2c",
    svd="torch:ops.aten._linalg_svd",
    eigh="torch:ops.aten._linalg_eigh",
    conj_physical="torch:ops.aten._conj_physical",
    index_put_impl="torch:ops.aten._index_put_impl_",
    foreach_add="torch:ops.aten._foreach_add",
    foreach_add_="torch:ops.aten._foreach_add_",
    foreach_mul_="torch:ops.aten._foreach_mul_",
    foreach_neg="torch:ops.aten._foreach_neg",
    foreach_zero_="torch:ops.aten._foreach_zero_",
)
_remove_from_thread = find("torch:_C._remove_obj_from_tls")  # the older releases lack it
_THREAD_KEY = "torch_ascend_ops.accelerate"

# Before torch 2.9 a kernel is out of reach once another has replaced it.
CAN_REPLACE_KERNELS = hasattr(torch.library, "get_kernel")
# Nothing is registered there for a composite operator, so it leads to the composition for any tensor.
CPU_KEYS = DispatchKeySet(DispatchKey.CPU)

_library = permanent_library("aten", "IMPL")
# PyTorch imports a class when it first parses a bool. A hook that runs while Python shuts down cannot import.
torch.ops.aten.eq.bool(True, True)


def thread_list() -> list[Any] | None:
    """Return this thread's list. Autograd carries it onto the threads that run a backward pass."""
    return private.get_from_thread(_THREAD_KEY) if private.is_in_thread(_THREAD_KEY) else None


def new_thread_list() -> list[Any]:
    value: list[Any] = []
    # Older releases later drop a reference that they never took. So we add one, unless torch takes its own.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))
    references = sys.getrefcount(value)
    private.put_in_thread(_THREAD_KEY, value)
    if sys.getrefcount(value) > references:
        ctypes.pythonapi.Py_DecRef(ctypes.py_object(value))
    return value


def drop_thread_list() -> None:
    """Remove the list. A thread that ends with it needs the GIL to free it, which may deadlock."""
    if _remove_from_thread is not None:
        _remove_from_thread(_THREAD_KEY)


def has_kernel(operator: Overload, key: str) -> bool:
    return bool(private.has_kernel(operator.name(), key))


def is_composite(operator: Overload) -> bool:
    """Return whether PyTorch defines `operator` by other operators, which autograd then records."""
    return has_kernel(operator, "CompositeImplicitAutograd")


def calls_others(operator: Overload, key: str) -> bool:
    """Return whether, for the device of `key`, PyTorch computes `operator` by calling other operators."""
    if operator is torch.ops.aten.conj_physical_.default:  # declared so, but it calls the device's own code
        return False
    kinds = ("ImplicitAutograd", "ExplicitAutograd", "ExplicitAutogradNonFunctional")
    return not has_kernel(operator, key) and any(has_kernel(operator, f"Composite{kind}") for kind in kinds)


def decompose(operator: Overload, keys: DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
    """Run PyTorch's definition of a composite operator."""
    if keys.has(DispatchKey.PythonDispatcher):
        return operator.decompose(*args, **kwargs)  # may be in Python, for symbolic sizes
    return operator.redispatch(CPU_KEYS, *args, **kwargs)  # leaves its warnings to the user's call


def present_kernel(operator: Overload, key: str) -> Hook | None:
    """Return the kernel that a hook at `key` passes calls on to, or None if this release cannot reach it."""
    if key == "BackendSelect":
        return _below_backend_select(operator)
    own_keys = (key, "PrivateUse1") if key == "AutogradPrivateUse1" else (key,)
    if is_composite(operator) and not any(has_kernel(operator, own) for own in own_keys):
        return functools.partial(decompose, operator)
    if CAN_REPLACE_KERNELS:
        return torch.library.get_kernel(operator, key).call_boxed
    return _shared_autograd_kernel(operator) if key == "AutogradCPU" else None


def cpu_kernel(operator: Overload) -> Hook:
    """Return PyTorch's kernel for plain CPU tensors that need no derivative, past every hook."""

    def kernel(keys: DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
        with private.without_view_tracking():  # as autograd would call it
            return operator.redispatch(CPU_KEYS, *args, **kwargs)

    return never_compiled(kernel)


def _below_backend_select(operator: Overload) -> Hook:
    below: dict[int, DispatchKeySet] = {}
    redispatch = operator._handle.redispatch_boxed  # programs pay for every frame here, even outside a block

    def kernel(keys: DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
        if (bits := keys.raw_repr()) not in below:
            below[bits] = keys.remove(DispatchKey.BackendSelect)
        return redispatch(below[bits], *args, **kwargs)

    return never_compiled(kernel)


def _shared_autograd_kernel(operator: Overload) -> Hook:
    """Reach an autograd kernel that serves every device, under the key of another device."""

    def kernel(keys: DispatchKeySet, *args: Any) -> Any:
        # A compiler's Python dispatcher would choose the key by the tensors again.
        others = keys.remove(DispatchKey.PythonDispatcher).remove(DispatchKey.AutogradCPU)
        return operator.redispatch(others.add(DispatchKey.AutogradOther), *args)

    return never_compiled(kernel)


def install(operator: Overload, key: str, hook: Hook) -> None:
    """Register `hook` for good. The dispatcher would free a kernel even while a thread is inside it."""
    # Another Python library may have the same place.
    options = {"allow_override": True} if CAN_REPLACE_KERNELS else {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # PyTorch warns that a kernel is replaced, which we intend
        _library.impl(operator, hook, key, with_keyset=True, **options)
    operator._dispatch_cache.clear()  # a compiler's Python dispatcher remembers which keys had a kernel
