"""The dispatcher's features that every operator needs. Importing the package checks their names."""

import contextlib
import ctypes
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import torch
from torch import DispatchKey, DispatchKeySet

from .compile import never_compiled
from .names import PrivateNames

if TYPE_CHECKING:
    Overload = torch._ops.OpOverload
else:
    Overload = Any

_private = PrivateNames(
    "the package",
    without_torch_function="torch:_C.DisableTorchFunction",
    tensor_address="torch:Tensor._cdata",  # csrc/calls reads it
    key_bits="torch:DispatchKeySet.raw_repr",
)
without_torch_function = _private.without_torch_function

_ABOVE_EVERY_DEVICE = (
    DispatchKey.BackendSelect,
    DispatchKey.ADInplaceOrView,
    DispatchKey.AutogradFunctionality,
)
_plain_by_bits: dict[int, bool] = {}


@never_compiled
def is_plain(keys: DispatchKeySet) -> bool:
    """Return whether the keys belong to dense CPU or NPU tensors that nothing wraps, watches or negates."""
    bits = keys.raw_repr()
    if bits not in _plain_by_bits:
        for key in _ABOVE_EVERY_DEVICE:
            keys = keys.remove(key)
        device = keys.highestPriorityTypeId()
        # Other makers' devices use the same key as an NPU.
        is_npu = device == DispatchKey.PrivateUse1 and hasattr(torch, "npu")
        _plain_by_bits[bits] = device == DispatchKey.CPU or is_npu
    return _plain_by_bits[bits]


def is_eager(tensor: torch.Tensor) -> bool:
    """Return whether `tensor` is an ordinary one, and no subclass that stands for something else."""
    return type(tensor) in (torch.Tensor, torch.nn.Parameter)


def permanent_library(namespace: str, kind: str) -> torch.library.Library:
    """Return a library whose kernels are never removed, so they also serve `__del__` and exit handlers."""
    library = torch.library.Library(namespace, kind)
    for reference in weakref.getweakrefs(library):
        if isinstance(reference.__callback__, weakref.finalize):
            reference.__callback__.detach()
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(library))
    return library


@contextlib.contextmanager
def without_autocast() -> Iterator[None]:
    """Turn autocast off on the CPU and on NPUs. `torch.autocast` would need torch_npu for the second."""
    devices = [device for device in ("cpu", "privateuseone") if torch.is_autocast_enabled(device)]
    try:
        for device in devices:
            torch.set_autocast_enabled(device, False)
        yield
    finally:
        for device in devices:
            torch.set_autocast_enabled(device, True)
