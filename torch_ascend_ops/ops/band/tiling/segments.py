"""The plan of ssbmv on the vector unit for long vectors: sixteen segments of rows side by side."""

import enum
import math
from collections.abc import Iterator
from typing import NamedTuple

from ....ascend import costs
from ....ascend.arithmetic import BLOCK_BYTES, BUFFERS, REPEAT_BYTES, divide_up, round_up
from ....ascend.boxes import Axis, Footprint, Strides, TileLoops, tile_loops
from ....ascend.broadcast import BroadcastOperand, broadcast_operand, stream_bytes
from ....ascend.soc import Soc
from ....ascend.structs import F32, U32
from .problem import LEAST_TERMS, OUT, A, BandShape, Problem, SsbmvPlan, X, Y

SEGMENTS = 16
SQUARE = 8  # positions, or diagonals, that one transposition moves
MOST_POSITIONS = 248  # positions are the repeats of one transposition
MOST_STORED_PITCH = 16  # shorter columns would make copies of short pieces
GROUPS = (16, 32, 64)


class BandLayout(enum.IntEnum):
    BY_DIAGONALS = 0
    BY_COLUMNS = 1
    AS_STORED = 2


class SegmentsTiling(NamedTuple):
    loops: TileLoops
    band: BandShape
    a: Footprint
    x: Footprint
    y: BroadcastOperand
    out: Footprint
    length: U32
    group: U32
    halo: U32
    layout: U32
    pitch: U32
    band_elements: U32
    bundle: U32
    steps_per_sum: U32
    alpha: F32 = 1.0
    beta: F32 = 0.0


