"""The plan of ssbmv on the vector unit for many short vectors: a batch entry in each lane."""

import math
from typing import NamedTuple

from ....ascend.arithmetic import BLOCK_BYTES, BUFFERS, REPEAT_BYTES, divide_up, round_down, round_up
from ....ascend.boxes import (
    Axis,
    Boxes,
    Footprint,
    OffsetRule,
    TileLoops,
    balanced_tile,
    offset_rule,
    tile_loops,
)
from ....ascend.broadcast import ABSENT, MOST_TILE, BroadcastOperand, broadcast_operand, stream_bytes
from ....ascend.soc import Soc
from ....ascend.structs import F32, U32
from .problem import LEAST_TERMS, OUT, A, BandShape, Problem, SsbmvPlan, X, Y

LANE_MULTIPLE = BLOCK_BYTES // 4  # so that a shift by one row is aligned
ROWS_PER_USED_LANE = 56  # past this, gathering for idle lanes costs more than the other kernel's edges
_LEAST_SHARED_ROWS = 96  # with fewer, one block of lanes makes the instructions too short
_SHARED_DIAGONALS = range(8, 257)  # with fewer there is little to gain; more could break the error bound
_FAST_GATHER_ELEMENTS = 16  # a cycle; from here on, gathering a band costs less than its products
_SHARED_GROUP = 8


class EntriesTiling(NamedTuple):
    loops: TileLoops
    band: BandShape
    a: BroadcastOperand
    x: BroadcastOperand
    y: BroadcastOperand
    out: Footprint
    diagonal_to_lanes: OffsetRule
    lanes_to_rows: OffsetRule
    lanes: U32
    shared_group: U32 = 0
    alpha: F32 = 1.0
    beta: F32 = 0.0


def plan_entries(problem: Problem, soc: Soc) -> SsbmvPlan | None:
    """Plan tiles of whole batch entries, or return None if no such tile fits UB.

    Larger entries fill only some of the lanes, as long as that is faster than the other kernel.
    """
    typical_diagonal, shared = problem.n - problem.diagonals // 2, _plan_shared(problem, soc)
    if shared and soc.cost("GATHER_ELEMENTS") < _FAST_GATHER_ELEMENTS:
        return shared
    for multiple in (LANE_MULTIPLE, 4, 2):
        pays = multiple == LANE_MULTIPLE or (typical_diagonal <= ROWS_PER_USED_LANE * multiple and not shared)
        if pays and problem.entries >= multiple and (plan := _largest_tiles(problem, multiple, soc)):
            return plan
    return shared


def _plan_shared(problem: Problem, soc: Soc) -> SsbmvPlan | None:
    """Plan tiles of one block of lanes for a band that all entries share, if it is stored by diagonals."""
    *batch_strides, _, column_stride = problem.strides[A]
    if any(batch_strides) or column_stride != 1 or problem.entries < soc.vector_cores:
        return None
    if problem.n < _LEAST_SHARED_ROWS or problem.diagonals not in _SHARED_DIAGONALS:
        return None
    boxes = _cut(problem.batch_axes, LANE_MULTIPLE, LANE_MULTIPLE)
    if problem.n * LANE_MULTIPLE > MOST_TILE or any(_is_scattered(problem, boxes, i) for i in (X, Y)):
        return None
    tiling = _tiling(problem, boxes, _SHARED_GROUP)
    needed, cores = _ub_bytes(problem, tiling), min(soc.vector_cores, tiling.loops.tiles)
    return (
        SsbmvPlan("ssbmv_entries", cores, needed, problem.packed, tiling) if needed <= soc.ub_bytes else None
    )


