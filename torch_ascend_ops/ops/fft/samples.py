"""Sample calls of the transforms."""

import functools

import torch

from ..common.operator import Noise, Samples
from . import functions
from .axes import Kind
from .operators import NAMES

# These lengths reach the whole DFT, two and three stages, and Bluestein's convolution.
_LENGTHS = (200, 4096, 2**17, 2018)


def _input(kind: Kind, noise: Noise, *shape: int) -> tuple[torch.Tensor]:
    """Return an input for a transform whose last length is the last size in `shape`."""
    last = shape[-1] // 2 + 1 if kind == Kind.FROM_HALF else shape[-1]
    return (noise(*shape[:-1], last, dtype=torch.float32 if kind == Kind.TO_HALF else torch.complex64),)


def along_one(kind: Kind) -> Samples:
    given = functools.partial(_input, kind)
    return Samples(
        getattr(functions, NAMES[kind]),
        2e-6,
        lambda noise, size: given(noise, 3, 2 * size if kind == Kind.FROM_HALF else size),
        lambda noise: {f"n={n}": given(noise, 2, n) for n in _LENGTHS},
        lambda noise: given(noise, 16384 if kind.is_half else 8192, 1024),
        getattr(torch.fft, NAMES[kind]),
    )


def along_several(kind: Kind) -> Samples:
    given = functools.partial(_input, kind)
    return Samples(
        getattr(functions, f"{NAMES[kind]}n"),
        3e-6,
        lambda noise, size: given(noise, 3, size + 1),
        lambda noise: {str(shape): given(noise, *shape) for shape in ((5, 20, 30), (300, 150))},
        lambda noise: (*given(noise, 4096, 64, 64), None, (-2, -1)),
        getattr(torch.fft, f"{NAMES[kind]}n"),
    )
