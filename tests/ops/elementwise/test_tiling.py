"""The plans of complex and floor_mod."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.ascend import tiles
from torch_ascend_ops.ascend.boxes import ElementType, dense_strides, packed_strides
from torch_ascend_ops.ascend.broadcast import Expansion
from torch_ascend_ops.ascend.soc import SOCS
from torch_ascend_ops.ops.elementwise.tiling import plan_complex, plan_floor_mod

KERNELS = [(plan_floor_mod, element) for element in list(ElementType)[:8]]
KERNELS += [(plan_complex, element) for element in list(ElementType)[:3]]
SOC = SOCS["Ascend910B3"]


def plan_of(first, second, shape):
    return plan_complex(shape, (dense_strides(first), dense_strides(second)), ElementType.FLOAT32, SOC)


@settings(max_examples=300)
@given(data=st.data(), kernel=st.sampled_from(KERNELS), shape=tiles.shapes(), soc=tiles.socs)
def test_every_element_is_written_once_from_the_right_operands(data, kernel, shape, soc):
    planner, element = kernel
    given_strides = data.draw(tiles.strides(shape)), data.draw(tiles.strides(shape))
    plan = planner(shape, given_strides, element, soc)
    tiling = plan.tiling
    tiles.assert_launchable(plan, soc)
    tiles.assert_covered_once(tiling.loops, tiling.out, math.prod(shape))
    assert tiling.out.span <= tiling.capacity <= 255 * 64

    tile = tiles.some_tile(data, tiling.loops)
    first, count = tiles.locate(tiling.loops, tiling.out, tile)
    for operand, strides, packed in zip(
        (tiling.first, tiling.second), given_strides, plan.packed, strict=True
    ):
        strides = packed_strides(shape, strides) if packed else strides
        offset, span = tiles.locate(tiling.loops, operand.footprint, tile)
        pitch, ub_pitch, whole, ragged = operand.pieces
        pieces = (
            ragged if tile[tiling.loops.ragged] == tiling.loops.counts[tiling.loops.ragged] - 1 else whole
        )
        assert pieces <= 4095 and ub_pitch * element.size % 32 == 0
        assert offset + (pieces - 1) * pitch + span - 1 == tiles.offset_of(first + count - 1, shape, strides)
        for index in (0, data.draw(st.integers(0, count - 1)), count - 1):
            place = tiles.place_in_footprint(operand, index, words=2 if element.size == 8 else 1)
            piece, place = divmod(place, ub_pitch) if whole > 1 else (0, place)
            assert piece < pieces and place < span
            assert offset + piece * pitch + place == tiles.offset_of(first + index, shape, strides)


@given(data=st.data(), kernel=st.sampled_from(KERNELS), shape=tiles.shapes(), soc=tiles.socs)
def test_contiguous_operands_are_read_in_place_in_long_tiles(data, kernel, shape, soc):
    stored = [[data.draw(st.sampled_from([size, 1])) for size in shape] for _ in range(2)]
    plan = kernel[0](shape, tuple(map(dense_strides, stored)), kernel[1], soc)
    assert plan.packed == (False, False)
    assert plan.tiling.out.span >= min(math.prod(shape), 512)


def test_the_three_ways_to_an_operand():
    same_shape = plan_of((2**24,), (2**24,), (2**24,)).tiling
    assert same_shape.first.expansion == same_shape.second.expansion == Expansion.STREAMED
    short_rows = plan_of((2**20, 1), (1, 3), (2**20, 3)).tiling
    assert short_rows.first.expansion == Expansion.GATHERED
    assert not any(short_rows.second.footprint.steps)  # loaded once
    long_rows = plan_of((1000, 1), (1, 10**6), (1000, 10**6)).tiling
    assert long_rows.first.expansion == Expansion.FILLED
    assert long_rows.second.footprint.steps[0] == 0  # a piece of the row serves many tiles


@pytest.mark.parametrize(("count", "cores"), [(1, 1), (2048, 1), (10_000, 5), (2**24, 40)])
def test_small_inputs_use_few_cores(count, cores):
    assert plan_of((count,), (count,), (count,)).cores == cores


def test_too_many_dimensions_are_refused():
    with pytest.raises(ValueError, match="complex: on Ascend, at most 16 dimensions"):
        plan_of((2, 1) * 16, (1, 2) * 16, (2,) * 32)
