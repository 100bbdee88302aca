"""The launches that make a level's own Q from its saved ("parked") reflectors: csrc/ascend/qr/compact.h."""

import functools
from typing import NamedTuple

from ....ascend.arithmetic import BUFFERS, divide_up, round_up
from ....ascend.cube import FLOAT_BYTES, CubeTiles
from ....ascend.soc import Soc
from ....ascend.structs import I64, U32
from .nodes import BLOCK, REPEAT, STAGE, TsqrLevel, launch_cycles, plan_bands, product_cycles

_SUMMED_ROWS = 128


class TsqrCompactTiling(NamedTuple):
    level: TsqrLevel
    parked_floats: I64
    height: U32
    slice_columns: U32
    band_rows: U32
    tiles: CubeTiles


class CompactStep(NamedTuple):
    cores: int
    tiling: TsqrCompactTiling
    ub_bytes: int = 0


class CompactPlan(NamedTuple):
    overlaps: CompactStep
    amounts: CompactStep
    combine: CompactStep
    add_signs: CompactStep

    def cycles(self, soc: Soc) -> float:
        level = self.amounts.tiling.level
        nodes, rank = level.matrices * level.nodes, level.rank
        return (
            product_cycles(nodes * rank, rank, level.node_rows, self.overlaps.cores, soc)
            + _amounts_cycles(nodes, rank, self.amounts.tiling.slice_columns, soc)
            + product_cycles(nodes * level.node_rows, rank, rank, self.combine.cores, soc)
            + 2 * launch_cycles(soc)
        )


@functools.lru_cache(maxsize=1024)
def plan_compact(level: TsqrLevel, parked_floats: int, height: int, soc: Soc) -> CompactPlan:
    nodes, rank = level.matrices * level.nodes, level.rank
    width = _slice_columns(nodes, rank, soc)
    overlaps = plan_bands(nodes, rank, rank, min(level.node_rows, _SUMMED_ROWS), soc)
    combine = plan_bands(nodes, level.node_rows, rank, rank, soc)
    first, rest = (
        TsqrCompactTiling(level, parked_floats, height, width, bands.rows, bands.tiles)
        for bands in (overlaps, combine)
    )
    return CompactPlan(
        CompactStep(overlaps.cores, first),
        CompactStep(min(nodes * divide_up(rank, width), soc.vector_cores), rest, _ub_bytes(rank, width)),
        CompactStep(combine.cores, rest),
        CompactStep(min(nodes, soc.vector_cores), rest, 3 * rank * BLOCK * FLOAT_BYTES),
    )


@functools.lru_cache(maxsize=1024)
def _slice_columns(nodes: int, rank: int, soc: Soc) -> int:
    widths = [BLOCK, REPEAT] if _ub_bytes(rank, REPEAT) <= soc.ub_bytes else [BLOCK]
    return min(widths, key=lambda width: _amounts_cycles(nodes, rank, width, soc))


def _ub_bytes(rank: int, width: int) -> int:
    """Return the bytes of UB that the kernel for Y, the triangle of WY coefficients, allocates."""
    return FLOAT_BYTES * (round_up(rank, BLOCK) * (width + 3 * BLOCK) + REPEAT + BUFFERS * STAGE)


def _amounts_cycles(nodes: int, rank: int, width: int, soc: Soc) -> float:
    row_cycles = (soc.cost("MULTIPLY_ADD_REPEAT") * width / REPEAT + 1 / BLOCK) / 2
    ends = (min(first + width, rank) for first in range(0, rank, width))
    slices = [end * (4 * soc.cost("VECTOR_START_UP") + end * row_cycles) for end in ends]
    return launch_cycles(soc) + max(slices[-1], nodes * sum(slices) / soc.vector_cores)
