"""How the vector cores factor one level of tsqr's tree: lanes, tile width, and one launch or a sweep."""

import dataclasses
import functools
from collections.abc import Iterator
from dataclasses import dataclass

from ....ascend.arithmetic import BLOCK_BYTES, BUFFERS, REPEAT_BYTES, divide_up, round_down, round_up
from ....ascend.cube import FLOAT_BYTES, even_tile
from ....ascend.soc import Soc
from ....ascend.structs import I64, U32, Struct

BLOCK = BLOCK_BYTES // FLOAT_BYTES
REPEAT = REPEAT_BYTES // FLOAT_BYTES
MAX_HEIGHT = REPEAT * REPEAT  # a reduction leaves one term for each repeat of a column, in one repeat
MAX_TILE_COLUMNS = 248  # an instruction has at most 255 repeats
LAUNCH_CYCLES = 10_000  # the device's share of a launch, and about as much for the host's

_TRAILER_VALUES = 4
_GROUP = 4
_STAGE = 2048
_SCRATCH = (BLOCK + 4) * REPEAT
_MAX_STRIDED_PITCH = 255 * BLOCK
_ISSUE_CYCLES = 22


@dataclass(frozen=True)
class TsqrLevel(Struct):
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


@dataclass(frozen=True)
class TsqrFactorTiling(Struct):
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


@dataclass(frozen=True)
class LevelPlan:
    tiling: TsqrFactorTiling
    swept: bool  # a launch for each panel, so that the cores share a node
    cores: int
    cycles: float  # an estimate, which only ranks the alternatives

    @property
    def parked_floats(self) -> int:
        return self.tiling.parked_floats * (self.tiling.nodes if self.swept else self.cores)

    @functools.cached_property
    def sweep(self) -> tuple[tuple[int, TsqrFactorTiling], ...]:
        """The cores and the tiling of each launch."""
        tiling = self.tiling
        return tuple(
            (min(self.cores, tiling.nodes * (tiling.panels - step)), dataclasses.replace(tiling, step=step))
            for step in range(tiling.sweep_steps)
        )


def column_pitch(height: int, lanes: int) -> int:
    return height + _TRAILER_VALUES * max(lanes, BLOCK)


def widest_tile(height: int, lanes: int, soc: Soc) -> int:
    """The columns that fit UB beside the other buffers of csrc/ascend/qr; 0 if none do."""
    if height > MAX_HEIGHT:
        return 0
    pitch, value = column_pitch(height, lanes), max(lanes, BLOCK)
    beside = height + _GROUP * (pitch + value) + _SCRATCH + BUFFERS * (max(_STAGE, pitch) + _STAGE)
    fitting = (soc.ub_bytes // FLOAT_BYTES - beside) // (pitch + REPEAT + _GROUP * value)
    return min(round_down(max(fitting, 0), BLOCK), MAX_TILE_COLUMNS)


@functools.lru_cache(maxsize=32)
def tallest_node(soc: Soc) -> int:
    return next(height for height in range(MAX_HEIGHT, 0, -REPEAT) if widest_tile(height, 1, soc))


def plan_level(level: TsqrLevel, want_q: bool, parked_limit: int, soc: Soc) -> LevelPlan:
    """The fastest way that parks at most `parked_limit` floats, or else one node at a time."""
    return min(_alternatives(level, want_q, parked_limit, soc), key=lambda plan: plan.cycles)


def _alternatives(level: TsqrLevel, want_q: bool, parked_limit: int, soc: Soc) -> Iterator[LevelPlan]:
    whole_matrices = level.nodes == 1 and level.children == 0
    for lanes in (1, BLOCK, REPEAT) if whole_matrices and level.matrices > 1 else (1,):
        height = round_up(level.node_rows * lanes, REPEAT)
        widest = widest_tile(height, lanes, soc)
        if widest == 0:
            return
        pitch = column_pitch(height, lanes)
        width = even_tile(level.columns, widest, BLOCK)
        parked = level.rank * pitch if width < level.columns else 0
        tiling = TsqrFactorTiling(level, parked, lanes, height, width, 0, want_q)
        cores = min(
            tiling.nodes, soc.vector_cores, max(parked_limit // parked, 1) if parked else tiling.nodes
        )
        yield LevelPlan(tiling, False, cores, _whole_cycles(tiling, cores))

        parked = level.columns * pitch
        if tiling.nodes >= soc.vector_cores or tiling.nodes * parked > parked_limit:
            continue
        for width in (8, 16, 32, 64):
            if width <= widest and width < level.columns:
                tiling = TsqrFactorTiling(level, parked, lanes, height, width, 0, want_q)
                cores = min(tiling.nodes * tiling.panels, soc.vector_cores)
                yield LevelPlan(tiling, True, cores, _swept_cycles(tiling, cores))


def _mean_repeats(tiling: TsqrFactorTiling) -> float:
    """Of a reflector's span. Under a staircase it grows with the pivot, and otherwise it shrinks."""
    level = tiling.level
    rows = (level.children - 1) * level.rank * 0.4 if level.children else level.node_rows - level.rank * 0.4
    return min(rows * tiling.lanes + REPEAT - tiling.lanes, tiling.height) / REPEAT


def _reflect_cycles(tiling: TsqrFactorTiling, columns: float) -> float:
    """For one reflector on `columns` columns: two passes at quarter rate, by repeats or by columns."""
    repeats = _mean_repeats(tiling)
    instructions = 4 * columns
    if column_pitch(tiling.height, tiling.lanes) <= _MAX_STRIDED_PITCH:
        instructions = min(repeats, 3 * columns) + min(repeats, columns)
    folding = {1: 13, BLOCK: 8, REPEAT: 2}[tiling.lanes]
    return (8 * repeats + folding) * columns + _ISSUE_CYCLES * (instructions + 14)


def _panel_cycles(tiling: TsqrFactorTiling) -> tuple[float, float]:
    """To load and factor one panel, and to expand and store it, earlier reflectors aside."""
    width = min(tiling.tile_columns, tiling.level.rank)
    own = width * _reflect_cycles(tiling, width / 2)
    copy = tiling.height * max(tiling.tile_columns, 32) / 12
    return own + copy + width * (40 * _ISSUE_CYCLES + tiling.height / 8), own + copy


def _whole_cycles(tiling: TsqrFactorTiling, cores: int) -> float:
    factor, expand = _panel_cycles(tiling)
    earlier = tiling.tile_columns * _reflect_cycles(tiling, tiling.tile_columns)
    square = tiling.q_panels * (tiling.q_panels - 1) / 2
    node = tiling.q_panels * factor + (square + (tiling.panels - tiling.q_panels) * tiling.q_panels) * earlier
    if tiling.want_q:
        node += tiling.q_panels * expand + square * earlier
    return LAUNCH_CYCLES + divide_up(tiling.nodes, cores) * node


def _swept_cycles(tiling: TsqrFactorTiling, cores: int) -> float:
    factor, expand = _panel_cycles(tiling)
    earlier = tiling.tile_columns * _reflect_cycles(tiling, tiling.tile_columns)
    visit = earlier + tiling.tile_columns * tiling.height / 4
    waves = max(1, tiling.nodes * tiling.panels / 2 / cores + 0.5)
    cycles = tiling.sweep_steps * (LAUNCH_CYCLES + factor) + (tiling.sweep_steps - 1) * waves * visit
    if tiling.want_q:
        cycles += LAUNCH_CYCLES + waves * (expand + (tiling.q_panels - 1) * earlier)
    return cycles