class _Tile(NamedTuple):
    problem: Problem
    layout: BandLayout
    group: int
    length: int

    @property
    def rows(self) -> int:
        return SEGMENTS * self.length

    @property
    def halo(self) -> int:
        return round_up(self.group - 1, BLOCK_BYTES // self.problem.element.size)

    @property
    def steps(self) -> int:
        return 2 * divide_up(self.problem.diagonals, self.group) - 1

    @property
    def pitch(self) -> int:
        if self.layout == BandLayout.BY_DIAGONALS:
            return self.rows + self.halo
        if self.layout == BandLayout.BY_COLUMNS:
            return round_up(self.group, BLOCK_BYTES // self.problem.element.size)
        return self.problem.strides[A][-1]

    @property
    def band_elements(self) -> int:
        return self.pitch * (self.group if self.layout == BandLayout.BY_DIAGONALS else self.rows + self.halo)

    @property
    def bundle(self) -> int:
        return (min(self.group, SQUARE), SQUARE, self.pitch)[self.layout]

    @property
    def last_rows(self) -> int:
        return (self.problem.n - 1) % self.rows + 1

    def addend(self, steps: Strides) -> BroadcastOperand:
        stride = self.problem.strides[Y][-1]
        footprint = Footprint(steps, self.rows, self.last_rows) if stride else Footprint(steps, 1, 1)
        return broadcast_operand(footprint, [(self.rows, stride)], self.problem.element)

    @property
    def ub_bytes(self) -> int:
        size, x_elements = self.problem.element.size, self.rows + 2 * self.halo
        lanes = SEGMENTS * (self.bundle * (self.length + self.halo) + self.length + 2 * self.halo)
        floats = lanes + 4 * self.rows + (max(self.band_elements, x_elements) if size < 4 else 0)
        queued = BUFFERS * size * (self.band_elements + x_elements + self.rows)
        return (
            4 * floats
            + queued
            + stream_bytes(self.addend(()), self.rows, self.problem.element)
            + round_up(self.rows // 8, BLOCK_BYTES)
        )

    def cycles(self, cores: int, soc: Soc) -> float:
        size, diagonals = self.problem.element.size, self.problem.diagonals
        loaded = self.band_elements * size
        if self.layout == BandLayout.BY_COLUMNS:
            loaded = (self.rows + self.halo) * max(self.group * size, costs.SMALLEST_PIECE)
        rate = min(costs.VECTOR_COPY_BYTES, soc.memory_bytes_per_second / (soc.megahertz * 1e6 * cores))
        copies = self.steps * (loaded + self.rows * size) / rate
        products = (
            2
            * diagonals
            * (soc.cost("VECTOR_START_UP") + self.rows * soc.cost("MULTIPLY_ADD_REPEAT") / (REPEAT_BYTES / 4))
        )
        band_gap = self.length * (1 if self.layout == BandLayout.BY_DIAGONALS else self.pitch)
        square = self.group * _square_cycles(band_gap) + 2 * _square_cycles(self.length)
        transposes = self.steps * (soc.cost("COPY_LATENCY") + square * (self.length + self.halo) / SQUARE)
        tiles = self.problem.entries * divide_up(self.problem.n, self.rows)
        starting = soc.launch_seconds(min(cores, tiles)) * soc.megahertz * 1e6
        shorter, longer = sorted((copies, products + transposes))
        return starting + divide_up(tiles, cores) * longer + shorter / self.steps


def _square_cycles(gap: int) -> int:
    """Return the cycles to transpose one block of each segment, `gap` floats apart.

    Blocks in one bank group take turns.
    """
    return max(2, math.gcd(gap // SQUARE, costs.BANK_GROUPS))


def plan_segments(problem: Problem, soc: Soc) -> SsbmvPlan:
    scattered = [X] if problem.n > 1 and problem.strides[X][-1] != 1 else []
    scattered += [Y] if problem.strides[Y][-1] > 1 else []
    problem = problem.with_packed(scattered + ([A] if _layout(problem) is None else []))
    layout = _layout(problem)
    assert layout is not None
    cores = min(soc.vector_cores, divide_up(problem.entries * problem.n * problem.diagonals, LEAST_TERMS))
    tile = min(_fitting_tiles(problem, layout, soc), key=lambda tile: tile.cycles(cores, soc))
    tiling = _tiling(tile)
    return SsbmvPlan("ssbmv_segments", min(cores, tiling.loops.tiles), tile.ub_bytes, problem.packed, tiling)


def _layout(problem: Problem) -> BandLayout | None:
    diagonal_stride, column_stride = problem.strides[A][-2:]
    if column_stride == 1 or problem.n == 1:
        return BandLayout.BY_DIAGONALS
    if (diagonal_stride == 1 or problem.diagonals == 1) and column_stride >= problem.diagonals:
        return BandLayout.AS_STORED if column_stride <= MOST_STORED_PITCH else BandLayout.BY_COLUMNS
    return None


def _fitting_tiles(problem: Problem, layout: BandLayout, soc: Soc) -> Iterator[_Tile]:
    for group in sorted({min(group, problem.diagonals) for group in GROUPS}):
        for length in range(SQUARE, round_up(divide_up(problem.n, SEGMENTS), SQUARE) + 1, SQUARE):
            tile = _Tile(problem, layout, group, length)
            if tile.ub_bytes > soc.ub_bytes or length + tile.halo > MOST_POSITIONS:
                break
            yield tile


def _tiling(tile: _Tile) -> SegmentsTiling:
    problem, rows = tile.problem, tile.rows
    y_stride = problem.strides[Y][-1]
    loops = [Axis(divide_up(problem.n, rows), (0, 0, rows * y_stride, rows)), *problem.batch_axes]
    a, x, y, out = (tuple(loop.strides[i] for loop in loops) for i in (A, X, Y, OUT))
    return SegmentsTiling(
        loops=tile_loops("ssbmv", [loop.size for loop in loops], ragged=0),
        band=problem.band,
        a=Footprint(a, 0, 0),
        x=Footprint(x, 0, 0),
        y=tile.addend(y),
        out=Footprint(out, rows, tile.last_rows),
        length=tile.length,
        group=tile.group,
        halo=tile.halo,
        layout=tile.layout,
        pitch=tile.pitch,
        band_elements=tile.band_elements,
        bundle=tile.bundle,
        steps_per_sum=max(1, math.isqrt(tile.steps // tile.group)),
    )
