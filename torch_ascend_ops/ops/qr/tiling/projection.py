"""The plans of lstsq by projection: Qᵀb and the misfits on the cube, then substitution in panels."""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

from ....ascend import costs
from ....ascend.arithmetic import BUFFERS, divide_up, round_up
from ....ascend.cube import FLOAT_BYTES
from ....ascend.soc import Soc
from ....ascend.structs import F32, I64, U32
from .blocked import (
    BLOCK_FLOATS,
    SIDE,
    BatchProductTiling,
    BatchStrides,
    ColumnReduction,
    ColumnsTiling,
    plan_columns,
    plan_product,
    start_cycles,
)
from .choice import choose_method
from .cholesky import CholeskyPlan
from .nodes import BLOCK
from .plan import MOST_TREE_COLUMNS

PANEL_UB_BYTES = FLOAT_BYTES * (3 * BLOCK_FLOATS + (2 + BLOCK) * SIDE)
CORRECTION_UB_BYTES = FLOAT_BYTES * 2 * (BLOCK_FLOATS + SIDE)

_JOINT_PASSES = 1.5  # a close fit makes [a | b] nearly singular, so Cholesky QR takes three passes for two


class CorrectionTiling(NamedTuple):
    matrices: I64
    sides: I64
    unknowns: U32
    bands: U32

    @property
    def items(self) -> int:
        return self.matrices * divide_up(self.sides, SIDE)

    def cores(self, soc: Soc) -> int:
        return min(self.items, soc.vector_cores)

    def cycles(self, soc: Soc) -> float:
        each = (2 * divide_up(self.unknowns, SIDE) + 2) * soc.cost("COPY_LATENCY")
        return start_cycles(self.cores(soc), soc) + divide_up(self.items, self.cores(soc)) * each


class TriangleTiling(NamedTuple):
    matrices: I64
    sides: I64
    unknowns: U32
    panel: U32
    transposed: U32
    limit: F32
    nan: F32 = math.nan

    @property
    def test_ub_bytes(self) -> int:
        return FLOAT_BYTES * ((BUFFERS + 1) * BLOCK_FLOATS + 3 * round_up(self.unknowns, SIDE) + 3 * SIDE)

    @property
    def panel_items(self) -> int:
        return self.matrices * divide_up(self.sides, SIDE)


@dataclass(frozen=True)
class ProjectionPlan:
    inside: BatchProductTiling  # Qᵀb, and later Qᵀ times the misfit
    fitted: BatchProductTiling  # Q Qᵀb
    misfits: ColumnsTiling
    correction: CorrectionTiling

    def cycles(self, soc: Soc) -> float:
        steps = self.inside, self.fitted, self.misfits, self.inside, self.correction
        return sum(step.cycles(soc) for step in steps)


def plan_projection(matrices: int, rows: int, unknowns: int, sides: int, soc: Soc) -> ProjectionPlan:
    q, b, c = (BatchStrides.dense(*shape) for shape in ((rows, unknowns), (rows, sides), (unknowns, sides)))
    misfits = plan_columns(matrices, rows, sides, ColumnReduction.SQUARED_DIFFERENCE, soc, True)
    return ProjectionPlan(
        plan_product(matrices, (unknowns, sides, rows), (q.transposed(), b, c), soc, in_parts=True),
        plan_product(matrices, (rows, sides, unknowns), (q, c, b), soc),
        misfits,
        CorrectionTiling(matrices, sides, unknowns, misfits.bands if rows > unknowns else 0),
    )


def plan_known_terms(tiling: TriangleTiling, rows: int, known: int, soc: Soc) -> BatchProductTiling:
    """Plan the product of a panel's `rows` of R with the `known` unknowns."""
    size, sides = tiling.unknowns, tiling.sides
    r = BatchStrides.dense(size, size)
    strides = (
        r.transposed() if tiling.transposed else r,
        BatchStrides.dense(size, sides),
        BatchStrides.dense(SIDE, sides),
    )
    return plan_product(tiling.matrices, (rows, sides, known), strides, soc)


def _panel_cycles(matrices: int, unknowns: int, sides: int, soc: Soc) -> float:
    """Estimate the test of solvability and the substitution in panels."""
    panels, items = divide_up(unknowns, SIDE), matrices * divide_up(sides, SIDE)
    rows, start_up, latency = unknowns / panels, soc.cost("VECTOR_START_UP"), soc.cost("COPY_LATENCY")
    one_test = 10 * latency + 8 * start_up * unknowns + unknowns * (unknowns + sides) / 4
    one_panel = 4 * latency + rows * (6 * start_up + rows * soc.cost("MULTIPLY_ADD_REPEAT") / 2)
    cores = min(items, soc.vector_cores)
    tests = divide_up(matrices, soc.vector_cores) * one_test
    products = divide_up(items, soc.cube_cores) * (panels - 1) * unknowns * costs.FRACTAL_ROW
    return tests + products + panels * (2 * start_cycles(cores, soc) + divide_up(items, cores) * one_panel)


def _scalar_cycles(matrices: int, unknowns: int, sides: int, soc: Soc) -> float:
    """Estimate the same on the scalar unit, whose cores share the right-hand sides of a few matrices."""
    across = min(max(soc.vector_cores // matrices, 1), divide_up(sides, BLOCK))
    own = divide_up(sides, across)
    accesses = unknowns**2 * (own + 4) + (unknowns + sides) * (sides + 4 * own)
    cores = min(matrices * across, soc.vector_cores)
    return start_cycles(cores, soc) + divide_up(matrices, soc.vector_cores) * accesses * costs.SCALAR_ACCESS


def prefers_panels(matrices: int, unknowns: int, sides: int, soc: Soc) -> bool:
    sizes = matrices, unknowns, sides, soc
    return unknowns + sides > MOST_TREE_COLUMNS or _panel_cycles(*sizes) < _scalar_cycles(*sizes)


@functools.lru_cache(maxsize=1024)
def prefers_projection(
    matrices: int, rows: int, unknowns: int, sides: int, groups: int, group_sides: int, soc: Soc
) -> bool:
    """Return whether projection is faster than the R of [a | b] for each group of right-hand sides."""
    width, fits = unknowns + group_sides, matrices * groups
    if width > MOST_TREE_COLUMNS:
        return True
    copying = fits * rows * 4 * max(costs.SMALLEST_PIECE, width * FLOAT_BYTES) / costs.VECTOR_COPY_BYTES
    factoring = choose_method(fits, rows, width, False, None, soc)
    joint = (
        start_cycles(soc.vector_cores, soc)
        + copying / soc.vector_cores
        + factoring.cycles(soc) * (_JOINT_PASSES if isinstance(factoring, CholeskyPlan) else 1)
        + _scalar_cycles(fits, unknowns, group_sides, soc)
    )
    steps = (
        choose_method(matrices, rows, unknowns, True, None, soc),
        plan_projection(matrices, rows, unknowns, sides, soc),
    )
    return sum(step.cycles(soc) for step in steps) + _panel_cycles(matrices, unknowns, sides, soc) < joint
