"""The few calls of ACL, CANN's runtime library, that torch_npu does not offer."""

import contextlib
import ctypes
import functools
from collections.abc import Iterator
from ctypes import byref, c_int, c_size_t, c_void_p

import torch

_HUGE_PAGES_FIRST = 0
_HOST_TO_DEVICE = 1
_RELAXED_CAPTURE = 2
_OUT_OF_MEMORY = 207001


@functools.cache
def _runtime() -> ctypes.CDLL:
    runtime = ctypes.CDLL("libascendcl.so")
    runtime.aclGetRecentErrMsg.restype = ctypes.c_char_p
    return runtime


def _call(function: str, *arguments: object) -> None:
    if status := _runtime()[function](*arguments):
        message = (_runtime().aclGetRecentErrMsg() or b"").decode(errors="replace")
        raise (MemoryError if status == _OUT_OF_MEMORY else RuntimeError)(
            f"{function} failed with status {status}: {message}"
        )


@contextlib.contextmanager
def _outside_any_graph() -> Iterator[None]:
    """Let this thread allocate and copy immediately, even while a stream is being captured."""
    mode = c_int(_RELAXED_CAPTURE)
    _call("aclmdlRICaptureThreadExchangeMode", byref(mode))
    try:
        yield
    finally:
        _call("aclmdlRICaptureThreadExchangeMode", byref(mode))


def upload(values: torch.Tensor) -> int:
    """Copy `values` to the current device, wait, and return the address.

    The memory belongs to no stream or pool.
    """
    memory, size = c_void_p(), c_size_t(values.nbytes)
    with _outside_any_graph():
        _call("aclrtMalloc", byref(memory), size, _HUGE_PAGES_FIRST)
        try:
            _call("aclrtMemcpy", memory, size, c_void_p(values.data_ptr()), size, _HOST_TO_DEVICE)
        except BaseException:
            _call("aclrtFree", memory)
            raise
    return memory.value or 0


def free(address: int) -> None:
    """Free device memory immediately, even if a kernel may still read it."""
    with _outside_any_graph():
        _call("aclrtFree", c_void_p(address))
