"""The signals that people really have, with and without the block."""

import math

import pytest
import torch

import torch_ascend_ops as ours
from tests.ops.linearised import as_real, in_double
from tests.ops.structured import assert_rows_near, signals

from .differential import compare, taken

WINDOW = torch.hann_window(48)


def spectra(x):
    return torch.view_as_complex(torch.stack((x, x.flip(1).nan_to_num(0, 0, 0)), -1))


# Each keeps the rows of its argument apart.
PROGRAMS = {
    "rfft": torch.fft.rfft,
    "fft": lambda x: torch.fft.fft(x, 521, norm="ortho"),
    "irfft": lambda x: torch.fft.irfft(spectra(x), 599),
    "hfft": lambda x: torch.fft.hfft(spectra(x)),
    "ihfft": torch.fft.ihfft,
    "rfft2": lambda x: torch.fft.rfft2(x.view(-1, 15, 20)),
    "ifft2": lambda x: torch.fft.ifft2(spectra(x).view(-1, 15, 20)),
    "stft": lambda x: torch.stft(x, 64, 16, 48, WINDOW, return_complex=True),
    "istft": lambda x: torch.istft(spectra(x).view(-1, 25, 12), 48, 12, 48, WINDOW),
    "remainder": lambda x: x % torch.tensor([1, -0.1, 2 * math.pi]).repeat(100),
    "remainder by the signals": lambda x: torch.tensor(7.5) % (x + 0.3),
    "complex": lambda x: torch.complex(x, -x),
}
every_program = pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS.keys())


def with_and_without(function):
    with ours.accelerate() as calls:
        got = function()
    assert taken(calls)
    return got, function()


@every_program
def test_results_and_gradients(backend, program):
    x = signals(300).requires_grad_()
    got, expected = with_and_without(lambda: program(x.detach()))
    assert_rows_near(got, in_double(expected), 1e-5)
    weights = torch.randn(as_real(expected).shape)
    got, expected = with_and_without(lambda: torch.autograd.grad(as_real(program(x)), x, weights)[0])
    assert_rows_near(got, expected.double(), 1e-5)


@every_program
def test_one_special_value_in_a_signal(backend, program):
    """The order of a sum decides between infinity and NaN, so only finiteness must agree."""
    x = signals(300)
    x[8, 5], x[10, 5] = math.nan, -math.inf
    got, expected = with_and_without(lambda: program(x))
    assert torch.equal(got.isfinite(), expected.isfinite())
    got, expected = (each.masked_fill(~each.isfinite(), 0) for each in (got, expected))
    assert_rows_near(got, in_double(expected), 1e-5)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("width, length", [(12, None), (9, 4100), (12, 9003)])
def test_planned_short_time_calls_give_the_bits_of_the_general_steps(dtype, width, length):
    x, window = torch.randn(2, 9000, dtype=dtype), torch.rand(2 * width, dtype=dtype)[::2].add_(1)
    framing, both_sides = (12, 5, width, window), torch.randn(2, 12, 1801, dtype=dtype.to_complex())

    def program(module):
        spectrum = module.stft(x, *framing, return_complex=True)
        inverses = (spectrum, False), (both_sides, False), (both_sides, True)
        whole = [module.stft(z, *framing, onesided=False, return_complex=True) for z in (x, both_sides[0])]
        signals = [module.istft(z, *framing, length=length, return_complex=c) for z, c in inverses]
        return [spectrum, *whole, *signals]

    assert taken(compare(lambda: program(torch))) == {"torch.stft": 3, "torch.istft": 3}
    with ours.accelerate():
        planned = program(torch)
    assert all(map(torch.equal, planned, program(ours)))


def test_a_planned_istft_checks_each_window():
    spectrum = torch.randn(5, 6, dtype=torch.complex64)
    assert taken(compare(lambda: torch.istft(spectrum, 8, 4, window=torch.ones(8))))
    compare(lambda: torch.istft(spectrum, 8, 4, window=torch.eye(8)[0]), fails=True)
