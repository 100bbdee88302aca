"""Transforms over the last two dimensions by cube products alone, with no transposing and no reordering.

The products down the columns take every float as a real signal. The product across the rows joins the parts.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from ....ascend.cube import FLOAT_BYTES
from ....ascend.soc import Soc
from ....core.program import Constant
from ....core.views import Sizes
from ..axes import Axis, Kind
from . import tables
from .cost import estimated_seconds, transposing_seconds
from .methods import Signals, Transform
from .plan import MAX_WHOLE_TERMS, launches_of, plan_transform
from .steps import MAX_TERMS, MatrixStrides, PlannedStep, Product, Step, adjoint

_RADICES = range(4, 65)  # of two stages down the columns


class PlanePlan(NamedTuple):
    launches: tuple[PlannedStep, ...]
    floats: int  # of each workspace


class _Planes(NamedTuple):
    """Planes of `height` x `width` samples, and of `bin_rows` x `bins` bins."""

    batch: int
    height: int
    width: int
    parts: int  # of a sample
    bin_rows: int
    bins: int
    rows: Axis
    columns: Axis

    @property
    def span(self) -> int:
        return self.width * self.parts

    @property
    def sign(self) -> int:
        return -1 if self.columns.kind == Kind.BACKWARD else 1

    @property
    def is_inverse(self) -> bool:
        return self.columns.kind == Kind.FROM_HALF

    def whole(self) -> Product:
        """Return one product for both axes, which suits planes too small to fill a tile."""
        axes = (self.rows.n, self.bin_rows, self.height), (self.columns.n, self.bins, self.width)
        table = *axes, self.parts, self.sign, self.rows.scale * self.columns.scale, self.is_inverse
        inputs, outputs = self.height * self.span, 2 * self.bin_rows * self.bins
        rows = MatrixStrides(inputs, 1)
        return Product(
            Constant(tables.whole_plane, table),
            rows,
            rows,
            MatrixStrides(outputs, 1),
            inputs,
            outputs,
            self.batch,
        )

    def first_stage(self, n: int, outputs: int, inputs: int) -> Product:
        vectors = self.height // inputs * self.span
        return Product(
            Constant(tables.dft, (n, outputs, inputs, 1, self.sign, self.rows.scale)),
            MatrixStrides(inputs, 1),
            MatrixStrides(1, vectors, inner=inputs * vectors),
            MatrixStrides(1, vectors, inner=2 * outputs * vectors),
            inputs,
            outputs=2 * outputs,
            vectors=vectors,
            inner=self.batch,
        )

    def second_stage(self, n1: int, n2: int) -> Product:
        """Return the stage that leaves row k1 + n1 k2 of each plane at [k1, plane, k2]."""
        size, floats = 2 * n2, 2 * n2 * self.span
        return Product(
            Constant(tables.middle_stage, (n1, n1, n2, self.sign)),
            MatrixStrides(size, 1, outer=size * size),
            MatrixStrides(1, self.span, floats, n1 * floats),
            MatrixStrides(1, self.span, self.batch * floats, floats),
            inputs=size,
            outputs=size,
            vectors=self.span,
            outer=n1,
            inner=self.batch,
        )

    def across(self, n1: int) -> Product:
        """Return the last product, which also puts the rows of `second_stage` in their natural order."""
        n, scale, vectors = self.columns.n, self.columns.scale, self.batch * self.bin_rows // n1
        table = n, self.bins, self.width, self.parts, self.sign, scale, self.is_inverse
        inputs, outputs = 2 * self.span, 2 * self.bins
        return Product(
            Constant(tables.plane_rows, table),
            MatrixStrides(inputs, 1),
            MatrixStrides(inputs, 1, outer=vectors * inputs),
            MatrixStrides(n1 * outputs, 1, outer=outputs),
            inputs,
            outputs,
            vectors,
            outer=n1,
        )

    def methods(self) -> Iterator[list[Step]]:
        """Yield the steps from samples to bins, with up to two stages down the columns."""
        n = self.rows.n
        if 2 * n * self.columns.n <= MAX_TERMS:
            yield [self.whole()]
        if n <= MAX_TERMS:
            yield [self.first_stage(n, self.bin_rows, self.height), self.across(1)]
        for n1 in _RADICES if n == self.height == self.bin_rows else ():
            if n % n1 == 0 and n // n1 in _RADICES:
                yield [self.first_stage(n1, n1, n1), self.second_stage(n1, n // n1), self.across(n1)]

    def seconds_axis_by_axis(self, soc: Soc) -> float:
        def seconds(axis: Axis, signals: int, parts: int) -> float:
            given = Signals(1, signals, axis.n, 0, axis.n * parts)
            transform = Transform(axis.n, given, 1.0, False, False, not axis.kind.is_half, parts)
            return estimated_seconds(plan_transform(transform, soc).method.steps(transform), soc)

        along_rows = seconds(self.columns, self.batch * self.height, self.parts)
        transposing = transposing_seconds(2 * self.batch * self.rows.n * self.bins, soc)
        return along_rows + seconds(self.rows, self.batch * self.bins, 2) + 2 * transposing


def _seconds_with_write_back(steps: list[Step], soc: Soc) -> float:
    """Estimate the time of the steps. The more of L2 their workspace takes, the more of it is pushed out."""
    workspace_bytes = FLOAT_BYTES * sum(step.target_floats for step in steps[:-1])
    pushed_out = workspace_bytes * workspace_bytes / soc.l2_bytes
    return estimated_seconds(steps, soc) + pushed_out / soc.memory_bytes_per_second


@functools.lru_cache(maxsize=256)
def plan_planes(batch: int, given: Sizes, rows: Axis, columns: Axis, soc: Soc) -> PlanePlan | None:
    """Plan contiguous planes of shape `given` = (height, width, parts), unless axis by axis is faster."""
    if columns.kind == Kind.FROM_HALF:
        planes = _Planes(batch, rows.n, columns.n, 1, given[0], given[1], rows, columns)
    else:
        planes = _Planes(batch, given[0], given[1], given[2], rows.n, columns.outputs, rows, columns)
    if rows.kind.is_half or 2 * columns.n * planes.parts > MAX_WHOLE_TERMS:
        return None
    steps = min(planes.methods(), key=lambda steps: _seconds_with_write_back(steps, soc), default=None)
    if steps is None or estimated_seconds(steps, soc) > planes.seconds_axis_by_axis(soc):
        return None
    floats = steps[0].target_floats
    return PlanePlan(launches_of(adjoint(steps) if planes.is_inverse else steps, soc), floats)
