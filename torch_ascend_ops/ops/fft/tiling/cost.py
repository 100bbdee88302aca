"""A rough time for the steps of a transform. It only ranks the methods for one problem."""

import math
from typing import NamedTuple

from ....ascend import costs
from ....ascend.arithmetic import divide_up, round_up
from ....ascend.cube import FLOAT_BYTES, FRACTAL, cube_products
from ....ascend.soc import Soc
from .steps import BLOCK_FLOATS, SMALLEST_PLANE, Multiply, NumberFormat, Product, Reorder, RowLayout, Step

_MATRIX_CYCLES = 100  # to issue the copies of one matrix
_SLAB_OUTPUTS = 160  # about as many as one core takes of a large table


class _Copy(NamedTuple):
    floats: int
    piece: int

    def charged_bytes(self, soc: Soc) -> float:
        """Return the bytes that the copy is charged.

        A piece that crosses from one line into the next costs all the lines that it touches.
        """
        size, line = FLOAT_BYTES * self.piece, soc.cost("LINE_BYTES")
        beyond = (size - math.gcd(size, int(line))) / line  # boundaries that it crosses, on average
        each = (
            (1 + beyond) * line
            if beyond >= 1
            else 2 * line * beyond + (1 - beyond) * max(size, costs.SMALLEST_PIECE)
        )
        return self.floats / self.piece * each


class _Work(NamedTuple):
    source: _Copy
    table: _Copy
    target: _Copy
    cycles: float


def _product(step: Product, soc: Soc) -> _Work:
    matrices = step.outer * step.inner
    tables = (step.outer if step.table_strides.outer else 1) * (step.inner if step.table_strides.inner else 1)
    source, target = (
        _Copy(matrices * step.vectors * size, size if strides.column == 1 else step.vectors)
        for strides, size in ((step.source, step.inputs), (step.target, step.outputs))
    )
    target = target._replace(floats=step.blocks * target.floats)
    lines = round_up(step.vectors, FRACTAL)
    products = lines * round_up(step.outputs, FRACTAL) * round_up(step.inputs, BLOCK_FLOATS)
    cycles = matrices * max(products / cube_products(soc), _MATRIX_CYCLES)
    cores = min(soc.cube_cores, matrices * lines // FRACTAL * divide_up(step.outputs, _SLAB_OUTPUTS))
    return _Work(source, _Copy(tables * step.inputs * step.outputs, step.inputs), target, cycles / cores)


def _multiply(step: Multiply) -> _Work:
    def copy(layout: RowLayout, rows: int) -> _Copy:
        return _Copy(rows * layout.columns * (1 if layout.format == NumberFormat.REAL else 2), layout.columns)

    rows, table_rows = step.groups * step.rows, step.rows if step.table_layout.row else 1
    return _Work(copy(step.source, rows), copy(step.table_layout, table_rows), copy(step.target, rows), 0)


def _reorder(step: Reorder, soc: Soc) -> _Work:
    n1, n2, half = step.sizes
    stage = _Copy(step.adjoint().target_floats, 2 * half)
    tiles = step.groups * step.rows * n2
    cycles = (stage.floats / soc.cost("GATHER_ELEMENTS") + tiles * _MATRIX_CYCLES) / min(
        soc.vector_cores, tiles
    )
    return _Work(stage, _Copy(0, 1), _Copy(step.target_floats, 2 * n1), cycles)


def _work(step: Step, soc: Soc) -> _Work:
    if isinstance(step, Product):
        return _product(step, soc)
    return _multiply(step) if isinstance(step, Multiply) else _reorder(step, soc)


def _step_seconds(step: Step, is_first: bool, soc: Soc) -> float:
    source, table, target, cycles = _work(step, soc)
    read, of_table, written = (copy.charged_bytes(soc) for copy in (source, table, target))
    on_cube = isinstance(step, Product)
    cores, port = (
        (soc.cube_cores, costs.CUBE_COPY_BYTES) if on_cube else (soc.vector_cores, costs.VECTOR_COPY_BYTES)
    )
    loading = max(
        (read + of_table) / port,
        on_cube * costs.FRACTAL_ROW * (source.floats / source.piece + table.floats / table.piece),
    )
    hertz = soc.megahertz * 1e6
    *hidden, longest = sorted(
        (
            cycles / hertz,
            loading / cores / hertz,
            written / port / cores / hertz,
            (read + of_table + written) / costs.L2_BYTES_PER_SECOND,
            (is_first * read + of_table) / (soc.memory_bytes_per_second * soc.cost("MEMORY_SHARE")),
        )
    )
    return soc.launch_seconds(cores) + 2 * soc.cost("COPY_LATENCY") / hertz + longest + hidden[-1] / 8


def estimated_seconds(steps: list[Step], soc: Soc) -> float:
    """Estimate the time of the steps.

    Each takes a launch, and the longest of its arithmetic and its copies, which overlap imperfectly.
    """
    return sum(_step_seconds(step, index == 0, soc) for index, step in enumerate(steps))


def transposing_seconds(floats: int, soc: Soc) -> float:
    """Estimate the time of a transposition, whose gathers and copies overlap imperfectly."""
    cores = min(soc.vector_cores, divide_up(floats, SMALLEST_PLANE))
    copying = 2 * FLOAT_BYTES * floats / costs.L2_BYTES_PER_SECOND
    gathering = floats / soc.cost("GATHER_ELEMENTS") / cores / (soc.megahertz * 1e6)
    return soc.launch_seconds(cores) + copying + max(copying, gathering)
