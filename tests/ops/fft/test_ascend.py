"""Each of Ascend's methods, whether or not the planner would pick it at a size that runs quickly."""

import dataclasses
import math

import pytest
import torch

import torch_ascend_ops
from tests.conftest import CHIPS
from tests.ops.fft import oracle as oracle
from tests.ops.fft.oracle import NOISE_BOUND, SIGNAL_BOUND, assert_close, noise, windowed_rfft
from torch_ascend_ops.ascend.soc import DEFAULT_SOC, SOCS
from torch_ascend_ops.ascend.tables import CAPACITY_BYTES
from torch_ascend_ops.core.program import Program
from torch_ascend_ops.ops.fft import ascend
from torch_ascend_ops.ops.fft.tiling import planes
from torch_ascend_ops.ops.fft.tiling.methods import Bluestein, CooleyTukey, LongBluestein, WholeDft
from torch_ascend_ops.ops.fft.tiling.plan import plan_passes
from torch_ascend_ops.simulator.device import Numerics, use_numerics

rfft, irfft = torch.ops.ascend.rfft, torch.ops.ascend.irfft

# Every parity of the three radices decides where the mirrored bins and bin n / 2 lie.
RADICES = [(n1, n2, r) for n1 in (6, 7) for n2 in (1, 4, 3) for r in (8, 5)]
RADICES += [(2, 1, 2), (3, 2, 2), (130, 1, 75), (512, 1, 18)]
CONVOLUTIONS = [(21, (2, 1, 16)), (74, (7, 1, 16)), (383, (6, 3, 32)), (3001, (36, 8, 16))]
METHODS = [
    *((math.prod(radices), CooleyTukey(*radices, folded)) for radices in RADICES for folded in (True, False)),
    *((n, Bluestein(*radices, folded)) for n, radices in CONVOLUTIONS for folded in (True, False)),
    (521, WholeDft()),
    (1026, WholeDft()),
    (1301, LongBluestein(48, 3, 16, False)),
]
ONE_OF_EACH = [
    (512, WholeDft()),
    (1024, WholeDft()),
    (1024, CooleyTukey(32, 1, 32, True)),
    (1890, CooleyTukey(14, 9, 15, False)),
    (1009, Bluestein(48, 1, 32, True)),
    (1042, Bluestein(13, 8, 16, False)),
    (1042, LongBluestein(32, 4, 16, False)),
]


@pytest.fixture
def force(replace_planner):
    def force(method, budget=2**30):
        replace_planner(ascend, "plan_transform", lambda transform, _: plan_passes(method, transform, budget))

    return force