def _largest_tiles(problem: Problem, multiple: int, soc: Soc) -> SsbmvPlan | None:
    least = divide_up(LEAST_TERMS, problem.diagonals * problem.n)
    most = MOST_TILE // problem.n if multiple == LANE_MULTIPLE else multiple
    while most >= multiple:
        target = balanced_tile(problem.entries, soc.vector_cores, least, most)
        boxes = _cut(problem.batch_axes, min(most, round_up(target, multiple)), multiple)
        scattered = {operand for operand in (A, X, Y) if _is_scattered(problem, boxes, operand)}
        if not scattered <= problem.packed:
            problem = problem.with_packed(scattered)
            continue
        tiling = _tiling(problem, boxes)
        needed = _ub_bytes(problem, tiling)
        if needed <= soc.ub_bytes:
            cores = min(soc.vector_cores, tiling.loops.tiles)
            return SsbmvPlan("ssbmv_entries", cores, needed, problem.packed, tiling)
        most = min(boxes.elements - 1, max(multiple, boxes.elements * soc.ub_bytes // needed))
    return None


def _cut(axes: list[Axis], most: int, multiple: int) -> Boxes:
    """Cut as `cut_boxes` does, but always to a multiple of `multiple`. The chunk may reach past its axis."""

    def step(count: int) -> int:
        return multiple // math.gcd(multiple, count)

    cut, count = 0, 1
    while cut + 1 < len(axes) and (grown := count * axes[cut].size) * step(grown) <= most:
        cut, count = cut + 1, grown
    size = axes[cut].size
    chunk = divide_up(size, divide_up(size, round_down(most // count, step(count))))
    return Boxes(tuple(axes[:cut]), axes[cut], round_up(chunk, step(count)), tuple(axes[cut + 1 :]))


def _entry_span(problem: Problem, operand: int) -> int:
    strides = problem.strides[operand][len(problem.batch) :]
    return 1 + sum(
        (size - 1) * stride for size, stride in zip(problem.entry_shape(operand), strides, strict=True)
    )


def _is_scattered(problem: Problem, boxes: Boxes, operand: int) -> bool:
    span = boxes.span(operand) + _entry_span(problem, operand) - 1
    return span > 2 * boxes.elements * math.prod(problem.entry_shape(operand))


def _tiling(problem: Problem, boxes: Boxes, shared_group: int = 0) -> EntriesTiling:
    n, lanes, element = problem.n, round_up(boxes.elements, LANE_MULTIPLE), problem.element
    idle = (lanes // boxes.elements, 0)  # idle lanes repeat the used ones
    a, x, y = (boxes.footprint(i, boxes.loops, _entry_span(problem, i)) for i in (A, X, Y))
    a_rows, x_rows, y_rows = ((n, strides[-1]) for strides in problem.strides)
    return EntriesTiling(
        loops=tile_loops("ssbmv", [loop.size for loop in boxes.loops], ragged=0),
        band=problem.band,
        a=ABSENT if shared_group else broadcast_operand(a, [(a.span, 1)], element),
        x=broadcast_operand(x, [*boxes.tile_axes(X), idle, x_rows], element),
        y=broadcast_operand(y, [y_rows, *boxes.tile_axes(Y)], element),
        out=boxes.footprint(OUT, boxes.loops, n),
        diagonal_to_lanes=offset_rule([*boxes.tile_axes(A), idle, a_rows]),
        lanes_to_rows=offset_rule([(n, lanes), (boxes.elements, 1)]),
        lanes=lanes,
        shared_group=shared_group,
    )


def _ub_bytes(problem: Problem, tiling: EntriesTiling) -> int:
    rows, in_lanes, element = tiling.out.span, tiling.lanes * problem.n, problem.element
    if tiling.shared_group:
        streams = BUFFERS * tiling.shared_group * round_up(problem.n * element.size, BLOCK_BYTES)
    else:
        streams = stream_bytes(tiling.a, tiling.a.footprint.span, element) + in_lanes * 4
    streams += stream_bytes(tiling.x, in_lanes, element) + stream_bytes(tiling.y, rows, element)
    planes = 1 if element.size == 4 else 3
    output = round_up(rows * 4, BLOCK_BYTES) + BUFFERS * round_up(rows * element.size, BLOCK_BYTES)
    return streams + planes * in_lanes * 4 + round_up(in_lanes * 4, REPEAT_BYTES) + output
