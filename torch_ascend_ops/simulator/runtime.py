"""The simulator's C interface: a mirror of csrc/simulator/api.h."""

import ctypes
import functools
from collections.abc import Callable
from ctypes import (
    POINTER,
    c_bool,
    c_char_p,
    c_double,
    c_int32,
    c_int64,
    c_size_t,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
)

from ..core.libraries import load_library

PIPES = ("S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX")
OUT_OF_MEMORY = 2


class Chip(ctypes.Structure):
    _fields_ = (
        ("vector_cores", c_uint32),
        ("cube_cores", c_uint32),
        ("hertz", c_double),
        ("memory_bytes_per_second", c_double),
        ("l2_bytes", c_uint64),
    )


class Numerics(ctypes.Structure):
    """The numeric behaviour that the manual leaves open. Kernels must keep their bounds under any setting."""

    _fields_ = (("fused", c_bool), ("flush", c_bool), ("divide_ulps", c_int32))

    def __repr__(self) -> str:
        return f"Numerics(fused={self.fused}, flush={self.flush}, divide_ulps={self.divide_ulps})"


class Range(ctypes.Structure):
    _fields_ = (
        ("storage", c_size_t),
        ("storage_bytes", c_uint64),
        ("begin", c_size_t),
        ("bytes", c_uint64),
        ("writable", c_bool),
        ("blank", c_bool),
    )


class Span(ctypes.Structure):
    _fields_ = (
        ("start", c_double),
        ("end", c_double),
        ("busy", c_double),
        ("name", c_char_p),
        ("instructions", c_uint32),
        ("core", c_uint16),
        ("pipe", c_uint16),
    )


class Report(ctypes.Structure):
    _fields_ = (
        ("bytes_read", c_uint64),
        ("bytes_written", c_uint64),
        ("ub_bytes", c_uint64),
        ("seconds", c_double),
        ("roofline_seconds", c_double),
        ("busy_seconds", c_double * len(PIPES)),
        ("spans", c_void_p),
        ("span_count", c_uint64),
        ("cube", c_bool),
    )


_SIGNATURES = {
    "open": (c_void_p, (POINTER(Chip), POINTER(Numerics), c_bool)),
    "close": (None, (c_void_p,)),
    "bind": (None, (c_void_p, POINTER(Range), c_size_t)),
    "report": (POINTER(Report), (c_void_p,)),
    "find_unwritten": (c_int64, (c_void_p, c_size_t, c_uint64, c_uint64)),
    "error": (c_char_p, ()),
}


@functools.cache
def launcher(address: int, operands: int) -> Callable[..., int]:
    """Return the launcher at `address`.

    It takes the cores, a stream, the tiling and the operands' addresses, and returns 0 for success.
    """
    return ctypes.CFUNCTYPE(c_int32, c_uint32, c_void_p, c_char_p, *[c_void_p] * operands)(address)


@functools.cache
def library() -> ctypes.CDLL:
    loaded = load_library("simulator_runtime")
    for name, signature in _SIGNATURES.items():
        function = getattr(loaded, f"ascend_simulator_{name}")
        function.restype, function.argtypes = signature
    return loaded
