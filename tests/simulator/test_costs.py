"""The cost model, against times worked out by hand."""

import pytest
import torch

from tests.simulator.probes import CHIP_910B, Probe, run
from torch_ascend_ops.ascend import costs
from torch_ascend_ops.ascend.soc import SOCS

HERTZ, CORES, BANDWIDTH = 1.8e9, 40, 1.6e12 * costs.MEMORY_SHARE_2201
TILE = 4096


def modelled(kernel, choice, tiles, cores=1):
    _, profile = run(kernel, torch.ones(cores * tiles * TILE), choice, count=tiles * TILE, cores=cores)
    return profile.modelled_seconds - SOCS[CHIP_910B].launch_seconds(1)


@pytest.mark.parametrize("blocks_apart, cycles", [(1, 2), (2, 2), (4, 4), (8, 8), (16, 16), (17, 2)])
def test_a_transpose_waits_for_its_fullest_bank_group(blocks_apart, cycles):
    assert modelled("spaced_transposes", blocks_apart, tiles=1) * HERTZ == pytest.approx(
        96 + 8 + 22 + 100 * cycles
    )


def test_reading_a_flag_waits_for_the_l2():
    assert modelled("cached_flag", 0, tiles=1) * HERTZ == pytest.approx(400 + 3)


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
    floor = CORES * 128 * TILE * 4 / BANDWIDTH  # the output stays in the L2
    assert floor <= modelled("double_buffered", 1, tiles=128, cores=CORES) < 1.15 * floor


def test_cores_past_the_chips_wait_their_turn():
    one_wave = modelled("double_buffered", 2000, tiles=1, cores=CORES)
    assert 1.85 < modelled("double_buffered", 2000, tiles=1, cores=CORES + 1) / one_wave < 2


def test_short_pieces_cost_as_much_as_128_bytes():
    short, enough, long = (modelled("load_pieces", size, tiles=2) * HERTZ for size in (32, 128, 4096))
    assert enough == pytest.approx(long)
    assert short - long == pytest.approx(3 * 2 * TILE * 4 / 64)


@pytest.mark.parametrize("tiles, hits", [(2, True), (160, False)])
def test_data_read_again_comes_from_the_l2_if_it_fits(tiles, hits):
    x = torch.empty(CORES * tiles * TILE)
    probe = Probe(x, chip="Ascend910B4")  # 96 MiB of L2
    for _ in range(2):
        probe.add("load_pieces", None, 4096, tiles * TILE, CORES)
    probe.run()
    cold, warm = (launch.modelled_seconds for launch in probe.profile.launches)
    from_memory, through_port = x.nbytes / (0.8e12 * costs.MEMORY_SHARE_2201), tiles * TILE * 4 / 64 / 1.5e9
    assert cold - warm == pytest.approx(hits * (from_memory - through_port), abs=2e-7)
