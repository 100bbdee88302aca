"""Reading tilings the way the kernels do, at sizes far too large to run."""

import math

from hypothesis import strategies as st

from torch_ascend_ops.ascend.boxes import dense_strides
from torch_ascend_ops.ascend.broadcast import Expansion
from torch_ascend_ops.ascend.soc import SOCS
from torch_ascend_ops.ascend.structs import pack

socs = st.sampled_from(list(SOCS.values()))
sizes = st.integers(1, 9) | st.integers(1, 5000) | st.sampled_from([256, 4096, 8193, 2**20, 2**31 + 1, 2**34])


@st.composite
def shapes(draw, most_elements=2**40):
    shape = []
    for size in draw(st.lists(sizes, max_size=6)):
        if math.prod(shape) * size <= most_elements:
            shape.append(size)
    return tuple(shape)


@st.composite
def strides(draw, shape):
    """Of a view that is broadcast, and perhaps permuted, sliced or stepped."""
    stored = [draw(st.sampled_from([size, size, 1])) for size in shape]
    if draw(st.booleans()):
        return dense_strides(stored)
    result, stride = [0] * len(shape), draw(st.sampled_from([1, 1, 2, 5]))
    for dim in draw(st.permutations(range(len(shape)))):
        if stored[dim] > 1:
            result[dim] = stride
            stride *= stored[dim] + draw(st.sampled_from([0, 0, 3]))
    return tuple(result)


def some_tile(data, loops):
    return [data.draw(st.just(count - 1) | st.integers(0, count - 1)) for count in loops.counts]


def locate(loops, footprint, tile):
    offset = sum(index * step for index, step in zip(tile, footprint.steps, strict=True))
    ragged = tile[loops.ragged] == loops.counts[loops.ragged] - 1
    return offset, footprint.ragged_span if ragged else footprint.span


def apply_rule(rule, element):
    return sum(
        factor * (element // divisor) for divisor, factor in zip(rule.divisors, rule.factors, strict=True)
    )


def place_in_footprint(operand, element, words=1):
    if operand.expansion == Expansion.GATHERED:
        return apply_rule(operand.rule, element * words) // words
    return element if operand.expansion == Expansion.STREAMED else 0


def offset_of(flat_index, shape, strides):
    offset = 0
    for size, stride in reversed(list(zip(shape, strides, strict=True))):
        flat_index, index = divmod(flat_index, size)
        offset += index * stride
    return offset


def assert_covered_once(loops, out, count):
    """The ragged loop fills a run of the output, and each further loop lays copies of all that end to end."""
    assert loops.tiles == math.prod(loops.counts)
    assert 0 < out.ragged_span <= out.span
    others = list(zip(out.steps, loops.counts, strict=True))
    step, tiles = others.pop(loops.ragged)
    assert tiles == 1 or step == out.span
    covered = (tiles - 1) * step + out.ragged_span
    for step, tiles in sorted(others):
        assert tiles == 1 or step == covered
        covered *= tiles
    assert covered == count


def assert_launchable(plan, soc):
    assert 1 <= plan.cores <= min(soc.vector_cores, plan.tiling.loops.tiles)
    assert plan.ub_bytes <= soc.ub_bytes
    assert pack(plan.tiling)  # refuses a field that overflows
