"""Each way in which tsqr's tree divides its work. Plans for a shrunken chip reach all at small sizes."""

import dataclasses
import itertools

import pytest
import torch

from tests.ops.qr.oracle import check_qr, check_r, degenerate_matrices, lapack_matrices, noise
from torch_ascend_ops import simulate, tsqr
from torch_ascend_ops.ascend.soc import KIB, SOCS
from torch_ascend_ops.ops.qr import ascend
from torch_ascend_ops.ops.qr.tiling import compact
from torch_ascend_ops.ops.qr.tiling import level as levels
from torch_ascend_ops.ops.qr.tiling import plan as trees
from torch_ascend_ops.ops.qr.tiling.choice import choose_method
from torch_ascend_ops.ops.qr.tiling.plan import plan_tsqr

SHRUNKEN = dataclasses.replace(SOCS["Ascend910B3"], ub_bytes=60 * KIB, vector_cores=6, cube_cores=3)
SHAPES = [
    *itertools.product([1, 7], [5, 30, 100, 257], [3, 17, 41, 90]),
    *[(1, 700, columns) for columns in (3, 30, 50)],
    *[(matrices, 2, 160) for matrices in (2, 50)],
    (1, 4500, 90),
    (3, 1025, 41),
    (7, 30, 30),
    (7, 48, 41),
    (6, 70, 100),
    (6, 250, 16),
    (12, 600, 33),
    (50, 5, 3),
    (50, 20, 19),
    (390, 2, 11),
]


def test_the_shapes_reach_every_method():
    plans = [plan_tsqr(*shape, True, None, SHRUNKEN) for shape in SHAPES]
    reached = set()
    for level in (level for plan in plans for level in plan.levels):
        nodes = level.tiling.level
        kind = "stacked" if nodes.children else "wide" if nodes.rank < nodes.columns else "tall"
        method = "swept" if level.swept else "panels" if level.tiling.panels > 1 else "whole"
        q_by = "cube" if level.tiling.q_on_cube else "lanes" if level.tiling.lanes > 1 else "vectors"
        reached.add((kind, method, q_by))
    assert reached >= set(itertools.product(["tall", "wide"], ["whole", "panels"], ["vectors", "lanes"]))
    assert reached >= set(itertools.product(["tall", "wide", "stacked"], ["panels", "swept"], ["cube"]))
    assert reached >= {("stacked", "whole", "vectors"), ("tall", "whole", "cube")}
    assert {len(plan.levels) for plan in plans} >= {1, 2, 3}
    assert any(plan.stacks_in_q for plan in plans)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_every_method_meets_the_bounds(ascend_backend, replace_planner, shape):
    replace_planner(ascend, "choose_method", lambda *problem: plan_tsqr(*problem[:-1], SHRUNKEN))
    a = noise(*shape)
    q, r = ascend_backend.run(tsqr, a)
    check_qr(a, q, r)
    check_r(a, ascend_backend.run(tsqr, a, mode="r").R)


@pytest.mark.parametrize("name", ["lower triangle of ones", "constant columns", "zero", "almost triangular"])
def test_the_cube_meets_the_bounds_on_tall_leaves(name):
    """Summed in one run, the overlaps of the first one's reflectors take Q past the bound."""
    a = degenerate_matrices(2300, 40, torch.float32)[name]
    with simulate() as profile:
        q, r = tsqr(a, block_size=2300)
    assert "tsqr_overlaps" in str(profile)
    check_qr(a, q, r)


@pytest.mark.parametrize("shape", [(3, 100, 70), (1, 300, 270), (2, 9, 40)], ids=str)
@pytest.mark.parametrize("width", [8, 64])
def test_both_widths_of_slice_give_q(ascend_backend, replace_planner, shape, width):
    replace_planner(ascend, "choose_method", plan_tsqr)
    replace_planner(compact, "_slice_columns", lambda *_: width)
    replace_planner(levels, "plan_compact", compact.plan_compact.__wrapped__)
    replace_planner(trees, "fastest_method", lambda *_: levels.LevelMethod(1, 0, True))
    replace_planner(trees, "_fastest_method", trees._fastest_method.__wrapped__)
    a = noise(*shape)
    check_qr(a, *ascend_backend.run(tsqr, a))


@pytest.mark.parametrize("shape", [(1, 30000, 8), (3, 3000, 20), (1, 300, 200), (500, 4, 4)], ids=str)
@pytest.mark.parametrize("mode", ["reduced", "r"])
def test_a_call_takes_the_planned_workspace(shape, mode):
    with simulate() as profile:
        tsqr(torch.ones(shape), mode=mode)
    plan = choose_method(*shape, mode == "reduced", None, SOCS["Ascend910B3"])
    buffers = len(plan.levels if isinstance(plan, trees.TsqrPlan) else plan.buffer_floats)
    assert 0 <= profile.workspace_bytes - 4 * plan.workspace_floats <= 512 * buffers  # alignment


@pytest.mark.parametrize("shape", [(8, 1536), (2, 1, 5000), (3, 33, 1025)], ids=str)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_more_columns_than_a_tree_takes(ascend_backend, shape, dtype):
    a = noise(*shape, dtype=dtype)
    check_qr(a, *ascend_backend.run(tsqr, a), by_column=dtype == torch.float32)
    check_r(a, ascend_backend.run(tsqr, a.mT.contiguous().mT, mode="r").R)


@pytest.mark.parametrize("rows", [12, pytest.param(300, marks=pytest.mark.long)])
def test_hard_wide_matrices(ascend_backend, rows):
    families = (degenerate_matrices, lapack_matrices)
    a = torch.stack([a for family in families for a in family(rows, 1025, torch.float32).values()])
    check_qr(a, *ascend_backend.run(tsqr, a))


def test_mode_r_takes_about_half_the_modelled_time():
    a = noise(32, 4096, 16)
    with simulate() as reduced:
        tsqr(a)
    with simulate() as r_only:
        tsqr(a, mode="r")
    assert r_only.modelled_seconds < 0.6 * reduced.modelled_seconds
