"""How the vector cores factor one level of tsqr's tree: lanes, tile width, and one launch or a sweep."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from ....ascend.arithmetic import BLOCK_BYTES, BUFFERS, REPEAT_BYTES, divide_up, round_down, round_up
from ....ascend.cube import FLOAT_BYTES, even_tile
from ....ascend.soc import Soc
from ....ascend.structs import I64, U32

BLOCK = BLOCK_BYTES // FLOAT_BYTES
REPEAT = REPEAT_BYTES // FLOAT_BYTES
MAX_HEIGHT = REPEAT * REPEAT  # a reduction leaves one term for each repeat of a column, in one repeat
MAX_TILE_COLUMNS = 248  # an instruction has at most 255 repeats

_TRAILER_VALUES = 4
_GROUP = 4
_STAGE = 2048
_SCRATCH = (BLOCK + 4) * REPEAT
_MAX_STRIDED_PITCH = 255 * BLOCK


class TsqrLevel(NamedTuple):
    matrices: I64
    rows: I64
    nodes: I64
    columns: U32
    children: U32
    siblings: U32

    @property
    def node_rows(self) -> int:
        return divide_up(self.rows, self.nodes)

    @property
    def rank(self) -> int:
        return min(self.node_rows, self.columns)

    @property
    def floats(self) -> int:
        return self.matrices * self.rows * self.columns


class TsqrFactorTiling(NamedTuple):
    level: TsqrLevel
    parked_floats: I64
    lanes: U32
    height: U32
    tile_columns: U32
    step: U32
    want_q: U32

    @property
    def nodes(self) -> int:
        """Of all matrices, counting those side by side in the lanes as one."""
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
    def parked_floats(self) -> int:
        return self.tiling.parked_floats * (self.tiling.nodes if self.swept else self.cores)

    @property
    def sweep_cores(self) -> tuple[int, ...]:
        """For each launch. Each step has one panel fewer to update."""
        nodes, panels, steps = self.tiling.nodes, self.tiling.panels, self.tiling.sweep_steps
        full = min(max(panels + 1 - divide_up(self.cores, nodes), 0), steps)
        return (self.cores,) * full + tuple(range(nodes * (panels - full), nodes * (panels - steps), -nodes))

    @property
    def method(self) -> "LevelMethod":
        return LevelMethod(self.tiling.lanes, self.tiling.tile_columns if self.swept else 0)

    def cycles(self, soc: Soc) -> float:
        """An estimate, which only ranks the alternatives."""
        return (_swept_cycles if self.swept else _whole_cycles)(self.tiling, self.cores, soc)


class LevelMethod(NamedTuple):
    lanes: int
    swept_columns: int  # of a panel; 0 for one launch


def launch_cycles(soc: Soc) -> float:
    """The device's share of a launch, with half of the cores to wake."""
    return soc.launch_seconds(soc.vector_cores // 2) * soc.megahertz * 1e6


def column_pitch(height: int, lanes: int) -> int:
    return height + _TRAILER_VALUES * max(lanes, BLOCK)


def _ub_floats(height: int, lanes: int) -> tuple[int, int]:
    """What csrc/ascend/qr allocates beside the tile's columns, and for each of them."""
    pitch, value = column_pitch(height, lanes), max(lanes, BLOCK)
    beside = height + _GROUP * (pitch + value) + _SCRATCH + BUFFERS * (max(_STAGE, pitch) + _STAGE)
    return beside, pitch + REPEAT + _GROUP * value


@functools.lru_cache(maxsize=1024)
def widest_tile(height: int, lanes: int, soc: Soc) -> int:
    """The columns that fit UB; 0 if none do."""
    if height > MAX_HEIGHT:
        return 0
    beside, each = _ub_floats(height, lanes)
    return min(round_down(max(soc.ub_bytes // FLOAT_BYTES - beside, 0) // each, BLOCK), MAX_TILE_COLUMNS)


@functools.lru_cache(maxsize=32)
def tallest_node(soc: Soc) -> int:
    return next(height for height in range(MAX_HEIGHT, 0, -REPEAT) if widest_tile(height, 1, soc))


def plan_level(level: TsqrLevel, method: LevelMethod, want_q: bool, parked_limit: int, soc: Soc) -> LevelPlan:
    """One launch takes no more cores than can park their tiles in `parked_limit` floats, or one core."""
    lanes, width = method
    height = round_up(level.node_rows * lanes, REPEAT)
    pitch, nodes = column_pitch(height, lanes), divide_up(level.matrices * level.nodes, lanes)
    if width:
        tiling = TsqrFactorTiling(level, level.columns * pitch, lanes, height, width, 0, want_q)
        return LevelPlan(tiling, True, min(nodes * tiling.panels, soc.vector_cores))
    width = even_tile(level.columns, widest_tile(height, lanes, soc), BLOCK)
    parked = level.rank * pitch if width < level.columns else 0
    cores = min(nodes, soc.vector_cores, max(parked_limit // parked, 1) if parked else nodes)
    return LevelPlan(TsqrFactorTiling(level, parked, lanes, height, width, 0, want_q), False, cores)


def fastest_method(level: TsqrLevel, want_q: bool, parked_limit: int, soc: Soc) -> LevelMethod:
    plans = (plan_level(level, method, want_q, parked_limit, soc) for method in _methods(level, soc))
    allowed = (plan for plan in plans if not plan.swept or plan.parked_floats <= parked_limit)
    return min(allowed, key=lambda plan: plan.cycles(soc)).method


def _methods(level: TsqrLevel, soc: Soc) -> Iterator[LevelMethod]:
    whole_matrices = level.nodes == 1 and level.children == 0
    for lanes in (1, BLOCK, REPEAT) if whole_matrices and level.matrices > 1 else (1,):
        widest = widest_tile(round_up(level.node_rows * lanes, REPEAT), lanes, soc)
        if widest == 0:
            return
        yield LevelMethod(lanes, 0)
        if divide_up(level.matrices * level.nodes, lanes) < soc.vector_cores:
            widths = (width for width in (8, 16, 32, 64) if width <= widest and width < level.columns)
            yield from (LevelMethod(lanes, width) for width in widths)


def _mean_repeats(tiling: TsqrFactorTiling) -> float:
    """Of a reflector's span. Under a staircase it grows with the pivot, and otherwise it shrinks."""
    level = tiling.level
    rows = (level.children - 1) * level.rank * 0.4 if level.children else level.node_rows - level.rank * 0.4
    return min(rows * tiling.lanes + REPEAT - tiling.lanes, tiling.height) / REPEAT


def _reflect_cycles(tiling: TsqrFactorTiling, columns: float, soc: Soc) -> float:
    """For one reflector on `columns` columns: two passes of multiply-adds, by repeats or by columns."""
    repeats = _mean_repeats(tiling)
    instructions = 4 * columns
    if column_pitch(tiling.height, tiling.lanes) <= _MAX_STRIDED_PITCH:
        instructions = min(repeats, 3 * columns) + min(repeats, columns)
    folding = {1: 13, BLOCK: 8, REPEAT: 2}[tiling.lanes]
    return (2 * soc.cost("MULTIPLY_ADD_REPEAT") * repeats + folding) * columns + soc.cost(
        "VECTOR_START_UP"
    ) * (instructions + 14)


def _panel_cycles(tiling: TsqrFactorTiling, soc: Soc) -> tuple[float, float]:
    """To load and factor one panel, and to expand and store it, earlier reflectors aside."""
    width = min(tiling.tile_columns, tiling.level.rank)
    own = width * _reflect_cycles(tiling, width / 2, soc)
    copy = tiling.height * max(tiling.tile_columns, 32) / 12
    return own + copy + width * (40 * soc.cost("VECTOR_START_UP") + tiling.height / 8), own + copy


def _whole_cycles(tiling: TsqrFactorTiling, cores: int, soc: Soc) -> float:
    factor, expand = _panel_cycles(tiling, soc)
    earlier = tiling.tile_columns * _reflect_cycles(tiling, tiling.tile_columns, soc)
    square = tiling.q_panels * (tiling.q_panels - 1) / 2
    node = tiling.q_panels * factor + (square + (tiling.panels - tiling.q_panels) * tiling.q_panels) * earlier
    if tiling.want_q:
        node += tiling.q_panels * expand + square * earlier
    return launch_cycles(soc) + divide_up(tiling.nodes, cores) * node


def _swept_cycles(tiling: TsqrFactorTiling, cores: int, soc: Soc) -> float:
    factor, expand = _panel_cycles(tiling, soc)
    earlier = tiling.tile_columns * _reflect_cycles(tiling, tiling.tile_columns, soc)
    visit = earlier + tiling.tile_columns * tiling.height / 4
    waves = max(1, tiling.nodes * tiling.panels / 2 / cores + 0.5)
    cycles = tiling.sweep_steps * (launch_cycles(soc) + factor) + (tiling.sweep_steps - 1) * waves * visit
    if tiling.want_q:
        cycles += launch_cycles(soc) + waves * (expand + (tiling.q_panels - 1) * earlier)
    return cycles