def check_both_directions(backend, n, *batch):
    frames, window = noise(*batch, n + 3)[..., 1:, :n], noise(n, seed=1)
    spectrum = backend.run(windowed_rfft, frames, window=window)
    assert_close(spectrum, oracle.rfft(frames.double() * window), NOISE_BOUND)
    assert not spectrum.imag[..., oracle.real_bins(n)].any()
    bins = noise(*batch, n // 2 + 1, dtype=torch.complex64)[..., 1:, :]
    bins.imag[..., oracle.real_bins(n)] = math.nan
    for given in (bins, bins[..., : n // 3 + 1]):
        assert_close(backend.run(irfft, given, n), oracle.irfft(given, n), NOISE_BOUND)


@pytest.mark.parametrize(("n", "method"), METHODS, ids=str)
def test_method(ascend_backend, force, n, method):
    force(method)
    check_both_directions(ascend_backend, n, 3)


@pytest.mark.parametrize(("n", "method"), ONE_OF_EACH[2:], ids=str)
@pytest.mark.parametrize("signals", [3, 12])
def test_batches_larger_than_the_workspace(ascend_backend, force, n, method, signals):
    force(method, budget=signals * 5 * method.n1 * method.span // (1 + isinstance(method, CooleyTukey)))
    check_both_directions(ascend_backend, n, 3, 6)


@pytest.mark.parametrize(("n", "method"), ONE_OF_EACH, ids=str)
@pytest.mark.parametrize("numerics", [Numerics(False, True, -1), Numerics(True, False, 1)], ids=str)
@pytest.mark.parametrize("soc", CHIPS)
def test_bounds_hold_under_every_numeric_switch(force, soc, numerics, n, method):
    force(method)
    x = torch.cat([noise(2, n), oracle.hard_signals(n)])
    bins = torch.cat([noise(2, n // 2 + 1, dtype=torch.complex64), oracle.hard_spectra(n)])
    with torch_ascend_ops.simulate(soc), use_numerics(numerics):
        results = [(rfft(x), oracle.rfft(x)), (irfft(bins, n), oracle.irfft(bins, n))]
    for actual, expected in results:
        assert_close(actual[:2], expected[:2], NOISE_BOUND)
        assert_close(actual, expected, SIGNAL_BOUND)


@pytest.mark.parametrize("n", [400, 1024, 1009])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16], ids=str)
def test_overlapping_frames_are_not_copied_out(n, dtype):
    audio, window = noise(2, 6 * n, dtype=dtype), torch.hann_window(n)
    frames = audio.unfold(-1, n, n // 4)
    with torch_ascend_ops.simulate() as profile:
        spectrum = windowed_rfft(frames, window=window)
    assert_close(spectrum, oracle.rfft(frames.double() * window), NOISE_BOUND)
    copied = sum(launch.bytes_written for launch in profile.launches if launch.unit == "torch")
    assert copied <= (0 if dtype == torch.float32 else 4 * audio.numel())


@pytest.mark.long
@pytest.mark.parametrize("n", [400, 512, 1000, 1023, 1024, 4095, 4096, 48000, 65536])
def test_large_batches_reach_a_fifth_of_the_memory_floor_in_the_model(n):
    x = noise(2**24 // n, n)
    with torch_ascend_ops.simulate("Ascend910B3") as forward:
        bins = rfft(x)
    with torch_ascend_ops.simulate("Ascend910B3") as inverse:
        back = irfft(bins, n)
    assert_close(bins, oracle.rfft(x), NOISE_BOUND)
    assert_close(back, oracle.irfft(bins, n), NOISE_BOUND)
    for profile in (forward, inverse):
        assert (x.nbytes + bins.nbytes) / 1.6e12 >= 0.2 * profile.modelled_seconds
        assert profile.workspace_bytes <= 4 * x.nbytes


@pytest.mark.parametrize(("n", "method"), [*METHODS[:-1:3], METHODS[-1], (100, WholeDft())], ids=str)
@pytest.mark.parametrize("dtype", [torch.float32, torch.complex64], ids=str)
def test_two_sided_method(ascend_backend, force, n, method, dtype):
    if isinstance(method, CooleyTukey):
        method = dataclasses.replace(method, parts=1 + dtype.is_complex)
    elif isinstance(method, Bluestein):
        method = dataclasses.replace(method, n1=2 * method.n1)
    force(method)
    x = noise(3, n + 1, dtype=dtype)
    for name, given in [("fft", x[:, 1:]), ("ifft", x[:, : n // 3 + 1])]:
        got = ascend_backend.run(getattr(torch_ascend_ops, name), given, n)
        assert_close(got, oracle.transform(name, given, n), NOISE_BOUND)


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
@pytest.mark.parametrize("dim", [(0,), (1,), (1, 2), (2, 1), (0, 2), (0, 1, 2)], ids=str)
def test_no_axis_needs_a_copy_by_pytorch(name, dim):
    x = noise(5, 521, 18, dtype=torch.float32 if name == "rfftn" else torch.complex64)
    with torch_ascend_ops.simulate() as profile:
        got = getattr(torch_ascend_ops, name)(x, dim=dim)
    assert_close(got, oracle.transform(name, x, None, dim), oracle.SEVERAL_BOUND, dim)
    assert {launch.unit for launch in profile.launches} == {"cube", "vector"}


@pytest.mark.parametrize("name", ["fft2", "rfft2", "irfft2"])
def test_small_planes_take_two_products_a_slab(replace_planner, name):
    x = noise(2, 6, 24, 16, dtype=torch.float32 if name == "rfft2" else torch.complex64)
    expected = oracle.transform(name, x)
    room = expected.nbytes // (2 * 4)  # three planes
    replace_planner(ascend, "_SLABS_IN_L2", SOCS[DEFAULT_SOC].l2_bytes // room)
    with torch_ascend_ops.simulate() as profile:
        assert_close(getattr(torch_ascend_ops, name)(x), expected, oracle.SEVERAL_BOUND, (-2, -1))
    assert [launch.unit for launch in profile.launches] == ["cube"] * 8
    assert profile.workspace_bytes <= 2 * room


@pytest.mark.parametrize("name", ["fft2", "ifft2", "rfft2", "irfft2"])
@pytest.mark.parametrize(
    "shape, stages", [((3, 35, 9), 2), ((2, 40, 300), 2), ((2, 21, 270), 1), ((19, 6, 7), 0)], ids=str
)
def test_plane_methods(ascend_backend, replace_planner, name, shape, stages):
    chosen = []
    every = planes._Planes.methods

    def methods(self):
        chosen.append(next(steps for steps in every(self) if len(steps) == stages + 1))
        return chosen[-1:]

    replace_planner(planes._Planes, "methods", methods)
    replace_planner(planes._Planes, "seconds_axis_by_axis", lambda *_: math.inf)
    replace_planner(ascend, "plan_planes", planes.plan_planes.__wrapped__)
    x = noise(*shape, dtype=torch.float32 if name == "rfft2" else torch.complex64)
    got = ascend_backend.run(getattr(torch_ascend_ops, name), x, norm="ortho")
    assert_close(got, oracle.transform(name, x, None, (-2, -1), "ortho"), oracle.SEVERAL_BOUND, (-2, -1))
    assert chosen


@pytest.mark.long
@pytest.mark.parametrize("soc", CHIPS)
@pytest.mark.parametrize("name", ["rfft", "irfft", "fft"])
@pytest.mark.parametrize("n", [1_323_000, 2**21 - 9, 509 * 8192, 2**22 - 3, 2**22])
def test_the_longest_lengths_keep_the_bounds_and_fit_the_table_cache(replace_planner, soc, name, n):
    used, add = set(), Program.constant
    replace_planner(Program, "constant", lambda program, table: used.add(table) or add(program, table))
    dtype, length = torch.float32 if name == "rfft" else torch.complex64, n // 2 + 1 if name == "irfft" else n
    x = torch.stack([noise(length, dtype=dtype), torch.full((length,), 0.1, dtype=dtype)])
    with torch_ascend_ops.simulate(soc):
        got = getattr(torch_ascend_ops, name)(x, n)
    expected = oracle.irfft(x, n) if name == "irfft" else oracle.transform(name, x, n)
    assert_close(got[:1], expected[:1], NOISE_BOUND)
    assert_close(got, expected, SIGNAL_BOUND)
    assert 0 < sum(table.build(*table.arguments).nbytes for table in used) <= 0.9 * CAPACITY_BYTES


@pytest.mark.parametrize("name", ["fft2", "rfft2", "irfft2"])
@pytest.mark.parametrize("size", [(3, 9), (8, 4)], ids=str)
def test_tiny_planes_take_one_product_when_trimmed_or_padded(name, size):
    x = noise(300, 5, 4, dtype=torch.float32 if name == "rfft2" else torch.complex64)[
        :, : size[0]
    ].contiguous()
    with torch_ascend_ops.simulate() as profile:
        got = getattr(torch_ascend_ops, name)(x[..., :3].contiguous(), size)
    assert_close(got, oracle.transform(name, x[..., :3], size, (-2, -1)), oracle.SEVERAL_BOUND, (-2, -1))
    assert len(profile.launches) == 1


@pytest.mark.parametrize("name", ["fft", "rfft"])
def test_many_tiny_matrices_are_transposed_together(ascend_backend, name):
    x = noise(1001, 5, 3, dtype=torch.float32 if name == "rfft" else torch.complex64)
    got = ascend_backend.run(getattr(torch_ascend_ops, name), x, dim=1)
    assert_close(got, oracle.transform(name, x, None, 1), NOISE_BOUND, (1, 2))
