import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.ops.fft import oracle as oracle
from tests.ops.fft.oracle import METHOD_LENGTHS, NOISE_BOUND, SIGNAL_BOUND, assert_close, noise

rfft = torch.ops.ascend.rfft
DTYPES = [
    torch.float32,
    torch.float16,
    torch.bfloat16,
    torch.int8,
    torch.uint8,
    torch.int16,
    torch.int32,
    torch.int64,
]


def check(backend, x, n=None, dim=-1, norm=None, bound=NOISE_BOUND):
    before = x.clone()
    spectrum = backend.run(rfft, x, n, dim, norm)
    assert spectrum.dtype == (torch.complex128 if x.dtype == torch.float64 else torch.complex64)
    assert_close(spectrum, oracle.rfft(x, n, dim, norm), bound, dim)
    real_bins = oracle.real_bins(x.size(dim) if n is None else n)
    assert not spectrum.movedim(dim, -1)[..., real_bins].imag.any()
    torch.testing.assert_close(x, before, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize(("signals", "n"), oracle.SHAPES)
def test_noise(backend, signals, n):
    check(backend, noise(signals, n))


@pytest.mark.parametrize("n", [2, 400, 509, 512, 1009, 1018, 4096, 7 * 509, 16384])
@pytest.mark.parametrize("norm", [None, "ortho"])
def test_hard_signals(backend, n, norm):
    check(backend, oracle.hard_signals(n), norm=norm, bound=SIGNAL_BOUND)


@pytest.mark.parametrize("n", [1, *METHOD_LENGTHS])
@pytest.mark.parametrize("norm", oracle.NORMS)
def test_norms(backend, n, norm):
    check(backend, noise(2, n), norm=norm)


@pytest.mark.parametrize("n", [12, 1000])
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_dtypes(backend, dtype, n):
    check(backend, noise(17, n, dtype=dtype))


@pytest.mark.parametrize("n", [1, 2, 400, *METHOD_LENGTHS, 65536, 100003])
def test_float64(backend, n):
    x = noise(9 if n < 5000 else 1, n, dtype=torch.float64)
    if backend.is_ascend:
        with pytest.raises(TypeError, match="float64"):
            backend.run(rfft, x)
    else:
        check(backend, x, bound=oracle.FLOAT64_BOUND)


@pytest.mark.parametrize("dim", [0, 1, 2, 3, -1, -2, -4])
@pytest.mark.parametrize("n", [None, 7, 600])
def test_dims(backend, dim, n):
    check(backend, noise(3, 18, 1, 5), n, dim)


@pytest.mark.parametrize("n", METHOD_LENGTHS)
def test_layouts(backend, n):
    for x in oracle.layouts(noise(2, 3, n)).values():
        check(backend, x)


@pytest.mark.parametrize("n", METHOD_LENGTHS)
def test_overlapping_and_expanded_rows(backend, n):
    audio = noise(2, 5 * n + 1)
    check(backend, audio.unfold(-1, n, n // 4 + 1))
    check(backend, audio[0, : n + 20].unfold(-1, n, 1))
    check(backend, audio[:, None, :n].expand(2, 19, n))
    check(backend, audio[:, :1].expand(2, n), bound=SIGNAL_BOUND)


@pytest.mark.parametrize("n", [1, 400, 512, *METHOD_LENGTHS, 6000])
def test_windowed_frames(backend, n):
    window = noise(n, seed=1)
    for frames in (noise(n), noise(2, 5 * n).unfold(-1, n, n // 4 + 1), noise(17, 3, n)[:, :2]):
        spectrum = backend.run(oracle.windowed_rfft, frames, window=window)
        assert_close(spectrum, oracle.rfft(frames.double() * window), NOISE_BOUND)


@pytest.mark.parametrize("n", METHOD_LENGTHS)
def test_zero_padding(backend, n):
    for length in (1, 7, n // 2, n - 1):
        check(backend, noise(3, n).index_fill(1, torch.arange(length, n), math.nan)[:, :length], n)


@pytest.mark.parametrize("n", METHOD_LENGTHS)
def test_trimmed_samples_do_not_leak(backend, n):
    x = noise(3, n + 9)
    x[:, n:] = math.nan
    check(backend, x, n)


@pytest.mark.parametrize("n", [1, 16, *METHOD_LENGTHS])
@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_bad_values_stay_in_their_signal(backend, n, value):
    x = noise(35, n)
    clean = backend.run(rfft, x)
    bad = torch.arange(35) % 3 == 1
    x[bad, 0] = x[bad, -1] = value
    spectrum = backend.run(rfft, x)
    assert torch.equal(spectrum[~bad], clean[~bad])
    assert not spectrum[bad, 0].isfinite().any()


@pytest.mark.parametrize(("shape", "dim", "expected"), [((0, 400), -1, (0, 201)), ((6, 0, 2), 0, (4, 0, 2))])
def test_empty_batch(backend, shape, dim, expected):
    spectrum = backend.run(rfft, torch.zeros(shape), None, dim)
    assert (spectrum.shape, spectrum.dtype) == (expected, torch.complex64)


@pytest.mark.parametrize("repeats", [1, 64, 1000])
def test_reported_half_input_and_trimmed_samples(backend, repeats):
    expected = torch.tensor([10, -2 + 2j, -2]).repeat(repeats, 1)
    half = torch.tensor([1, 2, 3, 4], dtype=torch.bfloat16).repeat(repeats, 1)
    assert torch.equal(backend.run(rfft, half), expected)
    longer = torch.tensor([1.0, 2, 3, 4, 9, 9]).repeat(repeats, 1)
    assert torch.equal(backend.run(rfft, longer, 4), expected)


def test_reported_first_dim_of_a_transposed_input(backend):
    check(backend, noise(10, 6, 3).transpose(0, 2), dim=0)


LENGTHS = st.integers(1, 40) | st.integers(1, 1300)


@given(call=oracle.strided_calls(DTYPES, LENGTHS), n=st.none() | LENGTHS)
def test_any_strided_call(backend, call, n):
    x, dim, norm = call
    check(backend, x, n, dim, norm, SIGNAL_BOUND)


@pytest.mark.long
@pytest.mark.parametrize("first", range(1, 4200, 600))
def test_every_length(backend, first):
    for n in range(first, first + 600):
        check(backend, noise(2, n, seed=n))


@pytest.mark.long
@pytest.mark.parametrize("n", [3**12, 7**7, 13**5, 509 * 512, 10**6, 2**20 - 3, 2**20 - 1, 2**20])
def test_longest_signals(backend, n):
    check(backend, noise(2, n))
    check(backend, oracle.hard_signals(n), norm="ortho", bound=SIGNAL_BOUND)


@pytest.mark.long
@pytest.mark.parametrize("n", METHOD_LENGTHS)
def test_signals_more_than_two_to_the_31_elements_apart(backend, n):
    x = torch.empty_strided((2, n), (2**31 + 3, 1)).copy_(noise(2, n))
    assert_close(backend.run(rfft, x), oracle.rfft(x.contiguous()), NOISE_BOUND)
