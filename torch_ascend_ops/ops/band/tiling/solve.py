"""The plan of solveh_banded on the vector unit: a system in each lane, and tiles of rows streamed via UB."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ....ascend import costs
from ....ascend.arithmetic import BUFFERS, REPEAT_BYTES, divide_up, round_up
from ....ascend.soc import Soc
from ....ascend.structs import I64, U32, Tiling
from .lane_costs import (
    BLOCK_FLOATS,
    LONGEST_REPEAT_STRIDE,
    copy_cycles,
    launch_seconds,
    one_row_cycles,
    plain_cycles,
)

TURNED_LANES = 32  # the shortest pieces that copy at full speed
_FULL_TURN = 4096  # floats in a tile; with fewer, its queue calls cost more than its copies
_FULL_SLAB_ROWS = 128  # with fewer, a tile for each core is less work than the launches
MOST_LANES = 448  # in a tile; with this many, an instruction's start-up already costs less than its work
FEWEST_ROWS, MOST_ROWS = 6, 128  # of a tile
_L2_SHARE = 0.9  # the most that a workspace can take and still stay there
_SHORTEST_UNCACHED = 64  # shorter vectors share their lines of L2, so they do not bypass it


class TurnTiling(NamedTuple):
    groups: I64
    lanes: I64
    length: I64
    group_stride: I64
    lane_stride: I64
    pitch: I64
    tile_length: U32
    tile_lanes: U32
    part_length: U32
    back: U32
    bypasses_l2: U32


class BothTurnsTiling(NamedTuple):
    band: TurnTiling
    sides: TurnTiling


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


class BothStepsTiling(NamedTuple):
    factor: SolveTiling
    substitute: SolveTiling


class Step(NamedTuple):
    kernel: str
    cores: int
    tiling: Tiling
    ub_bytes: int


def pitch_of(lanes: int) -> int:
    """Return the floats in a row of lanes. They are rounded up for alignment where that wastes little."""
    return lanes if lanes < 4 * TURNED_LANES else round_up(lanes, TURNED_LANES)


class Systems(NamedTuple):
    """Matrices that each have `sides` right-hand sides. The strides step through b and x."""

    n: int
    k: int
    upper: bool
    matrices: int
    sides: int
    matrix_stride: int
    side_stride: int

    @property
    def workspace_bytes(self) -> int:
        """About the bytes for each matrix: its band, pivots and right-hand sides."""
        return 4 * self.n * (self.k + 2 + self.sides)


def slab_matrices(systems: Systems, soc: Soc) -> int:
    """Return how many matrices to solve at once.

    Each core gets one tile of lanes, so that the workspace is small. If the systems are short, it gets
    several. Narrower tiles, down to a quarter of the width, are worth it if the workspace then stays in L2.
    """
    most = MOST_LANES * soc.vector_cores * divide_up(_FULL_SLAB_ROWS, systems.n)
    if most // 4 <= (fitting := int(_L2_SHARE * soc.l2_bytes) // systems.workspace_bytes) < most:
        most = fitting
    return divide_up(systems.matrices, divide_up(systems.matrices, most))


class SlabPlan(NamedTuple):
    """The steps for some of the matrices, in their order, and the floats of their two workspaces."""

    turn_band: Step
    factor: Step
    turn_sides: Step
    substitute: Step
    turn_back: Step
    band_floats: int
    side_floats: int

    def paired(self, soc: Soc) -> tuple[Step, Step] | None:
        """Return the first four steps as two launches, if each core substitutes in the lanes that it factors.

        The right-hand sides then wait longer, which pays only if they stay in L2.
        """
        tilings: list[Any] = [step.tiling for step in self[:4]]
        band, factor, sides, substitute = tilings
        same_lanes = substitute._replace(tile_rows=factor.tile_rows) == factor
        if not same_lanes or 4 * (self.band_floats + self.side_floats) > soc.l2_bytes:
            return None

        def pair(kernel: str, tiling: Tiling, first: Step, second: Step) -> Step:
            return Step(kernel, max(first.cores, second.cores), tiling, max(first.ub_bytes, second.ub_bytes))

        return (
            pair("band_turn_both", BothTurnsTiling(band, sides), self.turn_band, self.turn_sides),
            pair(
                "band_factor_and_substitute",
                BothStepsTiling(factor, substitute),
                self.factor,
                self.substitute,
            ),
        )


def plan_slab(systems: Systems, count: int, is_last_resort: bool, soc: Soc) -> SlabPlan:
    """Plan the solve of `count` matrices. If each has many right-hand sides, those fill the lanes.

    A last resort is usually skipped, so its transposes start few cores.
    """
    n, k, upper, matrices, sides, matrix_stride, side_stride = systems
    shared, size = sides > min(matrices, MOST_LANES), (k + 1) * n
    groups, lanes = (count, sides) if shared else (sides, count)
    strides = (matrix_stride, side_stride) if shared else (side_stride, matrix_stride)
    untiled = SolveTiling(n, lanes, groups, pitch_of(count), pitch_of(lanes), k, upper, shared)

    def turn(shape: tuple[int, int, int], strides: tuple[int, int], back: bool, bypasses_l2: bool) -> Step:
        step, most = (
            plan_turn(shape, strides, back, bypasses_l2, soc),
            shape[0] * divide_up(shape[1], TURNED_LANES),
        )
        return step._replace(cores=min(step.cores, most)) if is_last_resort else step

    # If L2 has little room beside the workspace, the solutions would push it out after nearly every slab.
    room = soc.l2_bytes - count * systems.workspace_bytes
    is_crowded = count < matrices and 0 < room < 2 * 4 * count * sides * n
    return SlabPlan(
        turn((1, count, size), (0, size), False, True),
        plan_factor(untiled._replace(lanes=count, groups=1), soc),
        turn((groups, lanes, n), strides, False, True),
        plan_substitution(untiled, soc),
        turn((groups, lanes, n), strides, True, is_crowded),
        (size + n) * untiled.band_pitch,  # the pivots follow the band
        groups * n * untiled.side_pitch,
    )


def estimated_seconds(systems: Systems, is_last_resort: bool, soc: Soc) -> float:
    """Estimate the time of the solve, or that of skipping it if it is a last resort."""
    slab = slab_matrices(systems, soc)
    plan = plan_slab(systems, slab, is_last_resort, soc)
    steps = [
        soc.launch_seconds(step.cores) if is_last_resort else _step_seconds(step, soc) for step in plan[:5]
    ]
    saved = sum(soc.launch_seconds(step.cores) for step in plan[2:4]) if plan.paired(soc) else 0
    return divide_up(systems.matrices, slab) * (sum(steps) - saved)


def _step_seconds(step: Step, soc: Soc) -> float:
    tiling = step.tiling
    if isinstance(tiling, TurnTiling):
        rows = tiling.groups * divide_up(tiling.lanes, TURNED_LANES) * tiling.length
        rows += tiling.groups * tiling.lanes * divide_up(tiling.length, tiling.tile_length) // 2
        # An unaligned piece that crosses into another line costs both.
        cycles = 2 * rows * costs.SMALLEST_PIECE / costs.VECTOR_COPY_BYTES / step.cores
        memory = 4 * tiling.groups * tiling.lanes * tiling.length / soc.memory_bytes_per_second
        return max(launch_seconds(step.cores, cycles, soc), 2 * memory)
    assert isinstance(tiling, SolveTiling)
    k, lanes, rows = tiling.k, tiling.tile_lanes, tiling.tile_rows
    if step.kernel == "band_factor":
        row = (k > 0) * plain_cycles(lanes, soc) + one_row_cycles(k, lanes, False, soc)
        row += k * lanes / soc.cost("SLOW_ELEMENTS")
        row += sum(one_row_cycles(count, lanes, True, soc) for count in range(1, k + 1))
        tile = rows * row + plain_cycles((4 * rows + 3 * k * k) * lanes, soc, 3 * k + 5)
        copying = (k + 1) * copy_cycles(rows, 2 * lanes, soc)
    else:
        row = k * plain_cycles(lanes, soc) if tiling.shared else one_row_cycles(k, lanes, True, soc)
        tile = 2 * ((k > 0) * rows * row + plain_cycles((6 * rows + 3 * k) * lanes, soc, 10))
        copying = (2 * k + 2) * copy_cycles(rows, 1 if tiling.shared else 2 * lanes, soc)
        copying += 2 * copy_cycles(rows, 2 * lanes, soc)
    tasks = divide_up(tiling.groups * divide_up(tiling.lanes, lanes), step.cores)
    return launch_seconds(step.cores, tasks * divide_up(tiling.n, rows) * max(tile, copying), soc)


def plan_turn(
    shape: tuple[int, ...], strides: tuple[int, int], back: bool, bypasses_l2: bool, soc: Soc
) -> Step:
    """Plan the transposition into lanes, or `back`.

    `shape` is (groups, lanes, length), and `strides` has the strides of the first two.
    """
    groups, lanes, length = shape
    blocks, room = divide_up(length, BLOCK_FLOATS), soc.ub_bytes // (4 * TURNED_LANES * BLOCK_FLOATS)
    # A piece wastes part of a line at each end. Storing a tile in halves leaves room for longer pieces.
    whole, halved = (divide_up(blocks, int(room / (BUFFERS + share)) - 2) for share in (1, 0.5))
    pieces, parts = (whole, 1) if back or halved == whole else (halved, 2)
    tile_blocks = divide_up(blocks, pieces) | 1
    tile_length, part_length = tile_blocks * BLOCK_FLOATS, divide_up(tile_blocks, parts) * BLOCK_FLOATS
    # Short vectors fill a tile with more lanes, as long as each core still has two tiles.
    runs = min(_FULL_TURN // (TURNED_LANES * tile_length), lanes // TURNED_LANES)
    runs = max(min(runs, groups * lanes // (BUFFERS * TURNED_LANES * soc.vector_cores)), 1)
    tasks = groups * divide_up(lanes, runs * TURNED_LANES) * divide_up(length, tile_length)
    tile = tile_length, runs * TURNED_LANES, part_length
    bypasses_l2 = bypasses_l2 and length >= _SHORTEST_UNCACHED
    tiling = TurnTiling(groups, lanes, length, *strides, pitch_of(lanes), *tile, back, bypasses_l2)
    ub_bytes = 4 * tiling.tile_lanes * (BUFFERS * tile_length + part_length)
    return Step("band_turn", min(tasks, soc.vector_cores), tiling, ub_bytes)


def plan_factor(untiled: SolveTiling, soc: Soc) -> Step:
    k = untiled.k

    def floats(lanes: int, rows: int) -> int:
        return lanes * (BUFFERS * (k + 1) * (2 * rows + k) + max(k * k, 1) + 2 * rows)

    return _tiled("band_factor", untiled, floats, soc)


def plan_substitution(untiled: SolveTiling, soc: Soc) -> Step:
    halo = max(untiled.k, 1)

    def floats(lanes: int, rows: int) -> int:
        plane = round_up(rows, BLOCK_FLOATS) * BLOCK_FLOATS if untiled.shared else rows * lanes
        queued = (untiled.k + 1) * plane + (2 * rows + halo) * lanes
        diagonals = rows * (BLOCK_FLOATS if untiled.shared else lanes)
        return BUFFERS * queued + diagonals + (halo + rows + 2) * lanes + MOST_ROWS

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
    lanes = min(round_up(pitch_of(divide_up(untiled.lanes, across)), BLOCK_FLOATS), widest)
    rows = next(rows for rows in range(min(MOST_ROWS, untiled.n), 0, -1) if fits(lanes, rows))
    cores = min(untiled.groups * divide_up(untiled.lanes, lanes), soc.vector_cores)
    return Step(kernel, cores, untiled._replace(tile_lanes=lanes, tile_rows=rows), 4 * floats(lanes, rows))
