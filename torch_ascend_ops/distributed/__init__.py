"""QR of a matrix whose rows are spread over processes. Importing this also teaches DTensor the operators."""

from . import dtensor as dtensor
from .group import tsqr

__all__ = ["tsqr"]
