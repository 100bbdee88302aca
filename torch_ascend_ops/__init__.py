"""QR, least squares, SVD, eigh, FFTs, band matrices, exact remainder and complex, for NPUs and CPUs.

Importing the package registers `torch.ops.ascend.*`. Names outside `__all__` are private, except
`distributed` and `__version__`.
"""

import importlib
from typing import TYPE_CHECKING

from . import blas
from .acceleration.audit import audit
from .acceleration.blocks import accelerate, disable, enable
from .backends.blocks import simulate, use_backend
from .core.version import VERSION as _VERSION
from .ops.band.functions import solveh_banded, ssbmv
from .ops.elementwise.functions import complex, floor_mod
from .ops.fft.functions import fft, fft2, fftn, ifft, ifft2, ifftn, irfft, irfft2, irfftn, rfft, rfft2, rfftn
from .ops.fft.short_time import istft, stft
from .ops.qr.functions import lstsq, tsqr
from .ops.svd.functions import eigh, eigvalsh, svd, svdvals

__version__ = _VERSION

if TYPE_CHECKING:
    from . import distributed as distributed
else:

    def __getattr__(name: str) -> object:
        """Import `distributed` on first use, because DTensor takes a second to import."""
        if name == "distributed":
            return importlib.import_module(".distributed", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "accelerate",
    "audit",
    "blas",
    "complex",
    "disable",
    "eigh",
    "eigvalsh",
    "enable",
    "fft",
    "fft2",
    "fftn",
    "floor_mod",
    "ifft",
    "ifft2",
    "ifftn",
    "irfft",
    "irfft2",
    "irfftn",
    "istft",
    "lstsq",
    "rfft",
    "rfft2",
    "rfftn",
    "simulate",
    "solveh_banded",
    "ssbmv",
    "stft",
    "svd",
    "svdvals",
    "tsqr",
    "use_backend",
]
