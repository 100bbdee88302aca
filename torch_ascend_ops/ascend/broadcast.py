"""The plan of an elementwise operator of one or two broadcast operands."""

import enum
import math
from collections.abc import Sequence
from typing import NamedTuple

from .arithmetic import BLOCK_BYTES, BUFFERS, round_down, round_up
from .boxes import (
    Axis,
    Boxes,
    ElementType,
    Footprint,
    OffsetRule,
    Strides,
    TileAxes,
    TileLoops,
    balanced_tile,
    cut_boxes,
    dense_strides,
    is_run,
    merged_axes,
    offset_rule,
    packed_strides,
    tile_loops,
)
from .soc import Soc
from .structs import I64, U32, U64

TILE_MULTIPLE = 256  # whole vectors of any dtype, and the unit of the interleave
LEAST_TILE = 2048  # below this, another core saves less than starting it costs
MOST_TILE = 8192  # so that the repeats of one instruction fit their 8-bit field
MOST_PIECES = 4095  # of one copy
# A tile may read this many times its elements, gaps included. A packed copy moves four times as many.
MOST_WASTE = 4
OUT = -1  # the strides of the output come after those of the operands
_NO_RULE = offset_rule([])


class Expansion(enum.IntEnum):
    STREAMED = 0
    FILLED = 1
    GATHERED = 2
    ABSENT = 3


class Pieces(NamedTuple):
    pitch: I64 = 0
    ub_pitch: U32 = 0
    whole: U32 = 1
    ragged: U32 = 1


class BroadcastOperand(NamedTuple):
    footprint: Footprint
    pieces: Pieces
    rule: OffsetRule
    expansion: U32
    type: U32
    size: U32
    bypasses_l2: U32 = 0


ABSENT = BroadcastOperand(Footprint((), 0, 0), Pieces(), _NO_RULE, Expansion.ABSENT, 0, 0)


class BroadcastTiling(NamedTuple):
    loops: TileLoops
    first: BroadcastOperand
    second: BroadcastOperand
    out: Footprint
    result_bytes: U32
    capacity: U32
    scratch_bytes: U32
    first_value: U64 = 0
    second_value: U64 = 0


class Kernel(NamedTuple):
    name: str
    operands: tuple[ElementType, ...]
    result_bytes: int
    scratch_bytes: int  # for each element of a tile; the offset tables are built there too
    constant_bytes: int = 0  # at the end of the scratch


class BroadcastPlan(NamedTuple):
    kernel: str
    cores: int
    ub_bytes: int
    packed: tuple[bool, ...]  # which operands are too scattered to read in place
    tiling: BroadcastTiling


