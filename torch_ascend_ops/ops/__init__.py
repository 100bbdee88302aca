"""One module an operator: schema, argument checks and output shapes, shared with the fake kernel."""

from . import band_outer, complex, floor_mod, frames, irfft, rfft, right_inverse, ssbmv, tsqr

__all__ = ["band_outer", "complex", "floor_mod", "frames", "irfft", "rfft", "right_inverse", "ssbmv", "tsqr"]
