"""The whole DFT, Cooley-Tukey and Bluestein, each as a list of steps. tables.py names the indices.

The twiddle factors before a stage depend only on the digits of k found so far. So they can be folded into the
stage's matrix, with one matrix for each such prefix. The middle stage always does this. The last stage does
it if there are enough signals to pay for its larger table. Otherwise the factors are a step of their own.

Cooley-Tukey treats a complex signal as two real ones side by side, and joins them in its last stage.
"""

import abc
from dataclasses import dataclass
from typing import NamedTuple

from ....ascend.arithmetic import divide_up
from ....ascend.cube import FRACTAL
from ....core.program import Constant
from . import tables
from .steps import (
    BLOCK_FLOATS,
    Grid,
    MatrixStrides,
    Memory,
    Multiply,
    NumberFormat,
    Product,
    Reorder,
    RowLayout,
    Step,
    adjoint,
)

_LEAST_EARLY_SCALE = 1 / 32  # leaves the smallest normal number the 18 bits that the error bound needs


class Signals(NamedTuple):
    """A batch of `groups` x `rows` signals (or spectra) of `length` adjacent numbers.

    Strides count floats.
    """

    groups: int
    rows: int
    length: int
    group_stride: int
    row_stride: int

    @property
    def total(self) -> int:
        return self.groups * self.rows

    def dense(self, length: int, floats: int) -> "Signals":
        """Return the same batch with `length` numbers in each signal, packed `floats` apart."""
        return Signals(self.groups, self.rows, length, self.rows * floats, floats)

    def layout(self, number_format: NumberFormat) -> RowLayout:
        plane = self.length if number_format == NumberFormat.PLANAR else 0
        return RowLayout(self.group_stride, self.row_stride, plane, self.length, number_format)


class Transform(NamedTuple):
    n: int
    given: Signals
    scale: float
    inverse: bool  # from a half spectrum
    windowed: bool
    two_sided: bool = False
    parts: int = 1  # of a sample
    sign: int = 1  # -1 reverses the sign of the exponent
    sample_stride: int = 1  # only the whole DFT takes another, and then its signals are adjacent

    @property
    def samples(self) -> Signals:
        return self.given.dense(self.n, self.n) if self.inverse else self.given

    @property
    def bins(self) -> Signals:
        return self.given if self.inverse else self.given.dense(self.bin_count, 2 * self.bin_count)

    @property
    def bin_count(self) -> int:
        return self.n if self.two_sided else self.n // 2 + 1

    @property
    def last_real_bin(self) -> int:
        return -1 if self.two_sided else 0 if self.n % 2 else self.n // 2

    @property
    def step_scale(self) -> float:
        """The scale that the steps apply.

        In the inverse it is doubled, because a bin stands for its mirror image too. The kernels halve the
        bins that have no mirror image.
        """
        return 2 * self.scale if self.inverse else self.scale

    @property
    def early_and_late_scale(self) -> tuple[float, float]:
        """The two factors of `step_scale`.

        Scaling early keeps sums from overflowing, but loses bits of tiny inputs.
        """
        early = max(self.step_scale, _LEAST_EARLY_SCALE)
        return early, self.step_scale / early


class _Level(NamedTuple):
    size: int
    source: int
    target: int


def _levels(source: Signals, target: Signals) -> tuple[_Level, _Level]:
    """Return the outer and the inner level of a batch, with their strides. The inner one must fill a tile."""
    groups = _Level(source.groups, source.group_stride, target.group_stride)
    rows = _Level(source.rows, source.row_stride, target.row_stride)
    if (groups.source, groups.target) == (rows.size * rows.source, rows.size * rows.target):
        return groups._replace(size=1), rows._replace(size=source.total)
    return (rows, groups) if rows.size < min(groups.size, FRACTAL) else (groups, rows)


@dataclass(frozen=True)
class WholeDft:
    """A DFT as one matrix product.

    A window goes into the table, so that the cube reads overlapping frames in place.
    """

    def steps(self, transform: Transform) -> list[Step]:
        n, given = transform.n, transform.given
        if transform.inverse:
            table = Constant(tables.real_inverse_dft, (n, transform.scale, BLOCK_FLOATS))
            pitch, inputs = BLOCK_FLOATS + n - 1, BLOCK_FLOATS + min(2 * given.length - 2, n - 1)
            result, outputs = transform.samples, n
        else:
            bins, parts = transform.bin_count, transform.parts
            table = Constant(tables.dft, (n, bins, n, parts, transform.sign, transform.scale))
            pitch, inputs = n * parts, given.length * parts
            result, outputs = transform.bins, 2 * bins
        steps = (1, transform.sample_stride) if transform.inverse else (transform.sample_stride, 1)
        if steps[1] > 1:
            result = result._replace(row_stride=1)
        outer, inner = _levels(given, result)
        product = Product(
            Memory.EVEN if transform.windowed else table,
            MatrixStrides(pitch, 1),
            MatrixStrides(inner.source, steps[0], outer.source),
            MatrixStrides(inner.target, steps[1], outer.target),
            inputs,
            outputs,
            vectors=inner.size,
            outer=outer.size,
            skips_column_one=transform.inverse,
        )
        if not transform.windowed:
            return [product]
        rows = RowLayout(0, n, 0, n, NumberFormat.REAL)
        # The window is this step's source, the same for every row of the table.
        return [Multiply(table, rows, rows._replace(row=0), rows, 1, outputs), product]


