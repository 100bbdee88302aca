"""The plan of csrc/ascend/fft/transpose.h, which turns signals that are columns into rows, and back."""

import math
from typing import NamedTuple

from ....ascend.arithmetic import BUFFERS, divide_up, round_down, round_up
from ....ascend.cube import FLOAT_BYTES, even_tile
from ....ascend.soc import Soc
from ....ascend.structs import I64, U32
from ....core.program import Constant
from ....core.views import Sizes
from . import tables
from .steps import BLOCK_FLOATS, SMALLEST_PLANE, TILES_A_CORE, Memory, PlannedStep


class TransposeTiling(NamedTuple):
    matrices: I64
    rows: I64
    columns: I64
    matrix_stride: I64
    row_stride: I64
    parts: U32
    tile_rows: U32
    tile_columns: U32
    pack: U32
    pitch: U32
    tile_floats: U32
    adjacent: U32


def plan_transpose(shape: Sizes, strides: Sizes, soc: Soc) -> PlannedStep:
    """Plan a transposition. Tiles are nearly square, so that both copies move long pieces."""
    (matrices, rows, columns, parts), (matrix_stride, row_stride) = shape, strides
    # UB holds two inputs, two outputs, and the offsets of one matrix's tile.
    room = soc.ub_bytes // FLOAT_BYTES // (2 * BUFFERS + 1) - BLOCK_FLOATS
    floats = min(room, max(divide_up(math.prod(shape), TILES_A_CORE * soc.vector_cores), SMALLEST_PLANE))
    size = rows * columns * parts
    if (matrix_stride, row_stride) == (size, columns * parts) and 2 * size <= floats:
        return _plan_adjacent(shape, min(floats // size, matrices), soc)
    widest = round_down(max(math.isqrt(floats // parts), floats // (parts * rows)), BLOCK_FLOATS)
    tile_columns = columns if columns <= widest else even_tile(columns, widest, BLOCK_FLOATS)
    is_one_piece = tile_columns * parts == row_stride and tile_columns == columns
    pitch = row_stride if is_one_piece else round_up(tile_columns * parts, BLOCK_FLOATS)
    tallest = floats // pitch
    tile_rows = rows if rows <= tallest else even_tile(rows, tallest, BLOCK_FLOATS)
    tile_floats = round_up(tile_rows * pitch, BLOCK_FLOATS)
    pack = min(max(floats // tile_floats, 1), matrices)
    tiling = TransposeTiling(
        matrices,
        rows,
        columns,
        matrix_stride,
        row_stride,
        parts,
        tile_rows,
        tile_columns,
        pack,
        pitch,
        tile_floats,
        adjacent=False,
    )
    offsets = Constant(tables.transpose_offsets, (1, tile_rows, tile_columns, parts, pitch))
    tasks = divide_up(matrices, pack) * divide_up(rows, tile_rows) * divide_up(columns, tile_columns)
    ub_bytes = FLOAT_BYTES * (2 * BUFFERS * pack + 1) * tile_floats
    cores = min(tasks, soc.vector_cores)
    return PlannedStep("fft_transpose", cores, tiling, (Memory.INPUT, offsets), Memory.OUTPUT, ub_bytes)


def _plan_adjacent(shape: Sizes, pack: int, soc: Soc) -> PlannedStep:
    """Plan tiles of `pack` whole matrices with no gaps, which take one copy and one gather."""
    matrices, rows, columns, parts = shape
    pitch, size = columns * parts, rows * columns * parts
    floats = round_up(pack * size, BLOCK_FLOATS)
    tiling = TransposeTiling(
        matrices, rows, columns, size, pitch, parts, rows, columns, pack, pitch, floats, True
    )
    offsets = Constant(tables.transpose_offsets, (pack, rows, columns, parts, pitch))
    cores, ub_bytes = (
        min(divide_up(matrices, pack), soc.vector_cores),
        FLOAT_BYTES * (2 * BUFFERS + 1) * floats,
    )
    return PlannedStep("fft_transpose", cores, tiling, (Memory.INPUT, offsets), Memory.OUTPUT, ub_bytes)
