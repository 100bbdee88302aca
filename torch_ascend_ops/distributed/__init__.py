"""QR and least squares with rows spread over processes.

Importing this package also registers the operators with DTensor.
"""

from . import dtensor as dtensor
from .group import lstsq, tsqr

__all__ = ["lstsq", "tsqr"]