@dataclass(frozen=True)
class Staged(abc.ABC):
    """A DFT of n1 n2 r points in three stages, or in two if n2 is 1."""

    n1: int
    n2: int
    r: int
    folded: bool
    parts: int = 1  # real signals side by side

    @property
    def k1_count(self) -> int:
        return self.n1

    @property
    def span(self) -> int:
        """The number of values of (j2, j3), for all parts."""
        return self.n2 * self.row

    @property
    def row(self) -> int:
        return self.r * self.parts

    def last_outputs(self, transform: Transform) -> int:
        return 2 * self.r

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return self.k1_count, self.n1, self.n2, self.r

    @abc.abstractmethod
    def forward_steps(self, transform: Transform) -> list[Step]:
        """Return the steps from the transform's samples to its bins."""

    def steps(self, transform: Transform) -> list[Step]:
        steps = self.forward_steps(transform)
        return adjoint(steps) if transform.inverse else steps

    def grid(self, signals: int, width: int) -> Grid:
        """Return the layout of the last stage's rows.

        A folded stage takes row (k1, k2) of all signals at once, and a copy's pitch has only 16 bits.
        """
        if self.folded and self.n2 > 1:
            return Grid(self.n2 * width, signals * self.n2 * width, width)
        return Grid(self.k1_count * self.n2 * width, self.n2 * width, width)

    def leading_stages(self, table: Constant, inputs: int, source: Signals) -> list[Step]:
        """Return the steps before the last stage. Each signal enters as `inputs` rows of `span` floats."""
        floats = 2 * self.k1_count * self.span
        outer, inner = _levels(source, source.dense(floats, floats))
        first = Product(
            table,
            MatrixStrides(inputs, 1),
            MatrixStrides(1, self.span, outer.source, inner.source),
            MatrixStrides(1, self.span, outer.target, inner.target),
            inputs,
            outputs=2 * self.k1_count,
            vectors=self.span,
            outer=outer.size,
            inner=inner.size,
        )
        return [first, *self.middle_steps(source.total)]

    def middle_steps(self, signals: int) -> list[Step]:
        """Return the steps between the first stage and the last."""
        steps: list[Step] = [self.middle_stage(signals)] if self.n2 > 1 else []
        if not self.folded:
            steps.append(self.factors(Constant(tables.twiddles, (*self.shape, self.parts)), signals))
        return steps

    def middle_stage(self, signals: int) -> Product:
        size, grid = 2 * self.n2, self.grid(signals, 2 * self.row)
        return Product(
            Constant(tables.middle_stage, (self.k1_count, self.n1, self.n2, 1)),
            MatrixStrides(size, 1, outer=size * size),
            MatrixStrides(1, self.row, 2 * self.span, 2 * self.k1_count * self.span),
            MatrixStrides(1, self.row, grid.k1, grid.signal),
            inputs=size,
            outputs=size,
            vectors=self.row,
            outer=self.k1_count,
            inner=signals,
        )

    def factors(self, table: Constant, signals: int) -> Multiply:
        rows = self.k1_count * self.n2
        layout = RowLayout(rows * 2 * self.row, 2 * self.row, self.row, self.row, NumberFormat.PLANAR)
        return Multiply(table, layout._replace(group=0), layout, layout, signals, rows)

    def last_stage(self, table: Constant, outputs: int, signals: int) -> Product:
        inputs = 2 * self.row
        if not self.folded:
            rows, vectors = MatrixStrides(inputs, 1), signals * self.k1_count * self.n2
            return Product(table, rows, rows, MatrixStrides(outputs, 1), inputs, outputs, vectors)
        source, target = self.grid(signals, inputs), self.grid(signals, outputs)
        return Product(
            table,
            MatrixStrides(inputs, 1, self.n2 * outputs * inputs, outputs * inputs),
            MatrixStrides(source.signal, 1, source.k1, source.k2),
            MatrixStrides(target.signal, 1, target.k1, target.k2),
            inputs,
            outputs,
            vectors=signals,
            outer=self.k1_count,
            inner=self.n2,
        )


