"""The plan of solveh_banded for long systems, which csrc/ascend/band/pieces.h cuts into pieces."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from ....ascend import costs
from ....ascend.arithmetic import BUFFERS, divide_up, round_down, round_up
from ....ascend.soc import Soc
from ....ascend.structs import I64, U32
from .lane_costs import (
    BLOCK_FLOATS,
    LONGEST_REPEAT_STRIDE,
    REPEAT_FLOATS,
    copy_cycles,
    inverse_cycles,
    launch_seconds,
    one_row_cycles,
    plain_cycles,
)
from .solve import MOST_LANES, Step, Systems, estimated_seconds

_TRANSPOSED_ROWS = 16
_MOST_PIECE_ROWS = 255  # the repeats of one instruction
_SLABS_IN_L2 = 2
_MEASURES = 3
_CHECKED_ROWS = 64


class PiecesTiling(NamedTuple):
    n: I64
    first_system: I64
    systems: I64
    matrix_run: I64
    matrices: I64
    pitch: I64
    k: U32
    upper: U32
    levels: U32 = 0
    piece_rows: U32 = 0
    tile_lanes: U32 = 0
    first_step: U32 = 0
    steps: U32 = 0


class PiecesPlan(NamedTuple):
    """The launches for some systems: `pieces`, `merges`, `pieces` again, and `check`."""

    pieces: Step
    merges: tuple[Step, ...]
    check: Step
    workspace_floats: int
    seconds: float


def _workspace_rows(s: int) -> int:
    record, eliminated = s * (3 * s + 2), 3 * s + 1 + s * (5 * s + 3) // 2
    return _MEASURES + 3 * s + max(record, eliminated)


def _piece_floats(k: int, rows: int) -> int:
    """Return the floats of UB that band_pieces takes for each lane."""
    s = max(k, 1)
    return rows * (2 * s + 2) + (k + 6) * round_up(rows, _TRANSPOSED_ROWS) + 8 * s + 3 + _MEASURES


def _merge_floats(s: int) -> int:
    return (3 * s + 1) * (3 * s + 4) // 2 + max(s * (s + 3) // 2, 4 * s)


@functools.lru_cache(maxsize=1024)
def _interior_row_cycles(s: int, lanes: int, soc: Soc) -> tuple[float, float]:
    """Return the cycles for a row of a piece, in the first pass and in the second."""

    def update(rows: int) -> float:
        return one_row_cycles(rows, lanes, True, soc, adjacent=True)

    shared = inverse_cycles(lanes, soc) + one_row_cycles(2 * s + 1, lanes, False, soc, adjacent=True)
    shared += sum(update(e) + update(s + 1) for e in range(1, s + 1))
    return shared + sum(update(e + 1) for e in range(1, s + 1)), shared + _substitution_cycles(
        2 * s, lanes, soc
    )


def _substitution_cycles(terms: int, lanes: int, soc: Soc) -> float:
    return plain_cycles(2 * terms * lanes, soc, 2 + terms.bit_length())


def _pass_seconds(tiling: PiecesTiling, cores: int, soc: Soc) -> float:
    """Estimate the time of both passes over the pieces."""
    k, rows, lanes, s = tiling.k, tiling.piece_rows, tiling.tile_lanes, max(tiling.k, 1)
    tiles = divide_up(tiling.systems << tiling.levels, lanes * cores)
    transposing = divide_up(rows, _TRANSPOSED_ROWS) * (costs.ADDRESS_LIST + lanes)
    assembling = (k + 2) * (transposing + plain_cycles(3 * rows * REPEAT_FLOATS, soc, s + 1))
    checking = transposing + plain_cycles(20 * rows * lanes, soc, 16 + 4 * rows.bit_length())
    storing = 2 * s * copy_cycles(s + 1, lanes, soc) + soc.cost("COPY_LATENCY")
    # A piece of a copy costs at least a granule, and one that crosses into another line costs both.
    floats = max(rows, costs.SMALLEST_PIECE / 4) + min(rows, soc.cost("LINE_BYTES") / 4)
    bytes_a_cycle = soc.memory_bytes_per_second * soc.cost("MEMORY_SHARE") / (cores * soc.megahertz * 1e6)
    loading = lanes * max(2 * soc.cost("SMALL_COPY"), 4 * (k + 2) * floats / min(bytes_a_cycle, 64))
    first, second = ((rows - s) * cycles for cycles in _interior_row_cycles(s, lanes, soc))
    second += checking
    return sum(
        launch_seconds(
            cores, loading + tiles * (assembling + cycles) + (tiles - 1) * max(loading - cycles, 0), soc
        )
        for cycles in (first + storing, second + lanes * soc.cost("SMALL_COPY"))
    )


@functools.lru_cache(maxsize=4096)
def _merge_cycles(s: int, lanes: int, is_up: bool, soc: Soc) -> float:
    """Return the cycles of band_merge for one tile. Its copies do not overlap its arithmetic."""
    waiting = 2 * soc.cost("COPY_LATENCY")
    if not is_up:
        copying = copy_cycles(_workspace_rows(s) + 3 * s, lanes, soc) + 4 * soc.cost("SMALL_COPY")
        return waiting + copying + s * _substitution_cycles(5 * s // 2, lanes, soc)
    copying = max(9 * s * soc.cost("SMALL_COPY"), copy_cycles(9 * s * (s + 1), lanes, soc))
    # A row with `length` elements is updated by each of the s rows before it.
    updating = sum(
        min(s, 3 * s + 1 - length) * one_row_cycles(length, lanes, True, soc, adjacent=True)
        for length in range(2, 3 * s + 1)
    )
    dividing = inverse_cycles(lanes, soc) + one_row_cycles(5 * s // 2 + 1, lanes, False, soc, adjacent=True)
    return waiting + copying + updating + s * (dividing + plain_cycles(2 * s * lanes, soc, 3))


def _merge_widths(s: int, soc: Soc) -> list[int]:
    widest = round_down(min(soc.ub_bytes // (4 * _merge_floats(s)), MOST_LANES), BLOCK_FLOATS)
    return sorted({min(widest, lanes) for lanes in (BLOCK_FLOATS, REPEAT_FLOATS, 2 * REPEAT_FLOATS, widest)})


def _step_cycles(s: int, pairs: int, lanes: int, cores: int, is_up: bool, soc: Soc) -> float:
    lanes = min(lanes, round_up(pairs, BLOCK_FLOATS))
    return divide_up(pairs, lanes * cores) * _merge_cycles(s, lanes, is_up, soc)


@functools.lru_cache(maxsize=4096)
def _own_launch(s: int, pairs: int, is_up: bool, soc: Soc) -> tuple[float, int, int]:
    """Return the time, cores and lanes of the fastest launch for one step."""
    options = []
    for lanes in _merge_widths(s, soc):
        tiles = divide_up(pairs, lanes)
        for most in (soc.vector_cores, soc.vector_cores // 2, soc.vector_cores // 4):
            cores = divide_up(tiles, divide_up(tiles, max(most, 1)))
            cycles = _step_cycles(s, pairs, lanes, cores, is_up, soc) - 2 * soc.cost("COPY_LATENCY")
            options.append((launch_seconds(cores, cycles, soc), cores, lanes))
    return min(options)


def _plan_merges(tiling: PiecesTiling, soc: Soc) -> tuple[tuple[Step, ...], float]:
    """Give each wide level of the tree a launch of its own, and the levels near the root to one core."""
    s, levels, hertz = max(tiling.k, 1), tiling.levels, soc.megahertz * 1e6
    pairs = [tiling.systems << max(depth - 1, 0) for depth in range(levels + 1)]

    def launch(first: int, steps: int, cores: int, lanes: int) -> Step:
        steps_tiling = tiling._replace(tile_lanes=lanes, first_step=first, steps=steps)
        return Step("band_merge", cores, steps_tiling, 4 * lanes * _merge_floats(s))

    own = [[_own_launch(s, count, is_up, soc) for is_up in (True, False)] for count in pairs]
    apart = [up[0] + down[0] for up, down in own]
    best = sum(apart), 0, 0
    for lanes in _merge_widths(s, soc):
        seconds = soc.launch_seconds(1) + sum(apart)
        for depth, count in enumerate(pairs):
            seconds += sum(_step_cycles(s, count, lanes, 1, is_up, soc) for is_up in (True, False)) / hertz
            seconds -= apart[depth]
            best = min(best, (seconds, depth + 1, lanes))
    seconds, together, lanes = best
    ups = [launch(levels - depth, 1, *own[depth][0][1:]) for depth in range(levels, together - 1, -1)]
    downs = [launch(levels + 1 + depth, 1, *own[depth][1][1:]) for depth in range(together, levels + 1)]
    top = [launch(levels + 1 - together, 2 * together, 1, lanes)] if together else []
    return (*ups, *top, *downs), seconds


def _check_seconds(tiling: PiecesTiling, soc: Soc) -> float:
    loading = 8 * _MEASURES * (tiling.systems << tiling.levels) / costs.VECTOR_COPY_BYTES
    deciding = 2 * soc.cost("COPY_LATENCY") + _MEASURES * REPEAT_FLOATS * costs.SCALAR_ACCESS
    return launch_seconds(1, loading + divide_up(tiling.systems, REPEAT_FLOATS) * deciding, soc)


def piece_plans(untiled: PiecesTiling, soc: Soc) -> Iterator[PiecesPlan]:
    """Yield a plan for each number of pieces and of lanes that fits UB."""
    k, s = untiled.k, max(untiled.k, 1)
    for levels in range((untiled.n // s).bit_length() + 1):
        rows, columns = max(divide_up(untiled.n, 1 << levels), s + 1), untiled.systems << levels
        widest = min(
            soc.ub_bytes // (4 * _piece_floats(k, rows)),
            LONGEST_REPEAT_STRIDE // (2 * s + 2),
            REPEAT_FLOATS,
            round_up(columns, BLOCK_FLOATS),
        )
        if rows > _MOST_PIECE_ROWS or widest < BLOCK_FLOATS:
            continue
        tiling = untiled._replace(levels=levels, piece_rows=rows, pitch=round_up(columns, 2 * REPEAT_FLOATS))
        merges, seconds = _plan_merges(tiling, soc)
        check = Step("band_check", 1, tiling, 4 * _MEASURES * (BUFFERS * _CHECKED_ROWS + 1) * REPEAT_FLOATS)
        seconds += _check_seconds(tiling, soc)
        for lanes in range(BLOCK_FLOATS, widest + 1, BLOCK_FLOATS):
            tiles = divide_up(columns, lanes)
            cores, tiled = (
                divide_up(tiles, divide_up(tiles, soc.vector_cores)),
                tiling._replace(tile_lanes=lanes),
            )
            pieces = Step("band_pieces", cores, tiled, 4 * lanes * _piece_floats(k, rows))
            floats = _workspace_rows(s) * tiling.pitch
            yield PiecesPlan(pieces, merges, check, floats, seconds + _pass_seconds(tiled, cores, soc))


@functools.lru_cache(maxsize=256)
def _fastest_plan(untiled: PiecesTiling, soc: Soc) -> PiecesPlan:
    return min(piece_plans(untiled, soc), key=lambda plan: plan.seconds)


def _untiled(systems: Systems) -> PiecesTiling:
    """Return the tiling in which each right-hand side is a system of its own."""
    n, count = systems.n, systems.matrices * systems.sides
    return PiecesTiling(
        n, 0, count, systems.matrix_stride // n, systems.matrices, 0, systems.k, systems.upper
    )


def are_faster(systems: Systems, soc: Soc) -> bool:
    """Return whether pieces are estimated to be faster than a whole system in each lane."""
    seconds = _fastest_plan(_untiled(systems), soc).seconds + estimated_seconds(systems, True, soc)
    return seconds < estimated_seconds(systems, False, soc)


def plan_slabs(systems: Systems, soc: Soc) -> Iterator[PiecesPlan]:
    """Yield a plan for each slab of the systems. A slab's workspace may stay in L2."""
    whole = _untiled(systems)
    slabs = divide_up(4 * _fastest_plan(whole, soc).workspace_floats, soc.l2_bytes // _SLABS_IN_L2)
    slab = divide_up(whole.systems, slabs)
    for first in range(0, whole.systems, slab):
        yield _fastest_plan(whole._replace(first_system=first, systems=min(slab, whole.systems - first)), soc)
