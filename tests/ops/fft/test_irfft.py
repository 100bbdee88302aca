import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import torch_ascend_ops as ops
from tests.ops.fft import oracle as oracle
from tests.ops.fft.oracle import METHOD_LENGTHS, NOISE_BOUND, SIGNAL_BOUND, assert_close, noise

irfft = torch.ops.ascend.irfft
pytestmark = pytest.mark.filterwarnings("ignore:ComplexHalf support is experimental")


def check(backend, x, n=None, dim=-1, norm=None, bound=NOISE_BOUND):
    before = x.clone()
    signal = backend.run(irfft, x, n, dim, norm)
    assert signal.dtype == (torch.float64 if x.dtype == torch.complex128 else torch.float32)
    assert_close(signal, oracle.irfft(x, n, dim, norm), bound, dim)
    torch.testing.assert_close(x.cdouble(), before.cdouble(), rtol=0, atol=0, equal_nan=True)


def spectra(*batch, n, dtype=torch.complex64):
    return noise(*batch, n // 2 + 1, dtype=dtype)


@pytest.mark.parametrize(("signals", "n"), oracle.SHAPES)
def test_noise(backend, signals, n):
    check(backend, spectra(signals, n=n), n)


@pytest.mark.parametrize("n", [2, 400, 509, 512, 1009, 1018, 4096, 7 * 509, 16384])
@pytest.mark.parametrize("norm", [None, "forward"])
def test_hard_spectra(backend, n, norm):
    check(backend, oracle.hard_spectra(n), n, norm=norm, bound=SIGNAL_BOUND)


@pytest.mark.parametrize("n", [1, *METHOD_LENGTHS])
@pytest.mark.parametrize("norm", oracle.NORMS)
def test_norms(backend, n, norm):
    check(backend, spectra(2, n=n), n, norm=norm)


@pytest.mark.parametrize("n", METHOD_LENGTHS)
def test_inverts_rfft(backend, n):
    x = noise(5, n)
    assert_close(backend.run(irfft, backend.run(torch.ops.ascend.rfft, x), n), x.double(), 2 * NOISE_BOUND)


@pytest.mark.parametrize("n", [12, 1000])
def test_complex32(backend, n):
    check(backend, spectra(17, n=n, dtype=torch.complex32))


@pytest.mark.parametrize("n", [1, 2, 400, *METHOD_LENGTHS, 65536, 100003])
def test_complex128(backend, n):
    x = spectra(9 if n < 5000 else 1, n=n, dtype=torch.complex128)
    if backend.is_ascend:
        with pytest.raises(TypeError, match="float64"):
            backend.run(irfft, x, n)
    else:
        check(backend, x, n, bound=oracle.FLOAT64_BOUND)


@pytest.mark.parametrize("dim", [0, 1, 2, 3, -1, -2, -4])
@pytest.mark.parametrize("n", [None, 7, 600])
def test_dims(backend, dim, n):
    check(backend, noise(3, 18, 2, 5, dtype=torch.complex64), n, dim)


@pytest.mark.parametrize("n", METHOD_LENGTHS)
def test_layouts(backend, n):
    x = spectra(2, 3, n=n)
    for view in (*oracle.layouts(x).values(), x.conj(), x[:, :1].expand(2, 19, -1)):
        check(backend, view, n)
    check(backend, spectra(2, n=4 * n).unfold(-1, n // 2 + 1, n // 8 + 1), n)


@pytest.mark.parametrize("n", METHOD_LENGTHS)
def test_zero_padding(backend, n):
    for bins in (1, 2, 5, n // 4, n // 2):
        check(backend, spectra(3, n=n).index_fill(1, torch.arange(bins, n // 2 + 1), math.nan)[:, :bins], n)


@pytest.mark.parametrize("n", [1, 2, *METHOD_LENGTHS])
def test_trimmed_bins_and_unused_imaginary_parts_do_not_leak(backend, n):
    x = spectra(3, n=n + 18)
    x[:, n // 2 + 1 :] = complex(math.nan, math.nan)
    x.imag[:, oracle.real_bins(n)] = math.nan
    check(backend, x, n)


@pytest.mark.parametrize("n", [1, 16, *METHOD_LENGTHS])
@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_bad_values_stay_in_their_signal(backend, n, value):
    x = spectra(35, n=n)
    clean = backend.run(irfft, x, n)
    bad = torch.arange(35) % 3 == 1
    x[bad, 0] = x[bad, -1] = complex(value, value)
    signal = backend.run(irfft, x, n)
    assert torch.equal(signal[~bad], clean[~bad])
    assert not signal[bad, 0].isfinite().any()


def test_empty_batch(backend):
    signal = backend.run(irfft, torch.zeros(0, 201, dtype=torch.complex64))
    assert (signal.shape, signal.dtype) == ((0, 400), torch.float32)


@given(
    call=oracle.strided_calls([torch.complex64, torch.complex32], st.integers(2, 20) | st.integers(2, 650)),
    n=st.none() | st.integers(1, 40) | st.integers(1, 1300),
)
def test_any_strided_call(backend, call, n):
    x, dim, norm = call
    check(backend, x, n, dim, norm, SIGNAL_BOUND)


@pytest.mark.long
@pytest.mark.parametrize("first", range(1, 4200, 600))
def test_every_length(backend, first):
    for n in range(first, first + 600):
        check(backend, noise(2, n // 2 + 1, dtype=torch.complex64, seed=n), n)


@pytest.mark.long
@pytest.mark.parametrize("n", [3**12, 7**7, 13**5, 509 * 512, 10**6, 2**20 - 3, 2**20 - 1, 2**20])
def test_longest_signals(backend, n):
    check(backend, spectra(2, n=n), n)
    check(backend, oracle.hard_spectra(n), n, norm="ortho", bound=SIGNAL_BOUND)


@pytest.mark.parametrize("n", [400, 1009, 4096, 65536, 65537])
@pytest.mark.parametrize("value", [1e-37, 1e33])
def test_dividing_by_n_neither_underflows_nor_overflows(backend, n, value):
    bins, samples = torch.full((n // 2 + 1,), value, dtype=torch.cfloat), torch.full((n,), value)
    for got in (backend.run(ops.irfft, bins, n), backend.run(ops.rfft, samples, norm="forward")):
        impulse = np.eye(1, len(got))[0]
        assert np.linalg.norm(got.cdouble().numpy() / value - impulse) <= 1e-5
