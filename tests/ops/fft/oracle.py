"""NumPy's transforms in float64, the bounds held against them, and the cases that both directions share."""

import math

import numpy as np
import torch
from hypothesis import strategies as st

NOISE_BOUND = 2e-6
SEVERAL_BOUND = 3e-6
SIGNAL_BOUND = 1e-5
FLOAT64_BOUND = 1e-14

NORMS = [None, "backward", "forward", "ortho"]

# (signals, n), on both sides of every change of method, radix, tile and core count.
SHORT_SHAPES = [
    (3, n) for n in (*range(1, 19), 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257, 400, 509, 511, 512)
]
SMOOTH_SHAPES = [
    (3, n) for n in (513, 514, 625, 729, 1000, 1001, 1023, 1024, 1026, 2048, 2310, 4095, 4096, 8192)
]
PRIME_FACTOR_SHAPES = [(3, n) for n in (521, 1009, 1018, 1021, 1042, 2 * 1009, 4099, 3 * 2053, 97 * 101)]
LONG_SHAPES = [(1, n) for n in (16384, 3**10, 48000, 2 * 7**5, 65535, 65536, 65537, 100003, 2**18)] + [
    (2, 5**7)
]
BATCHED_SHAPES = [
    *((signals, 16) for signals in (1, 2, 7, 8, 9, 15, 16, 17, 31, 33, 319, 321, 1025, 12001)),
    *((signals, 400) for signals in (1, 15, 16, 17, 81, 641)),
    *((signals, 1024) for signals in (1, 19, 21, 41, 257)),
    (130, 945),
    (67, 1009),
    (41, 4096),
    (9, 17 * 19 * 23),
]
SHAPES = SHORT_SHAPES + SMOOTH_SHAPES + PRIME_FACTOR_SHAPES + LONG_SHAPES + BATCHED_SHAPES

# One even and one odd length for each method: a single product, several stages, a chirp convolution.
METHOD_LENGTHS = [12, 45, 945, 1024, 1009, 1042]


def rfft(x, n=None, dim=-1, norm=None):
    return torch.from_numpy(np.fft.rfft(x.double().resolve_neg().numpy(), n, dim, norm))


def irfft(x, n=None, dim=-1, norm=None):
    """The imaginary parts that the definition ignores are cleared first, so that NaN there stays out."""
    bins = np.moveaxis(x.to(torch.complex128).resolve_conj().resolve_neg().numpy().copy(), dim, -1)
    n = 2 * (bins.shape[-1] - 1) if n is None else n
    padded = np.zeros((*bins.shape[:-1], n // 2 + 1), np.complex128)
    padded[..., : bins.shape[-1]] = bins[..., : n // 2 + 1]
    padded.imag[..., real_bins(n)] = 0
    return torch.from_numpy(np.moveaxis(np.fft.irfft(padded, n, -1, norm), -1, dim))


def transform(name, x, *options):
    wide = x.to(torch.float64 if name.startswith("rfft") else torch.complex128)
    return torch.from_numpy(getattr(np.fft, name)(wide.numpy(force=True), *options))


def windowed_rfft(frames, window):
    """By the operator under stft, with each frame as a signal of its own."""
    return torch.ops.ascend._stft(frames, window, 1, None).squeeze(-2)


def real_bins(n):
    """The bins whose imaginary part is zero for every real signal."""
    return [0, n // 2] if n % 2 == 0 else [0]


def noise(*shape, dtype=torch.float32, seed=0):
    generator = torch.Generator().manual_seed(seed)
    wide = torch.randn(
        shape, generator=generator, dtype=torch.complex128 if dtype.is_complex else torch.float64
    )
    if dtype.is_floating_point or dtype.is_complex:
        return wide.to(dtype)
    return wide > 0 if dtype == torch.bool else (wide.abs() * 20).to(dtype)


def hard_signals(n):
    """Signals whose partial sums grow, cancel or span many orders of magnitude."""
    time = torch.arange(n, dtype=torch.float64)
    rows = [
        *(torch.full((n,), value, dtype=torch.float64) for value in (1, 0.1, 1 / 3, -0.7, 1e-20, 1e20)),
        0.1 * (-1) ** time,
        time,
        (time == n // 3).double(),
        torch.cos(2 * math.pi * (n // 5) * time / n),
        torch.cos(math.pi * time * time / n),
        1000 + noise(n, dtype=torch.float64),
        torch.zeros(n, dtype=torch.float64),
    ]
    return torch.stack(rows).float()


def hard_spectra(n):
    """Spectra whose partial sums grow, cancel or span many orders of magnitude."""
    index = torch.arange(n // 2 + 1, dtype=torch.float64)
    ones = torch.ones_like(index, dtype=torch.complex128)
    rows = [
        *(value * ones for value in (1, 0.1, 1 / 3 + 0.7j, 1e-20, 1e20)),
        0.1 * (-1) ** index * ones,
        index * ones,
        (index == 0) * ones,
        (index == n // 2) * ones,
        torch.exp(-2j * math.pi * (n // 5) * index / n),
        torch.exp(1j * math.pi * index * index / n),
        0 * ones,
    ]
    return torch.stack(rows).to(torch.complex64)


def assert_close(actual, expected, bound, dim=-1):
    """Each signal meets the relative L2 bound by itself, so a loud one cannot hide a wrong quiet one."""
    assert actual.shape == expected.shape
    assert actual.is_contiguous()
    error = torch.linalg.vector_norm(actual.to(expected.dtype) - expected, dim=dim)
    size = torch.linalg.vector_norm(expected, dim=dim)
    assert bool((error <= bound * size).all()), f"relative error {(error / size).max():.3g} is past {bound:g}"


def layouts(x):
    """Views with the values of the 3-D tensor `x`, by name."""
    groups, rows, length = x.shape

    def placed(strides, offset=0):
        span = sum((size - 1) * stride for size, stride in zip(x.shape, strides, strict=True))
        storage = torch.full((offset + span + 1,), float("nan"), dtype=x.dtype)
        return storage.as_strided(x.shape, strides, offset).copy_(x)

    return {
        "odd offset": placed((rows * length, length, 1), offset=3),
        "padded rows": placed((rows * (length + 5) + 1, length + 5, 1)),
        "distant rows": placed((length, 70001, 1)),
        "swapped batch": placed((length, groups * length, 1)),
        "every other sample": placed((2 * rows * length, 2 * length, 2)),
        "signal outermost": placed((1, groups, groups * rows)),
        "negative bit": torch._neg_view(-x),
    }


@st.composite
def strided_calls(draw, dtypes, lengths):
    """(x, dim, norm): any strides and offset, overlapping and expanded ones included."""
    shape = draw(st.lists(st.integers(1, 4), max_size=3))
    dim = draw(st.integers(0, len(shape)))
    shape.insert(dim, draw(lengths))
    steps = st.integers(0, 5) | st.integers(0, 2 * shape[dim] + 9)
    strides = [draw(st.just(1) | st.integers(1, 7) if axis == dim else steps) for axis in range(len(shape))]
    offset = draw(st.integers(0, 9))
    span = sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    storage = noise(offset + span + 1, dtype=draw(st.sampled_from(dtypes)), seed=draw(st.integers(0, 99)))
    from_the_end = draw(st.booleans())
    return (
        storage.as_strided(shape, strides, offset),
        dim - len(shape) * from_the_end,
        draw(st.sampled_from(NORMS)),
    )
