"""Derivatives in float32, over scale, shape and the conditioning of the windows."""

import pytest
import torch

import torch_ascend_ops as ops
from tests.ops.linearised import derivative_errors

# Of the input, and of the result's gradient.
SCALES = [(1e25, 1e-25), (1e-25, 1e25)]


def noise(name, shape):
    return torch.randn(shape, dtype=torch.complex64 if name in ("ifft", "irfft", "fftn", "irfftn") else None)


def check_transform(backend, name, shape, *options):
    for scale, weight in SCALES:
        ours, theirs = (lambda x, of=of: getattr(of, name)(x, *options) for of in (ops, torch.fft))
        assert derivative_errors(backend, ours, theirs, [scale * noise(name, shape)], weight).max() < 3e-6


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
@pytest.mark.parametrize(
    "shape, n, dim, norm",
    [
        ((200, 3), None, -1, None),
        ((2, 2048), None, -1, "forward"),
        ((1, 521), 521, -1, "ortho"),
        ((90, 5), 16, 0, "ortho"),
        ((3, 4), 75, -1, "forward"),
        pytest.param((3, 4), 1, -1, None, marks=pytest.mark.long),
    ],
    ids=str,
)
def test_along_one_dimension(backend, name, shape, n, dim, norm):
    check_transform(backend, name, shape, n, dim, norm)


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
@pytest.mark.parametrize(
    "shape, s, dim, norm",
    [
        ((2, 300), None, None, None),
        pytest.param((150, 2), None, None, "ortho", marks=pytest.mark.long),
        ((6, 2, 9), (4, 13), (2, 0), "forward"),
    ],
    ids=str,
)
def test_along_several_dimensions(backend, name, shape, s, dim, norm):
    check_transform(backend, name, shape, s, dim, norm)


# n_fft, hop_length, win_length and the number of samples.
every_framing = pytest.mark.parametrize(
    "n, hop, width, samples",
    [
        (64, 16, 64, 600),
        (4, 2, 4, 3000),
        pytest.param(200, 1, 200, 130, marks=pytest.mark.long),
        (45, 11, 30, 200),
    ],
)


def with_window(function, n, hop, width, **options):
    return lambda x, window: function(x, n, hop, width, window, **options)


@every_framing
@pytest.mark.parametrize("dtype", [torch.float32, torch.complex64])
def test_stft(backend, n, hop, width, samples, dtype):
    ours, theirs = (with_window(f, n, hop, width, return_complex=True) for f in (ops.stft, torch.stft))
    x, window = torch.randn(2, samples, dtype=dtype), torch.hann_window(width)
    for of_x, of_window, weight in [(1e25, 1, 1e-25), (1e-25, 1e25, 1)]:
        assert derivative_errors(backend, ours, theirs, (x * of_x, window * of_window), weight).max() < 3e-6


@every_framing
@pytest.mark.parametrize("is_complex", [False, True])
def test_istft(backend, n, hop, width, samples, is_complex):
    ours, theirs = (
        with_window(f, n, hop, width, return_complex=is_complex) for f in (ops.istft, torch.istft)
    )
    x = torch.randn(2, n if is_complex else n // 2 + 1, samples // hop, dtype=torch.complex64)
    window = torch.hann_window(width)
    for of_x, of_window, weight in [(1e25, 1, 1e-25), (1e-25, 1e-4, 1e25), (1e25, 1e12, 1)]:
        assert derivative_errors(backend, ours, theirs, (x * of_x, window * of_window), weight).max() < 5e-6


@pytest.mark.parametrize("least", [1e-2, 1e-5])
def test_istft_with_windows_that_barely_cover_the_signal(backend, least):
    ours, theirs = (with_window(f, 32, 32, 32, center=False) for f in (ops.istft, torch.istft))
    inputs = torch.randn(4, 17, 9, dtype=torch.complex64), torch.hann_window(32) + least
    assert derivative_errors(backend, ours, theirs, inputs).max() < 5e-6
