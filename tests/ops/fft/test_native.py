"""What only the native transforms have: lanes, radices, three drivers, threads and a plan cache."""

import ctypes
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from tests.ops.fft import oracle as oracle
from tests.ops.fft.oracle import FLOAT64_BOUND, NOISE_BOUND, assert_close, noise
from torch_ascend_ops import fft, fftn, ifft, ifftn, irfft, irfftn, rfft, rfftn

BOUNDS = {torch.float32: NOISE_BOUND, torch.float64: FLOAT64_BOUND}
in_both_precisions = pytest.mark.parametrize("dtype", BOUNDS, ids=str)

# (signals, n) that reach each driver and algorithm, with enough work for several threads.
DRIVERS = {
    "across lanes": (4099, 30),
    "across lanes, odd": (331, 225),
    "across lanes, prime": (96, 1009),
    "across lanes, chirp pass": (160, 2 * 211),
    "interlaced": (21, 4096),
    "interlaced, overlapping squares": (7, 400),
    "interlaced, radices that are not joined": (3, 16 * 7 * 11 * 3),
    "split": (1, 1 << 17),
    "split, odd": (5, 3**10),
    "split, short": (1, 2310),
    "chirp split": (1, 40009),
    "chirp split, even": (2, 2 * 20011),
}
on_every_driver = pytest.mark.parametrize(("signals", "n"), DRIVERS.values(), ids=DRIVERS)


def bits(tensor):
    return tensor.view(torch.uint8)


def check_both_ways(x, n=None, dim=1):
    n = n or x.shape[dim]
    assert_close(rfft(x, n, dim), oracle.rfft(x, n, dim), BOUNDS[x.dtype], dim)
    spectrum = torch.complex(x, x.flip(dim))
    assert_close(irfft(spectrum, n, dim), oracle.irfft(spectrum, n, dim), BOUNDS[x.dtype], dim)


@in_both_precisions
@on_every_driver
def test_same_bits_for_every_thread_count(signals, n, dtype):
    x = noise(signals, n, dtype=dtype)
    torch.set_num_threads(1)
    check_both_ways(x)
    spectrum = rfft(x, n, 1)
    samples = irfft(spectrum, n, 1)
    for threads in (2, 3, 7):
        torch.set_num_threads(threads)
        assert torch.equal(bits(rfft(x, n, 1)), bits(spectrum))
        assert torch.equal(bits(irfft(spectrum, n, 1)), bits(samples))


