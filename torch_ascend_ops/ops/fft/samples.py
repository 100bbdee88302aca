"""Good calls of the transforms."""

import torch

from ...core.operators import Samples
from .schemas import irfft, rfft

# For the whole DFT, two and three stages, and Bluestein's convolution.
_LENGTHS = (400, 4096, 2**17, 2018)

RFFT = Samples(
    rfft,
    2e-6,
    lambda noise, size: (noise(3, size),),
    lambda noise: {f"n={n}": (noise(2, n),) for n in _LENGTHS},
    lambda noise: (noise(16384, 1024),),
    torch.fft.rfft,
)
IRFFT = Samples(
    irfft,
    2e-6,
    lambda noise, size: (noise(3, size + 1, dtype=torch.complex64),),
    lambda noise: {f"n={n}": (noise(2, n // 2 + 1, dtype=torch.complex64),) for n in _LENGTHS},
    lambda noise: (noise(16384, 513, dtype=torch.complex64),),
    torch.fft.irfft,
)
