"""The plan of one level of tsqr's tree on the vector cores: lanes, tile width, and one launch or a sweep."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from ....ascend.arithmetic import BUFFERS, divide_up, round_down, round_up
from ....ascend.cube import FLOAT_BYTES, even_tile
from ....ascend.soc import Soc
from ....ascend.structs import I64, U32
from .compact import CompactPlan, plan_compact
from .nodes import BLOCK, REPEAT, STAGE, TsqrLevel, column_pitch, launch_cycles

MAX_HEIGHT = REPEAT * REPEAT  # a reduction leaves one term for each repeat of a column, in one repeat
MAX_TILE_COLUMNS = 248  # an instruction has at most 255 repeats

_GROUP = 4
_SCRATCH = (BLOCK + 4) * REPEAT
_MAX_STRIDED_PITCH = 255 * BLOCK


class TsqrFactorTiling(NamedTuple):
    level: TsqrLevel
    parked_floats: I64
    lanes: U32
    height: U32
    tile_columns: U32
    step: U32
    want_q: U32
    q_on_cube: U32

    @property
    def nodes(self) -> int:
        """The number of nodes of all matrices. Nodes that are side by side in the lanes count as one."""
        return divide_up(self.level.matrices * self.level.nodes, self.lanes)

    @property
    def panels(self) -> int:
        return divide_up(self.level.columns, self.tile_columns)

    @property
    def q_panels(self) -> int:
        return divide_up(self.level.rank, self.tile_columns)

    @property
    def sweep_steps(self) -> int:
        return min(self.panels, self.q_panels + 1)

    @property
    def ub_bytes(self) -> int:
        beside, each = _ub_floats(self.height, self.lanes)
        return FLOAT_BYTES * (beside + self.tile_columns * each)


class LevelPlan(NamedTuple):
    tiling: TsqrFactorTiling
    swept: bool  # a launch for each panel, so that the cores share a node
    cores: int

    @property
    def parks_all(self) -> bool:
        """True if every node's reflectors are saved. Otherwise a core saves only its current node's."""
        return self.swept or bool(self.tiling.q_on_cube)

    @property
    def parked_floats(self) -> int:
        return self.tiling.parked_floats * (self.tiling.nodes if self.parks_all else self.cores)

    @property
    def amounts_floats(self) -> int:
        return self.tiling.nodes * self.tiling.level.rank**2 if self.tiling.q_on_cube else 0

    @property
    def scratch_floats(self) -> int:
        return self.parked_floats + self.amounts_floats

    @property
    def sweep_cores(self) -> tuple[int, ...]:
        """The number of cores for each launch of a sweep. Each step has one panel fewer to update."""
        nodes, panels, steps = self.tiling.nodes, self.tiling.panels, self.tiling.sweep_steps
        full = min(max(panels + 1 - divide_up(self.cores, nodes), 0), steps)
        return (self.cores,) * full + tuple(range(nodes * (panels - full), nodes * (panels - steps), -nodes))

    @property
    def method(self) -> "LevelMethod":
        tiling = self.tiling
        return LevelMethod(tiling.lanes, tiling.tile_columns if self.swept else 0, bool(tiling.q_on_cube))

    def compact(self, soc: Soc) -> CompactPlan:
        return plan_compact(self.tiling.level, self.tiling.parked_floats, self.tiling.height, soc)

    def cycles(self, soc: Soc) -> float:
        """Estimate the level's cycles. The estimate only ranks the alternatives."""
        cycles = (_swept_cycles if self.swept else _whole_cycles)(self.tiling, self.cores, soc)
        return cycles + self.compact(soc).cycles(soc) if self.tiling.q_on_cube else cycles


class LevelMethod(NamedTuple):
    lanes: int
    swept_columns: int  # the columns of a panel; 0 for one launch
    q_on_cube: bool


def _ub_floats(height: int, lanes: int) -> tuple[int, int]:
    """Return the floats of UB that csrc/ascend/qr allocates: a fixed part, and a part for each column."""
    pitch, value = column_pitch(height, lanes), max(lanes, BLOCK)
    beside = height + _GROUP * (pitch + value) + _SCRATCH + BUFFERS * (max(STAGE, pitch) + STAGE)
    return beside, pitch + REPEAT + _GROUP * value


