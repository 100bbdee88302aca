"""Gradients, forward mode, vmap and autocast: one module an operator, registered on import.

The rules are made of our own operators and of real arithmetic, so they run wherever the operators do.
"""

from ..ops import complex as _complex  # noqa: F401
from ..ops.band import composed as _band  # noqa: F401
from ..ops.band import rules as ssbmv
from ..ops.elementwise import rules as floor_mod
from ..ops.fft import composed as _fft  # noqa: F401
from ..ops.fft import rules as frames
from ..ops.qr import composed as _qr  # noqa: F401
from ..ops.qr import rules as tsqr
from . import complex, irfft, rfft

__all__ = ["complex", "floor_mod", "frames", "irfft", "rfft", "ssbmv", "tsqr"]
