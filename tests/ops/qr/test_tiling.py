"""Properties of tsqr's plans, on every SoC and at sizes far too large to run."""

import itertools

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from torch_ascend_ops.ascend.soc import SOCS
from torch_ascend_ops.ascend.structs import pack
from torch_ascend_ops.ops.qr.tiling.nodes import column_pitch
from torch_ascend_ops.ops.qr.tiling.plan import plan_tsqr

CHIP = SOCS["Ascend910B3"]


def up_to(bits):
    """Every order of magnitude is as likely as any other."""
    return st.integers(0, bits).flatmap(lambda bit: st.integers(2**bit // 2 + 1, 2**bit))


def check_tree(plan, matrices, rows, columns, want_q):
    levels = [level.tiling.level for level in plan.levels]
    assert all((level.matrices, level.columns) == (matrices, columns) for level in levels)
    assert (levels[0].rows, levels[0].children) == (rows, 0)
    assert (levels[-1].nodes, levels[-1].siblings) == (1, 1)
    for child, parent in itertools.pairwise(levels):
        assert child.rows // child.nodes >= columns  # every child gives a whole triangle
        assert child.siblings == parent.children >= 2
        assert child.nodes == parent.nodes * parent.children
        assert parent.rows == child.nodes * columns
    assert plan.stack_floats == tuple(matrices * level.rows * columns for level in levels[1:])
    assert [rebuild.tiling.level for rebuild in plan.rebuilds] == (levels[:-1] if want_q else [])


def check_level(plan, scratch_floats, soc):
    tiling, level = plan.tiling, plan.tiling.level
    node_rows = -(-level.rows // level.nodes)
    assert pack(tiling)
    assert tiling.lanes == 1 or (tiling.lanes in (8, 64) and level.nodes == 1 and level.children == 0)
    assert node_rows * tiling.lanes <= tiling.height <= 4096 and tiling.height % 64 == 0
    assert 8 <= tiling.tile_columns <= 255 and tiling.tile_columns % 8 == 0

    assert tiling.ub_bytes <= soc.ub_bytes

    pitch = column_pitch(tiling.height, tiling.lanes)
    nodes = -(-level.matrices * level.nodes // tiling.lanes)
    rank = min(node_rows, level.columns)
    assert 1 <= plan.cores <= soc.vector_cores
    if tiling.q_on_cube:
        assert tiling.want_q and tiling.lanes == 1 and rank * pitch <= tiling.parked_floats
        assert nodes * (tiling.parked_floats + rank**2) <= scratch_floats
        check_compact(plan.compact(soc), soc)
    if plan.swept:
        assert tiling.q_on_cube == tiling.want_q
        assert level.columns * pitch <= tiling.parked_floats <= scratch_floats // nodes
        assert all(1 <= cores <= soc.vector_cores for cores in plan.sweep_cores)
        # The last launch factors the last panel, or applies the last reflectors.
        last = (len(plan.sweep_cores) - 1) * tiling.tile_columns
        assert last < level.columns and (last + tiling.tile_columns >= level.columns or last >= rank)
    else:
        assert plan.cores <= nodes
        if tiling.tile_columns < level.columns:
            assert rank * pitch <= tiling.parked_floats <= scratch_floats // plan.cores


def check_compact(plan, soc):
    check_product(plan.overlaps, soc)
    check_product(plan.combine, soc)
    for step in (plan.amounts, plan.add_signs):
        assert 1 <= step.cores <= soc.vector_cores and step.ub_bytes <= soc.ub_bytes


def check_rebuild(plan, soc):
    check_product(plan, soc)
    assert (
        plan.tiling.level.siblings * plan.tiling.level.columns <= 65535
    )  # the pitch of a slice of the parent


def check_product(plan, soc):
    tiling, tiles = plan.tiling, plan.tiling.tiles
    assert pack(tiling) and tiling.band_rows > 0 and 1 <= plan.cores <= soc.cube_cores
    assert 4 * tiles.k * (tiles.a_slots * tiles.m + tiles.b_slots * tiles.n) <= soc.l1_bytes
    assert 8 * tiles.step * tiles.m <= soc.l0a_bytes and 8 * tiles.step * tiles.n <= soc.l0b_bytes
    assert 8 * tiles.m * tiles.n <= soc.l0c_bytes


def check_workspace(plan, floats):
    assert 4 * plan.workspace_floats <= 2.5 * 4 * floats + 16e6
    assert plan.leaf_q_floats == (floats if plan.rebuilds else 0)
    if plan.stacks_in_q:
        assert len(plan.rebuilds) > 1 and sum(plan.stack_floats) <= floats
    inner = [rebuild.tiling.level.floats for rebuild in plan.rebuilds[1:]]
    assert all(lower + upper <= plan.scratch_floats for lower, upper in itertools.pairwise([*inner, 0]))


@pytest.mark.parametrize("soc", SOCS.values(), ids=SOCS)
@settings(max_examples=40)
@given(up_to(24), up_to(36), up_to(10), st.booleans(), st.none() | up_to(14))
@example(13, 3400, 1024, True, None)
@example(1, 65536, 1024, True, None)
@example(40, 2, 1024, True, None)
@example(1000, 4 * 170 + 1, 170, True, 1)
def test_plans_cover_the_input_and_fit_the_chip(soc, matrices, rows, columns, want_q, block_size):
    plan = plan_tsqr(matrices, rows, columns, want_q, block_size, soc)
    check_tree(plan, matrices, rows, columns, want_q)
    for level in plan.levels:
        check_level(level, plan.scratch_floats, soc)
    for rebuild in plan.rebuilds:
        check_rebuild(rebuild, soc)
    check_workspace(plan, matrices * rows * columns)


@pytest.mark.parametrize(
    "shape", [(1, 4, 4), (1, 100, 10), (1, 500, 8), (6, 64, 16), (270000, 3, 3)], ids=str
)
def test_small_matrices_take_one_launch_and_no_workspace(shape):
    plan = plan_tsqr(*shape, True, None, CHIP)
    assert [level.swept for level in plan.levels] == [False]
    assert plan.workspace_floats == 0


@pytest.mark.parametrize("shape", [(270000, 3, 3), (5000, 32, 32), (1, 10**6, 16), (1, 1024, 1024)], ids=str)
def test_large_inputs_use_every_vector_core(shape):
    assert plan_tsqr(*shape, True, None, CHIP).levels[0].cores == CHIP.vector_cores


@pytest.mark.parametrize(("block_size", "expected"), [(1, 64), (256, 256), (1024, 1024), (10**9, 2341)])
def test_block_size_sets_the_rows_of_a_leaf_within_what_fits(block_size, expected):
    assert plan_tsqr(1, 65536, 16, True, block_size, CHIP).levels[0].tiling.level.node_rows == expected
