"""QR and least squares with rows spread over processes. Importing this also teaches DTensor the operators."""

from . import dtensor as dtensor
from .group import lstsq, tsqr

__all__ = ["lstsq", "tsqr"]
