"""Tall-skinny QR, real FFT, band product, exact remainder and complex, for Ascend NPUs and CPUs.

Importing the package registers `torch.ops.ascend.*`. Names outside `__all__` are private.
"""

import importlib
from typing import TYPE_CHECKING

from . import blas
from .acceleration.blocks import accelerate, disable, enable
from .core.selection import simulate, use_backend
from .ops.band.schemas import ssbmv
from .ops.complex import complex
from .ops.elementwise.schemas import floor_mod
from .ops.fft.short_time import istft, stft
from .ops.irfft import irfft
from .ops.qr.schemas import tsqr
from .ops.rfft import rfft

importlib.import_module(".rules", __name__)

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
