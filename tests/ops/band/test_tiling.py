import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.ascend import tiles
from torch_ascend_ops.ascend.boxes import ElementType, Footprint, dense_strides
from torch_ascend_ops.ascend.soc import SOCS
from torch_ascend_ops.ops.band.tiling.plan import Problem, plan_ssbmv
from torch_ascend_ops.ops.band.tiling.problem import A, X, Y
from torch_ascend_ops.ops.band.tiling.segments import BandLayout

A2, SIMT = SOCS["Ascend910B3"], SOCS["Ascend950PR_9579"]


def ordinary(batch, n, k, lda=None, element=ElementType.FLOAT32):
    a = dense_strides((*batch, k + 1, n))
    if lda is not None:
        *entries, column, diagonal = dense_strides((*batch, n, lda))
        a = (*entries, diagonal if k else 0, column)
    x = dense_strides((*batch, n))
    return Problem(batch, n, k + 1, True, element, (a, x, x))


@st.composite
def problems(draw):
    n = draw(tiles.sizes)
    batch = draw(tiles.shapes(2**38 // n))
    k = min(n - 1, draw(st.integers(0, 70) | st.integers(0, 2**40 // n // math.prod(batch))))
    element = draw(st.sampled_from(list(ElementType)[:3]))
    if draw(st.booleans()):
        return ordinary(batch, n, k, draw(st.sampled_from([None, k + 1, k + 4])), element)
    strides = tuple(draw(tiles.strides((*batch, *entry))) for entry in ((k + 1, n), (n,), (n,)))
    return Problem(batch, n, k + 1, draw(st.booleans()), element, strides)


def check_segments(tiling, problem, tile):
    tiles.assert_covered_once(tiling.loops, tiling.out, problem.entries * problem.n)
    first, _ = tiles.locate(tiling.loops, tiling.out, tile)
    entry = first // problem.n
    for operand, footprint in ((A, tiling.a), (X, tiling.x)):
        expected = tiles.offset_of(entry, problem.batch, problem.strides[operand][: len(problem.batch)])
        assert tiles.locate(tiling.loops, footprint, tile)[0] == expected
    y_offset = tiles.locate(tiling.loops, tiling.y.footprint, tile)[0]
    assert y_offset == tiles.offset_of(first, (*problem.batch, problem.n), problem.strides[Y])

    block = 32 // problem.element.size
    assert tiling.halo >= tiling.group - 1
    assert tiling.halo % block == tiling.length % 8 == 0
    assert tiling.group == problem.diagonals or tiling.group % block == 0
    assert tiling.length + tiling.halo <= 255  # repeats
    assert 16 * tiling.length + tiling.halo <= 4095  # pieces of a copy
    assert tiling.layout == BandLayout.AS_STORED or tiling.pitch % block == 0


def check_entries(tiling, problem, tile):
    n, shape = problem.n, (*problem.batch, problem.n)
    tiles.assert_covered_once(tiling.loops, tiling.out, problem.entries * n)
    assert tiling.lanes % 8 == 0 and (tiling.lanes == 8 or not tiling.shared_group)
    first, count = tiles.locate(tiling.loops, tiling.out, tile)
    x, y = (tiles.locate(tiling.loops, part.footprint, tile)[0] for part in (tiling.x, tiling.y))
    a = None if tiling.shared_group else tiles.locate(tiling.loops, tiling.a.footprint, tile)[0]
    first_diagonal = (*problem.strides[A][:-2], problem.strides[A][-1])
    for index in (0, count // 3, count - 1):
        in_lanes = tiles.apply_rule(tiling.lanes_to_rows, index)
        assert in_lanes == index % n * tiling.lanes + index // n
        assert tiling.shared_group or a + tiles.apply_rule(
            tiling.diagonal_to_lanes, in_lanes
        ) == tiles.offset_of(first + index, shape, first_diagonal)
        assert x + tiles.place_in_footprint(tiling.x, in_lanes) == tiles.offset_of(
            first + index, shape, problem.strides[X]
        )
        assert y + tiles.place_in_footprint(tiling.y, index) == tiles.offset_of(
            first + index, shape, problem.strides[Y]
        )


def check_simt(tiling, problem, tile):
    row_tiles, entry_tiles, *others = tiling.loops.counts
    assert (row_tiles - 1) * tiling.rows < problem.n <= row_tiles * tiling.rows
    assert (entry_tiles - 1) * tiling.entries < tiling.all_entries <= entry_tiles * tiling.entries
    steps = tiling.out.footprint.steps
    assert steps[1] == tiling.entries * tiling.out.entry_stride
    by_entry = type(tiling.loops)(problem.entries, 0, 0, (1, tiling.all_entries, *others))
    whole_entries = Footprint((0, tiling.out.entry_stride, *steps[2:]), problem.n, problem.n)
    tiles.assert_covered_once(by_entry, whole_entries, problem.entries * problem.n)
    entry = tiles.locate(tiling.loops, tiling.out.footprint, tile)[0] // problem.n
    for operand, strides in zip((tiling.a, tiling.x, tiling.y), problem.strides, strict=True):
        expected = tiles.offset_of(entry, problem.batch, strides[: len(problem.batch)])
        assert tiles.locate(tiling.loops, operand.footprint, tile)[0] == expected
    assert tiling.threads % 32 == 0
    assert tiling.entries * tiling.rows < 2**31


CHECKS = {"SegmentsTiling": check_segments, "EntriesTiling": check_entries, "SimtTiling": check_simt}


@settings(max_examples=300)
@given(data=st.data(), problem=problems(), soc=tiles.socs)
def test_every_row_is_written_once_from_the_right_operands(data, problem, soc):
    plan = plan_ssbmv(problem, soc)
    tiles.assert_launchable(plan, soc)
    assert "simt" not in plan.kernel or plan.ub_bytes <= soc.simt_ub_bytes
    tile = tiles.some_tile(data, plan.tiling.loops)
    CHECKS[type(plan.tiling).__name__](plan.tiling, problem.with_packed(plan.packed), tile)


@pytest.mark.parametrize("soc", [A2, SIMT], ids=lambda soc: soc.name)
@pytest.mark.parametrize(
    ("batch", "n", "k"), [((), 2**21, 8), ((), 4096, 512), ((10**5,), 5, 1), ((64,), 300, 20)]
)
def test_both_usual_layouts_are_read_in_place(batch, n, k, soc):
    for lda in (None, k + 1, k + 2):
        assert not plan_ssbmv(ordinary(batch, n, k, lda), soc).packed


def test_each_kernel_has_its_kind_of_problem():
    assert plan_ssbmv(ordinary((), 2**21, 8), A2).kernel == "ssbmv_segments"
    assert plan_ssbmv(ordinary((10**5,), 5, 1), A2).kernel == "ssbmv_entries"
    assert plan_ssbmv(ordinary((), 2**21, 8), SIMT).kernel == "ssbmv_segments"
    shared = ordinary((1000,), 200, 199)._replace(strides=((0, 200, 1), (200, 1), (0, 0)))
    assert all(plan_ssbmv(shared, soc).tiling.shared_group for soc in (A2, SIMT))
    narrow, wide = (ordinary((), 2**21, k)._replace(strides=((2**22, 2), (1,), (0,))) for k in (8, 100))
    assert (
        plan_ssbmv(narrow, SIMT).kernel == "ssbmv_simt"
        and plan_ssbmv(narrow, SIMT).tiling.staged_elements > 0
    )
    assert plan_ssbmv(wide, SIMT).kernel == "ssbmv_segments"


@pytest.mark.parametrize("soc", [A2, SIMT], ids=lambda soc: soc.name)
def test_small_inputs_use_few_cores(soc):
    assert plan_ssbmv(ordinary((), 1000, 2), soc).cores == 1
    assert plan_ssbmv(ordinary((100,), 10, 2), soc).cores == 1
    assert plan_ssbmv(ordinary((), 2**21, 8), soc).cores == soc.vector_cores
