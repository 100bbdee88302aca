"""Measure a call's peak memory as Linux counts it, so that every library's own scratch counts too."""

import ctypes
import mmap
import re
from collections.abc import Callable
from pathlib import Path

_libc = ctypes.CDLL(None)


def _resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _forget_huge_pages() -> None:
    """Undo the advice that earlier calls left on the heap.

    It outlives their buffers, and there a first write to one page would count as 2 MB, whoever makes it.
    """
    for first, end in re.findall(
        r"^(\w+)-(\w+) .*\[heap\]$", Path("/proc/self/maps").read_text(), re.MULTILINE
    ):
        size = int(end, 16) - int(first, 16)
        _libc.madvise(ctypes.c_void_p(int(first, 16)), ctypes.c_size_t(size), mmap.MADV_NOHUGEPAGE)


def peak_growth(call: Callable[[], object]) -> int:
    """Return the most bytes by which the process grows during a call, its results included."""
    _forget_huge_pages()
    _libc.malloc_trim(0)  # or the call would reuse freed pages unseen
    Path("/proc/self/clear_refs").write_text("5")  # this resets the peak
    before = _resident_bytes("VmRSS")
    results = call()
    peak = _resident_bytes("VmHWM")
    del results
    return peak - before
