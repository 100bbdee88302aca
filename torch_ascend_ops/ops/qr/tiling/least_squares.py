"""The plans of lstsq's first and last steps."""

import math
from typing import NamedTuple

from ....ascend.arithmetic import BLOCK_BYTES, BUFFERS, divide_up, round_up
from ....ascend.soc import Soc
from ....ascend.structs import F32, I64, U32
from ....core.views import Sizes

_BLOCK_FLOATS = BLOCK_BYTES // 4
_BUFFER_FLOATS = 8192  # a tile of rows, each of two windows of R, and a tile's solutions


class JoinTiling(NamedTuple):
    rows: I64
    left_columns: U32
    right_columns: U32
    tile_rows: U32


class SubstitutionTiling(NamedTuple):
    entries: I64
    unknowns: U32
    sides: U32
    damped_rows: U32
    plain_rows: U32
    first_misfit: U32
    tile_entries: U32
    tile_sides: U32
    window_rows: U32
    transposed: U32
    limit: F32
    nan: F32 = math.nan


def plan_join(rows: int, left_columns: int, right_columns: int, soc: Soc) -> tuple[int, JoinTiling, int]:
    """Return the cores, the tiling and the bytes of UB for copying a and b into [a | b]."""
    pitch = round_up(left_columns + right_columns, _BLOCK_FLOATS)
    tiling = JoinTiling(rows, left_columns, right_columns, _BUFFER_FLOATS // pitch)
    return (
        min(divide_up(rows, tiling.tile_rows), soc.vector_cores),
        tiling,
        4 * BUFFERS * tiling.tile_rows * pitch,
    )


def plan_substitution(
    solution: Sizes, damped_rows: int, plain_rows: int | None, transposed: bool, least_value: float, soc: Soc
) -> tuple[int, SubstitutionTiling, int]:
    """Return the cores, the tiling and the bytes of UB for back substitution.

    The cores share the batch entries. If those are few, they share the right-hand sides too.
    """
    entries, (unknowns, sides) = math.prod(solution[:-2]), solution[-2:]
    across = max(soc.vector_cores // entries, divide_up(unknowns * sides, _BUFFER_FLOATS))
    tile_sides = min(sides, round_up(divide_up(sides, across), _BLOCK_FLOATS))
    fitting = _BUFFER_FLOATS // (unknowns * sides) if tile_sides == sides else 1
    tile_entries = max(1, min(divide_up(entries, soc.vector_cores), fitting))
    window_rows = min(_BUFFER_FLOATS // (unknowns + sides), tile_entries * damped_rows)
    rows = (damped_rows, unknowns) if plain_rows is None else (plain_rows, 0)
    tiling = SubstitutionTiling(
        entries,
        unknowns,
        sides,
        damped_rows,
        *rows,
        tile_entries,
        tile_sides,
        window_rows,
        transposed,
        least_value**-2,
    )
    columns = tile_entries * tile_sides
    buffers = (*2 * [window_rows * (unknowns + sides)], *3 * [unknowns], columns * unknowns, columns)
    tasks = divide_up(entries, tile_entries) * divide_up(sides, tile_sides)
    return min(tasks, soc.vector_cores), tiling, sum(round_up(4 * size, BLOCK_BYTES) for size in buffers)
