"""Run the CPU kernels on PyTorch's OpenMP runtime, so that the process has one pool of threads.

The kernels' libraries do not name a runtime. PyTorch's wheels for aarch64 up to 2.9 bundle theirs under
another name, so asking for libgomp.so.1 would load a second one.
"""

import ctypes
import os


class _SymbolInfo(ctypes.Structure):
    """The Dl_info of <dlfcn.h>."""

    _fields_ = (
        ("library", ctypes.c_char_p),
        ("library_address", ctypes.c_void_p),
        ("symbol", ctypes.c_char_p),
        ("symbol_address", ctypes.c_void_p),
    )


def share_runtime() -> None:
    """Make PyTorch's runtime visible to the libraries that are loaded later."""
    ctypes.CDLL(_runtime_path(), os.RTLD_GLOBAL)


def _runtime_path() -> str:
    torch_library = ctypes.CDLL("libtorch_cpu.so", os.RTLD_NOLOAD)
    found = _SymbolInfo()
    # The search for a symbol includes the libraries that this one depends on.
    function = getattr(torch_library, "GOMP_parallel", None)
    if function is not None and torch_library.dladdr(function, ctypes.byref(found)):
        return os.fsdecode(found.library)
    return "libgomp.so.1"  # this PyTorch was built without OpenMP, so there is no pool to share
