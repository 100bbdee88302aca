"""The plan of solveh_banded on the vector unit: a system in each lane, and tiles of rows streamed via UB."""

from collections.abc import Callable
from typing import NamedTuple

from ....ascend.arithmetic import BLOCK_BYTES, BUFFERS, REPEAT_BYTES, divide_up, round_up
from ....ascend.soc import Soc
from ....ascend.structs import I64, U32

BLOCK_FLOATS = BLOCK_BYTES // 4
TURNED_LANES = 32
MOST_LANES = 448  # in a tile; with this many, an instruction's start-up already costs less than its work
FEWEST_ROWS, MOST_ROWS = 6, 128  # of a tile
LONGEST_REPEAT_STRIDE = 255 * BLOCK_FLOATS


class TurnTiling(NamedTuple):
    groups: I64
    lanes: I64
    length: I64
    group_stride: I64
    lane_stride: I64
    pitch: I64
    tile_length: U32
    back: U32


class SolveTiling(NamedTuple):
    n: I64
    lanes: I64
    groups: I64
    band_pitch: I64
    side_pitch: I64
    k: U32
    upper: U32
    shared: U32
    tile_lanes: U32 = 0
    tile_rows: U32 = 0


class Step(NamedTuple):
    kernel: str
    cores: int
    tiling: TurnTiling | SolveTiling
    ub_bytes: int


def pitch_of(lanes: int) -> int:
    """Return the floats in a row of lanes. They are rounded up for alignment where that wastes little."""
    return lanes if lanes < 4 * TURNED_LANES else round_up(lanes, TURNED_LANES)


def slab_matrices(matrices: int, soc: Soc) -> int:
    """Return how many matrices to solve at once.

    Each core gets one tile of lanes, so that the workspace is small and may stay in L2.
    """
    return divide_up(matrices, divide_up(matrices, MOST_LANES * soc.vector_cores))


def plan_turn(shape: tuple[int, ...], strides: tuple[int, int], back: bool, soc: Soc) -> Step:
    """Plan the transposition into lanes, or `back`.

    `shape` is (groups, lanes, length), and `strides` has the strides of the first two.
    """
    groups, lanes, length = shape
    floats_to_bytes = (BUFFERS + 1) * TURNED_LANES * 4
    most_blocks = soc.ub_bytes // floats_to_bytes // BLOCK_FLOATS - 1
    blocks = divide_up(length, BLOCK_FLOATS)
    tile_length = (divide_up(blocks, divide_up(blocks, most_blocks)) | 1) * BLOCK_FLOATS
    tasks = groups * divide_up(lanes, TURNED_LANES) * divide_up(length, tile_length)
    tiling = TurnTiling(groups, lanes, length, *strides, pitch_of(lanes), tile_length, back)
    return Step("band_turn", min(tasks, soc.vector_cores), tiling, floats_to_bytes * tile_length)


def plan_factor(untiled: SolveTiling, soc: Soc) -> Step:
    k = untiled.k

    def floats(lanes: int, rows: int) -> int:
        return lanes * (BUFFERS * (k + 1) * (2 * rows + k) + max(k * k, 1) + 2 * rows)

    return _tiled("band_factor", untiled, floats, soc)


def plan_substitution(untiled: SolveTiling, soc: Soc) -> Step:
    halo = max(untiled.k, 1)

    def floats(lanes: int, rows: int) -> int:
        plane = round_up(rows, BLOCK_FLOATS) * BLOCK_FLOATS if untiled.shared else rows * lanes
        queued = (untiled.k + 2) * plane + (2 * rows + halo) * lanes
        return BUFFERS * queued + (halo + rows + 1) * lanes + MOST_ROWS

    return _tiled("band_substitute", untiled, floats, soc)


def _tiled(kernel: str, untiled: SolveTiling, floats: Callable[[int, int], int], soc: Soc) -> Step:
    """Choose the widest tiles that fit UB and keep every core equally busy, and then the tallest."""

    def fits(lanes: int, rows: int) -> bool:
        in_repeats = 4 * lanes <= REPEAT_BYTES
        strides_fit = not in_repeats or (rows + untiled.k) * lanes <= LONGEST_REPEAT_STRIDE
        return strides_fit and 4 * floats(lanes, rows) <= soc.ub_bytes

    rows = min(FEWEST_ROWS, untiled.n)
    widest = next(lanes for lanes in range(MOST_LANES, 0, -BLOCK_FLOATS) if fits(lanes, rows))
    waves = divide_up(untiled.groups * divide_up(untiled.lanes, widest), soc.vector_cores)
    across = waves * soc.vector_cores // untiled.groups
    lanes = round_up(divide_up(untiled.lanes, across), BLOCK_FLOATS)
    rows = next(rows for rows in range(min(MOST_ROWS, untiled.n), 0, -1) if fits(lanes, rows))
    cores = min(untiled.groups * divide_up(untiled.lanes, lanes), soc.vector_cores)
    return Step(kernel, cores, untiled._replace(tile_lanes=lanes, tile_rows=rows), 4 * floats(lanes, rows))
