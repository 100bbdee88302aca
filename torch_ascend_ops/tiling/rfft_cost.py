"""A rough time for a list of steps. It only ranks the ways to split one length."""

from .arithmetic import divide_up, round_up
from .cube import FLOAT_BYTES, FRACTAL
from .rfft_steps import BLOCK_FLOATS, Multiply, NumberFormat, Product, Reorder, Step
from .soc import Soc

_LAUNCH_SECONDS = 3e-6
_SHORTEST_PIECE = 32  # floats: a shorter piece of a copy takes as long
_CUBE_PRODUCTS_A_CYCLE = {2201: 1024, 3510: 256}
_GATHERED_A_CYCLE = 5
_MATRIX_CYCLES = 100  # to issue the copies of one matrix


def _moved(floats: int, piece: int) -> float:
    return floats * max(_SHORTEST_PIECE / piece, 1)


def _product(step: Product, soc: Soc) -> tuple[float, float]:
    matrices = step.outer * step.inner
    tables = (step.outer if step.table_strides.outer else 1) * (step.inner if step.table_strides.inner else 1)
    moved = _moved(tables * step.inputs * step.outputs, step.inputs)
    for strides, size in ((step.source, step.inputs), (step.target, step.outputs)):
        moved += _moved(matrices * step.vectors * size, size if strides.column == 1 else step.vectors)
    lines = round_up(step.vectors, FRACTAL)
    products = lines * round_up(step.outputs, FRACTAL) * round_up(step.inputs, BLOCK_FLOATS)
    cycles = matrices * max(products / _CUBE_PRODUCTS_A_CYCLE[soc.arch], _MATRIX_CYCLES)
    return moved, cycles / min(soc.cube_cores, matrices * lines // FRACTAL)


def _multiply(step: Multiply, soc: Soc) -> tuple[float, float]:
    rows = step.groups * step.rows
    moved = 0.0
    for layout, count in (
        (step.source, rows),
        (step.target, rows),
        (step.table_layout, step.rows if step.table_layout.row else 1),
    ):
        moved += _moved(
            count * layout.columns * (1 if layout.format == NumberFormat.REAL else 2), layout.columns
        )
    return moved, 0


def _reorder(step: Reorder, soc: Soc) -> tuple[float, float]:
    n1, n2, r = step.radices
    stage_floats = step.adjoint().target_floats
    moved = _moved(stage_floats, 2 * divide_up(r, 2)) + _moved(step.target_floats, 2 * n1)
    tiles = step.groups * step.rows * n2
    return moved, (stage_floats / _GATHERED_A_CYCLE + tiles * _MATRIX_CYCLES) / min(soc.vector_cores, tiles)


def estimated_seconds(steps: list[Step], soc: Soc) -> float:
    """Each step takes a launch and the longer of its copies and its arithmetic, which overlap imperfectly."""
    seconds = 0.0
    for step in steps:
        if isinstance(step, Product):
            floats, cycles = _product(step, soc)
        else:
            floats, cycles = _multiply(step, soc) if isinstance(step, Multiply) else _reorder(step, soc)
        times = floats * FLOAT_BYTES / soc.memory_bytes_per_second, cycles / (soc.megahertz * 1e6)
        seconds += _LAUNCH_SECONDS + max(times) + min(times) / 4
    return seconds