@dataclass(frozen=True)
class CooleyTukey(Staged):
    """The Cooley-Tukey method, with n = n1 n2 r.

    Each part is real, so the stages keep only the lower half of k1.
    """

    @property
    def k1_count(self) -> int:
        return self.n1 // 2 + 1

    def last_outputs(self, transform: Transform) -> int:
        return 4 * (self.r if transform.two_sided else divide_up(self.r, 2))

    def forward_steps(self, transform: Transform) -> list[Step]:
        floats, samples = transform.n * self.parts, transform.samples
        samples = samples._replace(length=samples.length * self.parts)
        steps: list[Step] = []
        if transform.windowed or samples.length < floats:
            factors = Memory.WINDOW if transform.windowed else Constant(tables.ones, (samples.length,))
            source, samples = samples.layout(NumberFormat.REAL), samples.dense(floats, floats)
            target = samples.layout(NumberFormat.REAL)
            steps.append(
                Multiply(
                    factors, source._replace(group=0, row=0), source, target, samples.groups, samples.rows
                )
            )
        # The inverse runs these steps backwards, so for it the first step is already the late one.
        first, last = (transform.step_scale, 1.0) if transform.inverse else transform.early_and_late_scale
        table = Constant(tables.dft, (self.n1, self.k1_count, self.n1, 1, 1, first))
        steps += self.leading_stages(table, self.n1, samples)
        width, shape = self.last_outputs(transform), self.shape if self.folded else (1, 1, 1, self.r)
        table = Constant(tables.last_stage, (*shape, width // 4, self.parts, transform.sign, last))
        steps.append(self.last_stage(table, width, samples.total))
        grid, bins = self.grid(samples.total, width), transform.bins.layout(NumberFormat.INTERLEAVED)
        sizes = self.n1, self.n2, width // 4
        return [*steps, Reorder(sizes, grid, bins, samples.groups, samples.rows, transform.last_real_bin)]


@dataclass(frozen=True)
class Bluestein(Staged):
    """A circular convolution with a chirp, of n1 n2 r >= n + bins - 1 points, which needs no reordering."""

    def forward_steps(self, transform: Transform) -> list[Step]:
        signals, (early, late) = transform.given.total, transform.early_and_late_scale
        on_samples, on_bins = (late, early) if transform.inverse else (early, late)
        there = self._chirped_stages(transform, False, on_samples)
        back = self._chirped_stages(transform, True, on_bins)
        arguments = transform.n, transform.bin_count, transform.sign, self.n1, self.n2, self.r
        if self.folded:
            return [
                *there,
                self.last_stage(Constant(tables.chirp_filter, arguments), 2 * self.r, signals),
                *adjoint(back),
            ]
        last = self.last_stage(Constant(tables.planar_dft, (self.r,)), 2 * self.r, signals)
        return [
            *there,
            last,
            self.factors(Constant(tables.chirp_spectrum, arguments), signals),
            *adjoint([*back, last]),
        ]

    def chirp_of(self, transform: Transform, count: int, scale: float) -> tuple[int, float]:
        """Return the length and the scale of one end's chirp. A scale there rounds tiny results only once."""
        return count, scale

    def _chirped_stages(self, transform: Transform, of_bins: bool, scale: float) -> list[Step]:
        """Return the steps from one end of the transform to the last stage.

        Rows j1 that would hold only padding are left out.
        """
        end, count = (transform.bins, transform.bin_count) if of_bins else (transform.samples, transform.n)
        rows = divide_up(count, self.span)
        padded = end.dense(rows * self.span, 2 * rows * self.span)
        length, in_chirp = self.chirp_of(transform, count, scale)
        chirped = Multiply(
            Constant(tables.chirp, (transform.n, length, transform.sign, in_chirp)),
            RowLayout(0, 0, length, count, NumberFormat.PLANAR),
            end.layout(NumberFormat.INTERLEAVED if of_bins or transform.parts == 2 else NumberFormat.REAL),
            padded.layout(NumberFormat.PLANAR),
            end.groups,
            end.rows,
            windowed=transform.windowed and not of_bins,
            last_real_bin=transform.last_real_bin,
            conjugates=of_bins,
        )
        return [
            chirped,
            *self.leading_stages(
                Constant(tables.complex_dft, (self.n1, rows, scale / in_chirp)), 2 * rows, padded
            ),
        ]


@dataclass(frozen=True)
class LongBluestein(Bluestein):
    """Bluestein's method for one signal at a time, where whole twiddle tables would not fit the cache.

    With k1 = 16 b + a, each factor is a product of three that depend on a, on b and on k2. Each of those is a
    step of its own, with a small table. Both ends share one chirp, and the first stage takes their scales.
    """

    def chirp_of(self, transform: Transform, count: int, scale: float) -> tuple[int, float]:
        return transform.n, 1.0

    def middle_steps(self, signals: int) -> list[Step]:
        def twiddle(order: int, columns: int, rows: tuple[int, int], groups: tuple[int, int]) -> Multiply:
            """Multiply by the roots of `order * columns`. Rows and groups have a count and a step."""
            table = RowLayout(0, 2 * columns, columns, columns, NumberFormat.PLANAR)
            data = table._replace(group=groups[1] * table.row, row=rows[1] * table.row)
            factors = Constant(tables.twiddles, (rows[0], order, 1, columns, 1))
            return Multiply(factors, table, data, data, groups[0], rows[0])

        a, b = (FRACTAL, 1), (self.n1 // FRACTAL, FRACTAL)
        plain = Constant(tables.middle_stage, (1, 1, self.n2, 1))
        return [
            twiddle(self.n1, self.span, a, b),
            twiddle(b[0], self.span, b, a),
            self.middle_stage(signals)._replace(table=plain, table_strides=MatrixStrides(2 * self.n2, 1)),
            twiddle(self.n2, self.r, (self.n2, 1), (self.n1, self.n2)),
        ]
