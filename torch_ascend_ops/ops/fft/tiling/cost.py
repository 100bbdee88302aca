"""A rough time for the steps of a transform. It only ranks the methods for one length."""

from typing import NamedTuple

from ....ascend import costs
from ....ascend.arithmetic import round_up
from ....ascend.cube import FLOAT_BYTES, FRACTAL, cube_products
from ....ascend.soc import Soc
from .steps import BLOCK_FLOATS, Multiply, NumberFormat, Product, Reorder, RowLayout, Step

_MATRIX_CYCLES = 100  # to issue the copies of one matrix


class _Copy(NamedTuple):
    floats: int
    piece: int

    def seconds(self, soc: Soc, cached: bool) -> float:
        through_l2 = max(costs.SMALLEST_PIECE / (FLOAT_BYTES * self.piece), 1) / costs.L2_BYTES_PER_SECOND
        return self.floats * FLOAT_BYTES * max(through_l2, 0 if cached else 1 / soc.memory_bytes_per_second)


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
    lines = round_up(step.vectors, FRACTAL)
    products = lines * round_up(step.outputs, FRACTAL) * round_up(step.inputs, BLOCK_FLOATS)
    cycles = matrices * max(products / cube_products(soc), _MATRIX_CYCLES)
    cores = min(soc.cube_cores, matrices * lines // FRACTAL)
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


def estimated_seconds(steps: list[Step], soc: Soc) -> float:
    """Each step takes a launch and the longer of its copies and its arithmetic, which overlap imperfectly."""
    seconds = 0.0
    for index, step in enumerate(steps):
        source, table, target, cycles = _work(step, soc)
        copying = (
            source.seconds(soc, cached=index > 0) + table.seconds(soc, False) + target.seconds(soc, False)
        )
        computing = cycles / (soc.megahertz * 1e6)
        seconds += soc.launch_seconds(soc.cube_cores) + max(copying, computing) + min(copying, computing) / 8
    return seconds
