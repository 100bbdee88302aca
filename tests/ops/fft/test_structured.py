"""Transforms of the signals that people really have."""

import math

import pytest
import torch

import torch_ascend_ops as ops
from tests.ops.linearised import in_double
from tests.ops.structured import assert_rows_near, signals

special = pytest.mark.parametrize("value", [math.nan, math.inf])


def inputs_of(name, n):
    x = signals(n)
    return torch.complex(x, x.flip(1)) if name.startswith("i") else x


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
@pytest.mark.parametrize("n", [7, 400, 521, 2048])
def test_along_one_dimension(backend, name, n):
    x = inputs_of(name, n)
    x *= torch.tensor([1e25, 1e-25]).repeat(7)[:, None]  # so that a leak between neighbours shows
    expected = getattr(torch.fft, name)(in_double(x), n)
    assert_rows_near(backend.run(getattr(ops, name), x, n), expected, 1e-5)


@pytest.mark.parametrize("name", ["fft2", "ifft2", "rfft2", "irfft2"])
def test_of_images(backend, name):
    x = inputs_of(name, 24 * 35).view(-1, 24, 35)
    x[0], x[1] = torch.eye(24, 35), torch.block_diag(torch.ones(12, 15), torch.ones(12, 20))
    assert_rows_near(backend.run(getattr(ops, name), x), getattr(torch.fft, name)(in_double(x)), 1e-5)


@special
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
@pytest.mark.parametrize("n", [8, pytest.param(521, marks=pytest.mark.long), 1024])
def test_one_special_value_leaves_no_finite_guess(backend, value, name, n):
    x = inputs_of(name, n)
    x[4, 0] = x[5, 1] = value
    got, expected = backend.run(getattr(ops, name), x, n), getattr(torch.fft, name)(in_double(x), n)
    # A real output whose cosine is exactly 0 does not depend on the value.
    assert not got[4].isfinite().any() and got[5].isfinite().sum() <= (2 if name == "irfft" else 0)
    assert_rows_near(got[6:], expected[6:], 1e-5)
    assert_rows_near(got[:4], expected[:4], 1e-5)


every_window = pytest.mark.parametrize(
    "n, hop, window",
    [(64, 16, torch.hann_window(64)), (50, 50, torch.ones(50)), (128, 1, torch.hamming_window(100))],
    ids=["Hann", "blocks", "sliding"],
)


@every_window
def test_stft_and_its_inverse(backend, n, hop, window):
    x, options = signals(300), (n, hop, len(window))
    expected = torch.stft(x.double(), *options, window.double(), return_complex=True)
    assert_rows_near(backend.run(ops.stft, x, *options, window, return_complex=True), expected, 1e-5)
    spectrum = expected.cfloat()
    expected = torch.istft(spectrum.cdouble(), *options, window.double())
    assert_rows_near(backend.run(ops.istft, spectrum, *options, window), expected, 1e-5, x)


@special
@every_window
def test_one_special_value_stays_in_its_frames(backend, value, n, hop, window):
    x, options = signals(300)[8:11], (n, hop, len(window), window)
    spectrum = torch.stft(x, *options, return_complex=True)
    x[1, 160] = spectrum[1, 0, 3] = value
    for got, expected in [
        (
            backend.run(ops.stft, x, *options, return_complex=True),
            torch.stft(x, *options, return_complex=True),
        ),
        (backend.run(ops.istft, spectrum, *options), torch.istft(spectrum, *options)),
    ]:
        assert torch.equal(got.isfinite(), expected.isfinite())
        assert_rows_near(*(each.masked_fill(~got.isfinite(), 0) for each in (got, expected)), 1e-5)