@on_every_driver
def test_window_on_overlapping_frames(signals, n):
    hop = n // 4 + 1
    audio, window = noise(2, 2 * (n + (signals - 1) * hop)), noise(n, seed=1)
    for signal in (audio[:, : audio.shape[1] // 2], audio[:, ::2]):
        frames = signal.unfold(1, n, hop)
        assert_close(oracle.windowed_rfft(frames, window), oracle.rfft(frames.double() * window), NOISE_BOUND)


@on_every_driver
def test_padding_ends_anywhere_in_a_vector(signals, n):
    x = noise(min(signals, 32), n)
    for length in (1, 9, n // 4 + 3, n // 2 - 1, n // 2, n - 1):
        check_both_ways(x[:, :length], n)


@on_every_driver
def test_strided_signals(signals, n):
    check_both_ways(noise(signals, 2 * n)[:, ::2])
    check_both_ways(noise(n, signals + 1), dim=0)


@on_every_driver
def test_real_bins(signals, n):
    spectrum = rfft(noise(signals, n), n, 1)
    real_bins = oracle.real_bins(n)
    assert not bits(spectrum.imag[:, real_bins].contiguous()).any()  # -0 would turn a phase of pi into -pi
    samples = irfft(spectrum, n, 1)
    spectrum.imag[:, real_bins] = math.nan
    assert torch.equal(irfft(spectrum, n, 1), samples)


@on_every_driver
def test_neighbours_do_not_change_a_signal(signals, n):
    x = noise(signals + 2, n)
    alone = rfft(x, n, 1)[1]
    x[0] = math.nan
    x[2:] *= 1e30
    assert torch.equal(rfft(x, n, 1)[1], alone)


@in_both_precisions
@pytest.mark.parametrize("n", [3, 16, 18])
def test_groups_straddle_batch_dimensions(n, dtype):
    for count in range(1, 50):
        check_both_ways(noise(3, count + 1, n, dtype=dtype)[:, 1:], dim=2)
        check_both_ways(noise(3, n, count, dtype=dtype), dim=1)


@in_both_precisions
@pytest.mark.parametrize("radix", [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 15, 17, 19, 47, 61, 101, 103, 139])
def test_each_radix_first_and_after_another(radix, dtype):
    for n in (radix, 2 * radix, 3 * radix, radix**2, 2 * radix**2, 2 * 107 * radix):
        check_both_ways(noise(16, n, dtype=dtype))


@in_both_precisions
def test_every_height_of_an_interlaced_signal(dtype):
    for n in range(112, 1300, 8):
        check_both_ways(noise(1, n, dtype=dtype))


@in_both_precisions
@pytest.mark.parametrize("is_complex", [False, True])
def test_short_two_sided_transforms_of_a_batch_that_leaves_lanes_spare(is_complex, dtype):
    bound = FLOAT64_BOUND if dtype == torch.float64 else NOISE_BOUND
    for n in [*range(1, 130), *range(132, 520, 4)]:
        x = torch.randn(67, n + n % 3 - 1 or 1, dtype=dtype.to_complex() if is_complex else dtype)
        for ours, theirs in ((fft, np.fft.fft), (ifft, np.fft.ifft)):
            expected = theirs(x.numpy().astype(np.complex128), n)
            assert np.linalg.norm(ours(x, n).numpy() - expected) <= bound * np.linalg.norm(expected), n


@in_both_precisions
@pytest.mark.parametrize(
    ("shape", "dims"),
    [
        *[
            (plane, (1, 2))
            for plane in [(2, 2), (1, 5), (5, 1), (8, 8), (7, 9), (12, 15), (3, 103), (103, 4), (2, 206)]
        ],
        ((30, 16), (1, 2)),
        ((3, 4, 5), (1, 2, 3)),
        ((6, 3, 4), (1, 3)),
        ((6, 5, 2), (1, 2)),
        ((4, 6), (2, 1)),
        ((2, 3, 2, 3, 2), (1, 2, 3, 4, 5)),
        ((2, 2, 3, 2, 3, 2), (1, 2, 3, 4, 5, 6)),
        # These are too large for one lane. Their columns come in whole vectors, in pairs, or alone.
        *[((20, 12, columns), (1, 2)) for columns in (48, 22, 9)],
    ],
    ids=str,
)
def test_a_batch_of_small_slabs(shape, dims, dtype):
    bound = FLOAT64_BOUND if dtype == torch.float64 else NOISE_BOUND
    z = torch.randn(19, *shape, dtype=dtype.to_complex())
    z[3].view(-1)[0] = math.nan
    real, others = z.real.contiguous(), [i for i in range(19) if i != 3]
    for ours, x, norm in (
        (fftn, z, None),
        (ifftn, z, "ortho"),
        (rfftn, real, "forward"),
        (fftn, real, "ortho"),
        (ifftn, real, None),
    ):
        expected = getattr(np.fft, ours.__name__)(x[others].numpy() * np.ones(1), axes=dims, norm=norm)
        got = ours(x, None, dims, norm)
        assert np.linalg.norm(got[others].numpy() - expected) <= bound * np.linalg.norm(expected)
        assert got[3].isnan().any()


@pytest.mark.parametrize("transform", [fftn, rfftn, irfftn])
@pytest.mark.parametrize("lengths", [(4, 3), (1, 130), (130, 1), (1, 1)], ids=str)
def test_a_batch_of_short_dimensions_with_gaps_between_them(transform, lengths):
    x = torch.randn(50, 4, 3, 4, 3, dtype=torch.complex64 if transform is irfftn else torch.float32)[
        :, :3, :2
    ]
    wide = x.numpy().astype(complex if x.is_complex() else float)
    expected = getattr(np.fft, transform.__name__)(wide, lengths, (3, 4))
    got = transform(x, lengths, (3, 4)).numpy()
    assert np.linalg.norm(got - expected) <= NOISE_BOUND * np.linalg.norm(expected)


@pytest.mark.parametrize("transform", [fftn, rfftn])
@pytest.mark.parametrize("planes", [3, 32])
def test_the_mean_of_a_huge_plane_does_not_overflow(transform, planes):
    x = torch.full((planes, 28, 28), 1e36, dtype=torch.complex64 if transform is fftn else torch.float32)
    spectrum = transform(x, None, (1, 2), "forward") / 1e36
    expected = torch.zeros_like(spectrum)
    expected[:, 0, 0] = 1
    torch.testing.assert_close(spectrum, expected, rtol=0, atol=1e-6)


@in_both_precisions
@pytest.mark.parametrize("signals", [1, 16])
def test_consecutive_lengths(signals, dtype):
    for n in (*range(120, 140), *range(4090, 4102)):
        check_both_ways(noise(signals, n, dtype=dtype))


def allocated_bytes():
    class Mallinfo(ctypes.Structure):
        _fields_ = [("fields", ctypes.c_uint * 10)]

    mallinfo = ctypes.CDLL(None).mallinfo
    mallinfo.restype = Mallinfo
    fields = mallinfo().fields
    return fields[4] + fields[7]  # mapped, and in the heap


def test_plan_cache_is_bounded_in_bytes():
    primes = [n for n in range(500_001, 500_300, 2) if all(n % d for d in range(3, 710, 2))]
    assert len(primes) >= 16  # with about 10 MB of tables each
    before = allocated_bytes()
    for n in primes:
        rfft(torch.ones(1), n, 0)
    assert allocated_bytes() - before < 66 << 20


def test_workers_keep_no_scratch():
    n = 1 << 20  # with 4 MB of scratch a thread
    signals = torch.ones(8, n)
    rfft(signals[:1], n, 1)
    torch.set_num_threads(8)
    before = allocated_bytes()
    rfft(signals, n, 1)
    assert allocated_bytes() - before < 2 << 20


def test_plans_are_evicted_while_other_threads_use_them():
    def transform(thread):
        torch.set_num_threads(1)
        for n in range(200 + thread % 4, 700, 4):
            x = noise(1, n)
            assert_close(rfft(x, n, 1), oracle.rfft(x), NOISE_BOUND)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(transform, range(8)))


@pytest.mark.long
@pytest.mark.parametrize("n", [(1 << 23) + 9, 1 << 24, 2053 * 2063, 2 * 4194319])
def test_signals_too_long_for_a_lane(n):
    check_both_ways(noise(1, n))
