"""The shape of tsqr's tree, and where its levels lie in the workspace."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....ascend.arithmetic import divide_up, round_up
from ....ascend.cube import FLOAT_BYTES, CubeTiles
from ....ascend.soc import MIB, Soc
from ....ascend.structs import U32
from .level import LevelMethod, LevelPlan, fastest_method, plan_level, tallest_node
from .nodes import REPEAT, TsqrLevel, plan_bands, product_cycles

MOST_TREE_COLUMNS = 1024  # a node must hold two triangles in UB

_WORKSPACE_RATIO = 2.5
_WORKSPACE_ALLOWANCE = 15 * MIB // FLOAT_BYTES
# A leaf count is one of these products times a power of two. That can match every chip's number of cores.
_ODD_FACTORS = ((), (3,), (5,), (7,), (3, 3))


class TsqrRebuildTiling(NamedTuple):
    level: TsqrLevel
    band_rows: U32
    tiles: CubeTiles


class RebuildPlan(NamedTuple):
    tiling: TsqrRebuildTiling
    cores: int

    def cycles(self, soc: Soc) -> float:
        level = self.tiling.level
        return product_cycles(level.matrices * level.rows, level.columns, level.columns, self.cores, soc)


class TsqrPlan(NamedTuple):
    levels: tuple[LevelPlan, ...]  # from the leaves to the root
    rebuilds: tuple[RebuildPlan, ...]  # for each level under the root; none without Q
    stack_floats: tuple[int, ...]  # the triangles that enter each level over the leaves, and then its own Q
    stacks_in_q: bool  # the stacks are no longer needed when the last product writes the output
    leaf_q_floats: int
    # One buffer holds the parked tiles on the way up, then the final Q of two inner levels on the way down.
    scratch_floats: int

    @property
    def workspace_floats(self) -> int:
        return (0 if self.stacks_in_q else sum(self.stack_floats)) + self.leaf_q_floats + self.scratch_floats

    def cycles(self, soc: Soc) -> float:
        return sum(step.cycles(soc) for step in self.levels + self.rebuilds)


class _Method(NamedTuple):
    fan_ins: tuple[int, ...]  # from the leaves up
    levels: tuple[LevelMethod, ...]


def plan_tsqr(
    matrices: int, rows: int, columns: int, want_q: bool, block_size: int | None, soc: Soc
) -> TsqrPlan:
    """Plan tsqr's tree.

    A search takes milliseconds, so sizes within an eighth of each other share one, if its result suits them.
    """
    limit = workspace_limit(matrices, rows, columns)
    for sizes in ((shared_size(matrices), shared_size(rows)), (matrices, rows)):
        method = _fastest_method(*sizes, columns, want_q, block_size, soc)
        plan = _plan_tree(_levels(matrices, rows, columns, method.fan_ins), method.levels, want_q, limit, soc)
        leaves_give_triangles = not method.fan_ins or rows // math.prod(method.fan_ins) >= columns
        if leaves_give_triangles and plan.workspace_floats <= limit:
            break
    return plan


def shared_size(count: int) -> int:
    """Round up by less than an eighth, to the size whose search stands for those near it."""
    return round_up(count, 1 << max(count.bit_length() - 4, 0))


def workspace_limit(matrices: int, rows: int, columns: int) -> int:
    return int(_WORKSPACE_RATIO * matrices * rows * columns) + _WORKSPACE_ALLOWANCE


@functools.lru_cache(maxsize=1024)
def _fastest_method(
    matrices: int, rows: int, columns: int, want_q: bool, block_size: int | None, soc: Soc
) -> _Method:
    """Return the tree with the lowest estimate among those that keep to the limit on workspace."""
    limit = workspace_limit(matrices, rows, columns)
    plans = {
        tree: _plan_tree(_levels(matrices, rows, columns, tree), None, want_q, limit, soc)
        for tree in _trees(matrices, rows, columns, block_size, soc)
    }

    def score(tree: tuple[int, ...]) -> tuple[int, float]:
        plan = plans[tree]
        return max(plan.workspace_floats - limit, 0), plan.cycles(soc)

    best = min(plans, key=score)
    return _Method(best, tuple(level.method for level in plans[best].levels))


def _plan_tree(
    levels: list[TsqrLevel], methods: Sequence[LevelMethod] | None, want_q: bool, limit: int, soc: Soc
) -> TsqrPlan:
    """Plan a tree of `levels` by the given methods, or else by the fastest ones."""
    floats = [level.floats for level in levels]
    rebuilt = floats[:-1] if want_q else []
    stacks, leaf_q = tuple(floats[1:]), floats[0] if rebuilt else 0
    stacks_in_q = len(rebuilt) > 1 and sum(stacks) <= leaf_q
    parked_limit = limit - leaf_q - (0 if stacks_in_q else sum(stacks))
    methods = methods or [fastest_method(level, want_q, parked_limit, soc) for level in levels]
    plans = [plan_level(*pair, want_q, parked_limit, soc) for pair in zip(levels, methods, strict=True)]
    scratch = max(sum(rebuilt[1:3]), *[plan.scratch_floats for plan in plans])
    rebuilds = [_plan_rebuild(level, soc) for level in levels[: len(rebuilt)]]
    return TsqrPlan(tuple(plans), tuple(rebuilds), stacks, stacks_in_q, leaf_q, scratch)


def _trees(
    matrices: int, rows: int, columns: int, block_size: int | None, soc: Soc
) -> Iterator[tuple[int, ...]]:
    """Yield the fan-ins, from the leaves up, of the trees that are worth comparing.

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
        # The exact count matters only when it is near the number of cores or above it.
        factors = factors_of_next(
            count + 1 if 2 * count * matrices >= soc.vector_cores else count * 3 // 2 + 1
        )
        if block_size is not None or math.prod(factors) > most:
            return


def _fan_ins(factors: tuple[int, ...], widest: int) -> Iterator[tuple[int, ...]]:
    """Yield deeper and deeper trees over prod(`factors`) leaves, with fan-ins as equal as possible."""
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
    bands = plan_bands(level.matrices * level.nodes, level.node_rows, level.columns, level.columns, soc)
    return RebuildPlan(TsqrRebuildTiling(level, bands.rows, bands.tiles), bands.cores)
