"""The cost model, against a published time and against times worked out by hand."""

import pytest
import torch

from tests.simulator.probes import Probe, run

HERTZ, CORES, BANDWIDTH, LAUNCH = 1.8e9, 40, 1.6e12, 3e-6
TILE = 4096


def modelled(kernel, choice, tiles, cores=1):
    _, profile = run(kernel, torch.ones(cores * tiles * TILE), choice, count=tiles * TILE, cores=cores)
    return profile.modelled_seconds - LAUNCH


@pytest.mark.parametrize("share", [16, pytest.param(1, marks=pytest.mark.long)])
def test_calibration_against_the_published_scalar_interleave(share):
    """2^24 float32 pairs took 2900 µs on a 910B3."""
    count = 2**24 // share // CORES // 8 * 8
    parts = torch.randn(2, CORES * count)
    pairs, profile = run("scalar_interleave", parts.flatten(), count=count, cores=CORES)
    assert torch.equal(pairs, parts.T.flatten())
    assert 2900e-6 / 2 < share * profile.modelled_seconds < 2900e-6 * 2


@pytest.mark.parametrize("case, ticks", list(enumerate([2390, 4167, 4167, 2389, 3751, 2390, 3584, 2389])))
def test_calibration_against_the_published_bank_conflicts(case, ticks):
    """Of a 50 MHz timer, on an A2: asc-devkit's example bank_conflict_ub."""
    assert modelled("placed_additions", case, tiles=1) == pytest.approx(ticks / 50e6, rel=0.12)


@pytest.mark.parametrize("blocks_apart, cycles", [(1, 2), (2, 2), (4, 4), (8, 8), (16, 16), (17, 2)])
def test_a_transpose_waits_for_its_fullest_bank_group(blocks_apart, cycles):
    assert modelled("spaced_transposes", blocks_apart, tiles=1) * HERTZ == pytest.approx(
        96 + 8 + 22 + 100 * cycles
    )


def test_one_tile_by_hand():
    allocate, issue, copy, flag, vector = 32, 8, TILE * 4 / 64 + 400, 16, 22 + TILE / 64
    cycles = allocate + issue + copy + flag + vector + flag + copy
    assert modelled("single_buffered", 1, tiles=1) == pytest.approx(cycles / HERTZ)


def test_double_buffering_hides_copies_and_its_absence_shows():
    tiles, passes = 200, 10
    compute, copy = passes * (22 + TILE / 64), TILE * 4 / 64 + 400
    assert modelled("double_buffered", passes, tiles) == pytest.approx(tiles * compute / HERTZ, rel=0.02)
    assert modelled("single_buffered", passes, tiles) == pytest.approx(
        tiles * (compute + copy) / HERTZ, rel=0.03
    )


def test_cores_share_the_memory_bandwidth():
    floor = 2 * CORES * 32 * TILE * 4 / BANDWIDTH
    assert floor <= modelled("double_buffered", 1, tiles=32, cores=CORES) < 1.1 * floor


def test_cores_past_the_chips_wait_their_turn():
    one_wave = modelled("double_buffered", 10, tiles=2, cores=CORES)
    assert modelled("double_buffered", 10, tiles=2, cores=CORES + 1) == pytest.approx(2 * one_wave)


def test_short_pieces_cost_as_much_as_128_bytes():
    short, enough, long = (modelled("load_pieces", size, tiles=2) * HERTZ for size in (32, 128, 4096))
    assert enough == pytest.approx(long)
    assert short - long == pytest.approx(3 * 2 * TILE * 4 / 64)


@pytest.mark.parametrize("tiles, hits", [(2, True), (160, False)])
def test_data_read_again_comes_from_the_l2_if_it_fits(tiles, hits):
    x = torch.empty(CORES * tiles * TILE)
    probe = Probe(x, chip="Ascend910B4")  # 96 MiB of L2, at four times the memory's bandwidth
    for _ in range(2):
        probe.add("load_pieces", None, 4096, tiles * TILE, CORES)
    probe.run()
    cold, warm = (launch.modelled_seconds for launch in probe.profile.launches)
    assert cold - warm == pytest.approx(hits * x.nbytes * (1 / 0.8e12 - 1 / 3.2e12), abs=1e-9)