@functools.lru_cache(maxsize=1024)
def widest_tile(height: int, lanes: int, soc: Soc) -> int:
    """Return the most columns that fit UB, or 0 if none do."""
    if height > MAX_HEIGHT:
        return 0
    beside, each = _ub_floats(height, lanes)
    return min(round_down(max(soc.ub_bytes // FLOAT_BYTES - beside, 0) // each, BLOCK), MAX_TILE_COLUMNS)


@functools.lru_cache(maxsize=32)
def tallest_node(soc: Soc) -> int:
    return next(height for height in range(MAX_HEIGHT, 0, -REPEAT) if widest_tile(height, 1, soc))


def plan_level(level: TsqrLevel, method: LevelMethod, want_q: bool, parked_limit: int, soc: Soc) -> LevelPlan:
    """Plan a level by `method`.

    A single launch uses only as many cores as can save their tiles in `parked_limit` floats, and at least
    one.
    """
    lanes, width, on_cube = method
    height = round_up(level.node_rows * lanes, REPEAT)
    pitch, nodes = column_pitch(height, lanes), divide_up(level.matrices * level.nodes, lanes)
    if width:
        tiling = TsqrFactorTiling(level, level.columns * pitch, lanes, height, width, 0, want_q, on_cube)
        return LevelPlan(tiling, True, min(nodes * tiling.panels, soc.vector_cores))
    width = even_tile(level.columns, widest_tile(height, lanes, soc), BLOCK)
    parked = level.rank * pitch if on_cube or width < level.columns else 0
    cores = min(nodes, soc.vector_cores, max(parked_limit // parked, 1) if parked else nodes)
    return LevelPlan(TsqrFactorTiling(level, parked, lanes, height, width, 0, want_q, on_cube), False, cores)


def fastest_method(level: TsqrLevel, want_q: bool, parked_limit: int, soc: Soc) -> LevelMethod:
    plans = (plan_level(level, method, want_q, parked_limit, soc) for method in _methods(level, want_q, soc))
    allowed = (plan for plan in plans if not plan.parks_all or plan.scratch_floats <= parked_limit)
    return min(allowed, key=lambda plan: plan.cycles(soc)).method


def _methods(level: TsqrLevel, want_q: bool, soc: Soc) -> Iterator[LevelMethod]:
    yield LevelMethod(1, 0, False)
    if level.nodes == 1 and level.children == 0 and level.matrices > 1:
        for lanes in (BLOCK, REPEAT):
            if widest_tile(round_up(level.node_rows * lanes, REPEAT), lanes, soc):
                yield LevelMethod(lanes, 0, False)
    if want_q and level.rank > BLOCK:
        yield LevelMethod(1, 0, True)
    if level.matrices * level.nodes < soc.vector_cores:
        widest = widest_tile(round_up(level.node_rows, REPEAT), 1, soc)
        widths = (width for width in (8, 16, 32, 64) if width <= widest and width < level.columns)
        yield from (LevelMethod(1, width, want_q) for width in widths)


def _mean_repeats(tiling: TsqrFactorTiling) -> float:
    """Estimate the mean number of repeats that a reflector spans.

    In a stack of triangles the span grows with the pivot's index, and otherwise it shrinks.
    """
    level = tiling.level
    rows = (level.children - 1) * level.rank * 0.4 if level.children else level.node_rows - level.rank * 0.4
    return min(rows * tiling.lanes + REPEAT - tiling.lanes, tiling.height) / REPEAT


def _reflect_cycles(tiling: TsqrFactorTiling, columns: float, soc: Soc) -> float:
    """Estimate the cycles to apply one reflector to `columns` columns.

    That is two passes of multiply-adds, by repeats or by columns.
    """
    repeats = _mean_repeats(tiling)
    instructions = 4 * columns
    if column_pitch(tiling.height, tiling.lanes) <= _MAX_STRIDED_PITCH:
        instructions = min(repeats, 3 * columns) + min(repeats, columns)
    folding = {1: 13, BLOCK: 8, REPEAT: 2}[tiling.lanes]
    repeat_cycles = 2 * soc.cost("MULTIPLY_ADD_REPEAT")
    if tiling.lanes == BLOCK and soc.arch == 3510:
        repeat_cycles += soc.cost("SPACED_REPEAT")  # a coefficient is spread over the blocks
    return (repeat_cycles * repeats + folding) * columns + soc.cost("VECTOR_START_UP") * (instructions + 14)


def _panel_cycles(tiling: TsqrFactorTiling, soc: Soc) -> tuple[float, float]:
    """Estimate the cycles to load and factor one panel, and those to expand and store it.

    Applying the earlier reflectors is not included.
    """
    width = min(tiling.tile_columns, tiling.level.rank)
    own = width * _reflect_cycles(tiling, width / 2, soc)
    copy = tiling.height * max(tiling.tile_columns, 32) / 12
    return own + copy + width * (40 * soc.cost("VECTOR_START_UP") + tiling.height / 8), own + copy


def _whole_cycles(tiling: TsqrFactorTiling, cores: int, soc: Soc) -> float:
    factor, expand = _panel_cycles(tiling, soc)
    earlier = tiling.tile_columns * _reflect_cycles(tiling, tiling.tile_columns, soc)
    square = tiling.q_panels * (tiling.q_panels - 1) / 2
    node = tiling.q_panels * factor + (square + (tiling.panels - tiling.q_panels) * tiling.q_panels) * earlier
    if tiling.want_q and not tiling.q_on_cube:
        node += tiling.q_panels * expand + square * earlier
    return launch_cycles(soc) + divide_up(tiling.nodes, cores) * node


def _swept_cycles(tiling: TsqrFactorTiling, cores: int, soc: Soc) -> float:
    factor, _ = _panel_cycles(tiling, soc)
    earlier = tiling.tile_columns * _reflect_cycles(tiling, tiling.tile_columns, soc)
    visit = earlier + tiling.tile_columns * tiling.height / 4
    waves = max(1, tiling.nodes * tiling.panels / 2 / cores + 0.5)
    return tiling.sweep_steps * (launch_cycles(soc) + factor) + (tiling.sweep_steps - 1) * waves * visit
