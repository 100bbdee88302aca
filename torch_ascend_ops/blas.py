"""BLAS's calling convention, on flat tensors."""

from .ops.band.blas import ssbmv

__all__ = ["ssbmv"]
