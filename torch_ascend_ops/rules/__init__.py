"""Gradients, forward mode, vmap and autocast: one module an operator, registered on import.

The rules are made of our own operators and of real arithmetic, so they run wherever the operators do.
"""

from . import complex, floor_mod, frames, irfft, rfft, ssbmv, tsqr

__all__ = ["complex", "floor_mod", "frames", "irfft", "rfft", "ssbmv", "tsqr"]
