"""Tall-skinny QR, real FFT, band product, exact remainder and complex, for Ascend NPUs and CPUs.

Importing the package registers `torch.ops.ascend.*`. Names outside `__all__` are private.
"""

from . import blas
from .backends.selection import simulate, use_backend
from .ops.complex import complex
from .ops.floor_mod import floor_mod
from .ops.irfft import irfft
from .ops.rfft import rfft
from .ops.ssbmv import ssbmv
from .ops.tsqr import tsqr

__all__ = ["blas", "complex", "floor_mod", "irfft", "rfft", "simulate", "ssbmv", "tsqr", "use_backend"]
