"""Ascend's two methods for solveh_banded, whether or not the planner would pick them at a small size."""

import dataclasses
import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import torch_ascend_ops as ops
from tests.ascend.tiles import socs
from tests.conftest import CHIPS
from torch_ascend_ops.ascend.soc import DEFAULT_SOC, SOCS
from torch_ascend_ops.ascend.structs import pack
from torch_ascend_ops.ops.band.tiling import pieces
from torch_ascend_ops.ops.band.tiling import solve as lanes
from torch_ascend_ops.ops.band.tiling.solve import Systems, plan_slab, slab_matrices
from torch_ascend_ops.simulator.device import Numerics, use_numerics

from .oracle import definite, relative_error, ssbmv

every_chip = pytest.mark.parametrize("chip", CHIPS)


@pytest.fixture
def solve(chip, replace_planner):
    """Returns the solution, and whether it was found in natural order."""

    def solve(a, b, upper=False, in_pieces=True):
        replace_planner(pieces, "are_faster", lambda *_: in_pieces)
        with ops.simulate(chip) as profile:
            x = ops.solveh_banded(a, b, upper=upper)
        return x, any(each.bytes_written for each in profile.launches if "band_factor" in each.kernel)

    return solve


def penalised(n, order, weight):
    """The lower band of I + weight DᵀD, where D takes differences of this order: Whittaker's smoother."""
    stencil = [(-1) ** i * math.comb(order, i) for i in range(order + 1)]
    a = torch.zeros(order + 1, n, dtype=torch.float64)
    for i in range(order + 1):
        for d in range(order + 1 - i):
            a[d, i : n - order + i] += weight * stencil[i] * stencil[i + d]
    a[0] += 1
    return a.float()


def backward_error(a, x, b):
    """The largest residual over its row's |A| |x| + |b|, with x at its largest."""
    sizes = ssbmv(a.abs(), x.abs().amax(-1, keepdim=True).expand_as(x), upper=False) + b.abs()
    return ((ssbmv(a, x, upper=False) - b).abs() / sizes).max().item()


@every_chip
@pytest.mark.parametrize("in_pieces", [True, False])
@pytest.mark.parametrize(
    "n, k, of_a, of_b, upper",
    [
        (1, 0, (), (), True),
        (3, 2, (2,), (2,), False),
        (500, 0, (3,), (3,), True),
        (1024, 1, (), (), False),
        (1025, 2, (3,), (2, 1), True),
        (997, 3, (2, 1), (3,), False),
        (90, 2, (70,), (70,), True),
        (260, 9, (), (2,), True),
        (70, 32, (), (), False),
    ],
    ids=str,
)
def test_each_method(solve, in_pieces, n, k, of_a, of_b, upper):
    a, b = definite(n, k, upper, of_a), torch.randn(*of_b, n)
    x, in_natural_order = solve(a, b, upper, in_pieces)
    assert relative_error(ssbmv(a, x, upper=upper), b.double().expand(x.shape)) <= 2e-6
    assert in_natural_order != in_pieces


@every_chip
def test_every_number_of_pieces_and_lanes(solve, chip, replace_planner):
    a, b = definite(150, 3, True, (3,)), torch.randn(3, 150)
    plans = list(pieces.piece_plans(pieces.PiecesTiling(150, 0, 3, 1, 3, 0, 3, True), SOCS[chip]))
    assert {plan.pieces.tiling.levels for plan in plans} == set(range(7))
    for plan in plans:
        replace_planner(pieces, "plan_slabs", lambda *_, only=plan: [only])
        x, in_natural_order = solve(a, b, True)
        assert relative_error(ssbmv(a, x), b.double()) <= 2e-6 and not in_natural_order


