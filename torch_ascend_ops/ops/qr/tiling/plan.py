"""The shape of tsqr's tree, and where its levels lie in the workspace."""

import functools
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from ....ascend.arithmetic import divide_up, round_up
from ....ascend.cube import FLOAT_BYTES, FRACTAL, CubeTiles, plan_cube_tiles
from ....ascend.soc import MIB, Soc
from ....ascend.structs import U32, Struct
from .level import LAUNCH_CYCLES, REPEAT, LevelPlan, TsqrLevel, plan_level, tallest_node

_WORKSPACE_RATIO = 2.5
_WORKSPACE_ALLOWANCE = 15 * MIB // FLOAT_BYTES
# A leaf count is one of these products times a power of two, which meets every chip's count of cores.
_ODD_FACTORS = ((), (3,), (5,), (7,), (3, 3))


@dataclass(frozen=True)
class TsqrRebuildTiling(Struct):
    level: TsqrLevel
    band_rows: U32
    tiles: CubeTiles


@dataclass(frozen=True)
class RebuildPlan:
    tiling: TsqrRebuildTiling
    cores: int
    cycles: float


@dataclass(frozen=True)
class TsqrPlan:
    levels: tuple[LevelPlan, ...]  # from the leaves to the root
    rebuilds: tuple[RebuildPlan, ...]  # for each level under the root; none without Q
    stack_floats: tuple[int, ...]  # the triangles that enter each level over the leaves, and then its own Q
    stacks_in_q: bool  # they are dead before the last product writes the output
    leaf_q_floats: int
    # One buffer holds the parked tiles on the way up, then the final Q of two inner levels on the way down.
    scratch_floats: int

    @property
    def workspace_floats(self) -> int:
        return (0 if self.stacks_in_q else sum(self.stack_floats)) + self.leaf_q_floats + self.scratch_floats


@functools.lru_cache(maxsize=256)
def plan_tsqr(
    matrices: int, rows: int, columns: int, want_q: bool, block_size: int | None, soc: Soc
) -> TsqrPlan:
    """The tree with the lowest estimate among those that keep to the limit on workspace."""
    limit = int(_WORKSPACE_RATIO * matrices * rows * columns) + _WORKSPACE_ALLOWANCE

    def badness(plan: TsqrPlan) -> tuple[int, float]:
        cycles = sum(level.cycles for level in plan.levels) + sum(step.cycles for step in plan.rebuilds)
        return max(plan.workspace_floats - limit, 0), cycles

    trees = (
        _levels(matrices, rows, columns, tree) for tree in _trees(matrices, rows, columns, block_size, soc)
    )
    return min((_plan_tree(levels, want_q, limit, soc) for levels in trees), key=badness)


def _plan_tree(levels: list[TsqrLevel], want_q: bool, limit: int, soc: Soc) -> TsqrPlan:
    rebuilt = levels[:-1] if want_q else []
    stacks = tuple(level.floats for level in levels[1:])
    leaf_q = levels[0].floats if rebuilt else 0
    stacks_in_q = len(rebuilt) > 1 and sum(stacks) <= leaf_q
    parked_limit = limit - leaf_q - (0 if stacks_in_q else sum(stacks))
    plans = tuple(plan_level(level, want_q, parked_limit, soc) for level in levels)
    scratch = max(sum(level.floats for level in rebuilt[1:3]), *(plan.parked_floats for plan in plans))
    rebuilds = tuple(_plan_rebuild(level, soc) for level in rebuilt)
    return TsqrPlan(plans, rebuilds, stacks, stacks_in_q, leaf_q, scratch)


def _trees(
    matrices: int, rows: int, columns: int, block_size: int | None, soc: Soc
) -> Iterator[tuple[int, ...]]:
    """The fan-ins, from the leaves up, of trees worth weighing.

    Rows divide among any number of leaves, so the tree is always full and no block is left unpaired.
    """
    tallest = tallest_node(soc)
    # Shorter leaves would pass most of their rows up the tree.
    shortest = min(max(4 * columns, REPEAT), tallest)
    hinted = tallest if block_size is None else min(max(block_size, shortest), tallest)
    fewest = divide_up(rows, hinted)
    most = min(rows // shortest, max(2 * fewest, soc.vector_cores // matrices))
    widest = tallest // columns

    def factors_of_next(count: int) -> tuple[int, ...]:
        usable = (odd for odd in _ODD_FACTORS if max(odd, default=2) <= widest)
        doubled = (odd + (2,) * (divide_up(count, math.prod(odd)) - 1).bit_length() for odd in usable)
        return min(doubled, key=math.prod)

    factors = factors_of_next(fewest)
    while True:
        yield from itertools.islice(_fan_ins(factors, widest), 2)
        count = math.prod(factors)
        # Only near a whole round of the cores does the exact count matter.
        factors = factors_of_next(
            count + 1 if 2 * count * matrices >= soc.vector_cores else count * 3 // 2 + 1
        )
        if block_size is not None or math.prod(factors) > most:
            return


def _fan_ins(factors: tuple[int, ...], widest: int) -> Iterator[tuple[int, ...]]:
    """Ever deeper trees over prod(`factors`) leaves, with fan-ins as even as they can be."""
    for depth in range(bool(factors), len(factors) + 1):
        fan_ins = [1] * depth
        for factor in factors:
            fan_ins[fan_ins.index(min(fan_ins))] *= factor
        if max(fan_ins, default=1) <= widest:
            yield tuple(sorted(fan_ins, reverse=True))


def _levels(matrices: int, rows: int, columns: int, fan_ins: tuple[int, ...]) -> list[TsqrLevel]:
    levels, nodes = [], math.prod(fan_ins)
    for children, siblings in zip((0, *fan_ins), (*fan_ins, 1), strict=True):
        levels.append(TsqrLevel(matrices, rows, nodes, columns, children, siblings))
        rows, nodes = nodes * columns, nodes // siblings
    return levels


def _plan_rebuild(level: TsqrLevel, soc: Soc) -> RebuildPlan:
    """Cut the nodes into bands of rows until the cube cores have even shares."""
    nodes = level.matrices * level.nodes
    bands = soc.cube_cores // math.gcd(nodes, soc.cube_cores) if nodes < 8 * soc.cube_cores else 1
    band_rows = max(round_up(divide_up(level.node_rows, bands), FRACTAL), 2 * REPEAT)
    tiles = plan_cube_tiles(min(band_rows, level.node_rows), level.columns, level.columns, soc)
    cores = min(nodes * divide_up(level.node_rows, band_rows), soc.cube_cores)
    row_cycles = max(level.columns, 32) / 8 + level.columns**2 / 1024
    cycles = LAUNCH_CYCLES + level.matrices * level.rows * row_cycles / cores
    return RebuildPlan(TsqrRebuildTiling(level, band_rows, tiles), cores, cycles)
