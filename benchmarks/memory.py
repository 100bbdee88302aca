"""Measure a call's peak memory as Linux counts it, so that every library's own scratch counts too."""

import ctypes
import re
from collections.abc import Callable
from pathlib import Path


def _resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def peak_growth(call: Callable[[], object]) -> int:
    """Return the most bytes by which the process grows during a call, its results included."""
    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed pages unseen
    Path("/proc/self/clear_refs").write_text("5")  # this resets the peak
    before = _resident_bytes("VmRSS")
    results = call()
    peak = _resident_bytes("VmHWM")
    del results
    return peak - before