@every_chip
@pytest.mark.parametrize("bad", [None, 0, 4])
def test_a_doubt_in_any_slab_is_settled(solve, replace_planner, bad):
    replace_planner(pieces, "_SLABS_IN_L2", 3 * SOCS[DEFAULT_SOC].l2_bytes // 14336)
    a, b = definite(100, 2, False, (5,)), torch.randn(5, 100)
    assert len(list(pieces.plan_slabs(Systems(100, 2, False, 5, 1, 100, 100), SOCS[DEFAULT_SOC]))) > 1
    good = [entry for entry in range(5) if entry != bad]
    if bad is not None:
        a[bad, 0, 50] = -1
    x, in_natural_order = solve(a, b)
    assert in_natural_order == (bad is not None) and x.isnan().sum() == 100 * in_natural_order
    assert backward_error(a[good], x[good], b[good]) < 2e-7


@every_chip
@pytest.mark.parametrize("numerics", [Numerics(False, True, -1), Numerics(True, False, 1)], ids=str)
@pytest.mark.parametrize("order, weight", [(1, 1e5), (2, 1600), (2, 5e4), (3, 1e4), (6, 300)])
def test_ill_conditioned_smoothers_keep_choleskys_backward_error(solve, numerics, order, weight):
    a, b = penalised(2000, order, weight), torch.stack([torch.randn(2000), torch.randn(2000).cumsum(0)])
    with use_numerics(numerics):
        x, in_natural_order = solve(a, b)
    assert backward_error(a, x, b) < 3e-7 and not in_natural_order


@every_chip
@pytest.mark.parametrize("scale", [1, 0.1, -3])
@pytest.mark.parametrize("n", [50, 3001])
def test_a_long_singular_chain_is_nan(solve, n, scale):
    """Only in natural order is its last pivot exactly zero."""
    a = torch.tensor([[2.0 * abs(scale)], [-scale]]).repeat(1, n)
    a[0, 0] = a[0, -1] = abs(scale)
    assert solve(a, torch.randn(n))[0].isnan().all()


@every_chip
@pytest.mark.parametrize("in_pieces", [True, False])
@pytest.mark.parametrize("of_a, of_b", [(1e-37, 1e-37), (1e-37, 1e-20), (1, 1e-37), (3e38, 1e37)])
@pytest.mark.parametrize("sides", [1, 9])
def test_subnormal_elements_keep_their_digits(solve, in_pieces, of_a, of_b, sides):
    a, b = definite(100, 3, False) / 9 * of_a, torch.randn(sides, 100) * of_b
    assert backward_error(a, solve(a, b, in_pieces=in_pieces)[0], b) < 3e-7


@pytest.mark.long
@every_chip
@pytest.mark.parametrize("n, k, batch", [(10**6, 2, 1), (10**4, 2, 8), (50001, 8, 3), (20000, 32, 1)])
def test_long_systems(chip, n, k, batch):
    a, b = definite(n, k, False, (batch,)), torch.randn(batch, n)
    with ops.simulate(chip) as profile:
        assert backward_error(a, ops.solveh_banded(a, b, upper=False), b) < 5e-7
    assert profile.modelled_seconds < 1e-4 + 3e-10 * batch * n * max(1, k * k / 4)


@every_chip
def test_slabs_that_just_fit_l2_with_tiles_stored_in_halves(solve, chip, replace_planner):
    n, small = {CHIPS[0]: 181, CHIPS[1]: 251}[chip], dataclasses.replace(SOCS[chip], vector_cores=1)
    systems = Systems(n, 2, False, 801, 1, n, n)
    small = dataclasses.replace(small, l2_bytes=350 * systems.workspace_bytes)
    plan = plan_slab(systems, slab := slab_matrices(systems, small), False, small)
    turn = plan.turn_band.tiling
    assert slab == 267 and turn.part_length < turn.tile_length and plan.turn_back.tiling.bypasses_l2
    replace_planner(lanes, "slab_matrices", lambda systems, _: slab_matrices(systems, small))
    replace_planner(lanes, "plan_slab", lambda *problem: plan_slab(*problem[:-1], small))
    a, b = definite(n, 2, False, (801,)), torch.randn(801, n)
    assert relative_error(ssbmv(a, solve(a, b, in_pieces=False)[0], upper=False), b.double()) < 2e-6


@settings(max_examples=12)
@given(st.integers(1, 2**34), st.integers(0, 32), st.integers(1, 300), st.integers(1, 3), socs)
def test_plans_cover_the_rows_and_fit_the_chip(n, k, matrices, sides, soc):
    k = min(k, n - 1)
    plan = next(pieces.plan_slabs(Systems(n, k, False, matrices, sides, sides * n, n), soc))
    tiling = plan.pieces.tiling
    assert tiling.piece_rows << tiling.levels >= n and tiling.piece_rows > max(k, 1)
    taken = [merge.tiling.first_step + step for merge in plan.merges for step in range(merge.tiling.steps)]
    assert taken == list(range(2 * tiling.levels + 2))
    assert all(merge.cores == 1 or merge.tiling.steps == 1 for merge in plan.merges)
    for step in (plan.pieces, *plan.merges, plan.check):
        assert pack(step.tiling) and step.ub_bytes <= soc.ub_bytes and 1 <= step.cores <= soc.vector_cores


@pytest.mark.parametrize("soc", [SOCS[chip] for chip in CHIPS], ids=CHIPS)
def test_each_method_has_its_kind_of_problem(soc):
    def in_pieces(matrices, sides, n, k):
        return pieces.are_faster(Systems(n, k, True, matrices, sides, sides * n, n), soc)

    assert in_pieces(1, 1, 10**5, 2) and in_pieces(8, 1, 10**4, 32) and in_pieces(1, 20, 10**4, 1)
    assert not (in_pieces(1, 1, 10, 2) or in_pieces(10**4, 1, 365, 2) or in_pieces(1, 10**4, 1000, 8))