def plan_broadcast(
    kernel: Kernel, shape: tuple[int, ...], strides: tuple[Strides, ...], soc: Soc
) -> BroadcastPlan:
    """Plan tiles that are contiguous runs of the output.

    Each operand's part of a tile arrives by a single copy.
    """
    packed = [False] * len(strides)
    most = MOST_TILE
    while True:
        read = [
            packed_strides(shape, steps) if copy else steps
            for steps, copy in zip(strides, packed, strict=True)
        ]
        axes = merged_axes(shape, *read, dense_strides(shape))
        target = balanced_tile(math.prod(shape), soc.vector_cores, LEAST_TILE, most)
        boxes = cut_boxes(axes, round_up(target, TILE_MULTIPLE), TILE_MULTIPLE)
        found = [_pieces(boxes, tensor, element) for tensor, element in enumerate(kernel.operands)]
        scattered = [tensor for tensor, pieces in enumerate(found) if pieces is None]
        for tensor in scattered:
            packed[tensor] = True
        if scattered:
            most = MOST_TILE  # a packed operand needs less UB
            continue
        tiling = _tiling(kernel, boxes, [pieces for pieces in found if pieces])
        needed = _ub_bytes(kernel, tiling)
        if needed <= soc.ub_bytes:
            # An operand that is read only once would just push the output out of the L2 cache.
            element_bytes = kernel.result_bytes + sum(element.size for element in kernel.operands)
            crowded = math.prod(shape) * element_bytes > soc.l2_bytes
            first, second = (
                operand._replace(bypasses_l2=crowded and all(axis.strides[i] for axis in axes))
                for i, operand in enumerate((tiling.first, tiling.second))
            )
            tiling = tiling._replace(first=first, second=second)
            return BroadcastPlan(
                kernel.name, min(soc.vector_cores, tiling.loops.tiles), needed, tuple(packed), tiling
            )
        most = round_down(tiling.capacity * soc.ub_bytes // needed, TILE_MULTIPLE)


def _farthest_axis(axes: TileAxes) -> int:
    return max(range(len(axes)), key=lambda axis: axes[axis][1] * (axes[axis][0] > 1))


def _pieces(boxes: Boxes, tensor: int, element: ElementType) -> Pieces | None:
    """Return the pieces in which one copy brings a tile of `tensor`, or None if it is too scattered."""
    axes, span, elements = boxes.tile_axes(tensor), boxes.span(tensor), max(boxes.elements, TILE_MULTIPLE)
    axis = _farthest_axis(axes)
    count, pitch = axes[axis]
    piece = span - (count - 1) * pitch
    ub_pitch = round_up(piece, BLOCK_BYTES // element.size)
    fits = (
        piece * element.size >= BLOCK_BYTES
        and count <= MOST_PIECES
        and count * ub_pitch <= MOST_WASTE * elements
    )
    if fits and span > min(2 * count * ub_pitch, MOST_WASTE * elements):
        missing = -boxes.cut.size % boxes.chunk if axis == len(axes) - 1 else 0
        return Pieces(pitch, ub_pitch, count, count - missing)
    return Pieces() if span <= MOST_WASTE * elements else None


def _operand(
    boxes: Boxes, tensor: int, loops: Sequence[Axis], pieces: Pieces, element: ElementType
) -> BroadcastOperand:
    footprint, axes = boxes.footprint(tensor, loops), list(boxes.tile_axes(tensor))
    if pieces.whole > 1:
        axes[_farthest_axis(axes)] = pieces.whole, pieces.ub_pitch
        footprint = footprint._replace(
            span=footprint.span - (pieces.whole - 1) * pieces.pitch,
            ragged_span=footprint.ragged_span - (pieces.ragged - 1) * pieces.pitch,
        )
    return broadcast_operand(footprint, axes, element)._replace(pieces=pieces)


def _tiling(kernel: Kernel, boxes: Boxes, pieces: Sequence[Pieces]) -> BroadcastTiling:
    # The loops that move the least data go innermost, so that a broadcast operand stays in UB.
    loops = ragged_first = boxes.loops
    operands = range(len(kernel.operands))
    if len(loops) > 1:
        loops = tuple(sorted(loops, key=lambda loop: sum(boxes.span(i) for i in operands if loop.strides[i])))
    capacity = round_up(boxes.elements, TILE_MULTIPLE)
    first, *others = (_operand(boxes, i, loops, pieces[i], kernel.operands[i]) for i in operands)
    return BroadcastTiling(
        loops=tile_loops(kernel.name, [loop.size for loop in loops], ragged=loops.index(ragged_first[0])),
        first=first,
        second=others[0] if others else ABSENT,
        out=boxes.footprint(OUT, loops),
        result_bytes=kernel.result_bytes,
        capacity=capacity,
        scratch_bytes=capacity * kernel.scratch_bytes + kernel.constant_bytes,
    )


def broadcast_operand(footprint: Footprint, axes: TileAxes, element: ElementType) -> BroadcastOperand:
    """Choose the cheapest way to lay the footprint out along `axes`."""
    if is_run(axes):
        rule, expansion = _NO_RULE, Expansion.STREAMED
    elif element.size == 8:  # moved as pairs of words
        rule = offset_rule([(2, 1), *((size, 2 * stride) for size, stride in axes)])
        expansion = Expansion.GATHERED
    else:
        rule, expansion = offset_rule(axes), Expansion.FILLED if footprint.span == 1 else Expansion.GATHERED
    return BroadcastOperand(footprint, Pieces(), rule, expansion, element, element.size)


def stream_bytes(operand: BroadcastOperand, count: int, element: ElementType) -> int:
    """Return the bytes of UB that are needed to deliver `operand` in tiles of `count` elements."""
    capacity = round_up(count, TILE_MULTIPLE)
    copied = (operand.pieces.whole - 1) * operand.pieces.ub_pitch + operand.footprint.span
    span = capacity if operand.expansion == Expansion.STREAMED else copied
    size = element.size
    total = BUFFERS * round_up(span * size, BLOCK_BYTES)
    if size == 1:
        total += round_up(span * 2, BLOCK_BYTES)  # widened to float16
    if operand.expansion != Expansion.STREAMED:
        total += capacity * max(size, 2)
    if operand.expansion == Expansion.GATHERED:
        total += round_up(count * max(size, 4), BLOCK_BYTES)
    return total


def _ub_bytes(kernel: Kernel, tiling: BroadcastTiling) -> int:
    operands = sum(
        stream_bytes(operand, tiling.out.span, element)
        for operand, element in zip((tiling.first, tiling.second), kernel.operands, strict=False)
    )
    return operands + tiling.scratch_bytes + BUFFERS * tiling.capacity * kernel.result_bytes
