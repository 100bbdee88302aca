"""Tall-skinny QR, real FFT, band product, exact remainder and complex, for Ascend NPUs and CPUs.

Importing the package registers `torch.ops.ascend.*`. Names outside `__all__` are private.
"""

import importlib
from typing import TYPE_CHECKING

from . import blas
from . import rules as rules
from .acceleration.blocks import accelerate, disable, enable
from .backends.selection import simulate, use_backend
from .ops.complex import complex
from .ops.floor_mod import floor_mod
from .ops.irfft import irfft
from .ops.rfft import rfft
from .ops.ssbmv import ssbmv
from .ops.tsqr import tsqr
from .short_time import istft, stft

if TYPE_CHECKING:
    from . import distributed as distributed
else:

    def __getattr__(name: str) -> object:
        """`distributed` is loaded on first use, since DTensor takes a second to import."""
        if name == "distributed":
            return importlib.import_module(".distributed", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "accelerate",
    "blas",
    "complex",
    "disable",
    "enable",
    "floor_mod",
    "irfft",
    "istft",
    "rfft",
    "simulate",
    "ssbmv",
    "stft",
    "tsqr",
    "use_backend",
]
