"""The three kinds of step that a transform is made of, each one launch of a kernel in csrc/ascend/fft.

A step is a linear map, and knows its adjoint: irfft runs the adjoints of rfft's steps in reverse order.
Sizes and strides count floats.
"""

import enum
from typing import NamedTuple

from ....ascend.arithmetic import BLOCK_BYTES, BUFFERS, divide_up, round_up
from ....ascend.cube import FLOAT_BYTES, FRACTAL, CubeTiles, even_tile, plan_cube_tiles
from ....ascend.soc import Soc
from ....ascend.structs import I32, I64, U32, Tiling
from ....core.program import Constant
from . import tables

# This bounds the terms of one sum, and so the error on a constant signal even if the cube adds one by one.
MAX_TERMS = 512

BLOCK_FLOATS = BLOCK_BYTES // FLOAT_BYTES
TILES_A_CORE = 2  # with fewer, copying and computing could not overlap
SMALLEST_PLANE = 512  # floats; below it a tile's instructions cost more than their work
_MULTIPLY_PLANES = 17  # two each for two inputs, tables and outputs and for the offsets; three of scratch


class Memory(enum.IntEnum):
    INPUT = enum.auto()
    WINDOW = enum.auto()
    OUTPUT = enum.auto()
    EVEN = enum.auto()  # the two workspaces, which the steps write in turn
    ODD = enum.auto()


class PlannedStep(NamedTuple):
    kernel: str
    cores: int
    tiling: Tiling
    reads: tuple[Memory | Constant | None, ...]
    writes: Memory
    ub_bytes: int = 0


class MatrixStrides(NamedTuple):
    row: I64
    column: I64
    outer: I64 = 0
    inner: I64 = 0


class ProductTiling(NamedTuple):
    tiles: CubeTiles
    source: MatrixStrides
    table: MatrixStrides
    target: MatrixStrides
    outer: I64
    inner: I64
    vectors: I64
    inputs: U32
    outputs: U32
    pack: U32
    table_first: U32
    skips_column_one: U32


class Product(NamedTuple):
    """A step of outer x inner matrix products.

    Each is target[vector, output] = source[vector, input] @ table[output, input].T.
    """

    table: Memory | Constant
    table_strides: MatrixStrides
    source: MatrixStrides
    target: MatrixStrides
    inputs: int
    outputs: int
    vectors: int
    outer: int = 1
    inner: int = 1
    skips_column_one: bool = False

    def adjoint(self) -> "Product":
        strides = self.table_strides._replace(row=self.table_strides.column, column=self.table_strides.row)
        return Product(
            self.table,
            strides,
            self.target,
            self.source,
            self.outputs,
            self.inputs,
            self.vectors,
            self.outer,
            self.inner,
        )

    @property
    def target_floats(self) -> int:
        return self.outer * self.inner * self.vectors * self.outputs

    @property
    def blocks(self) -> int:
        """The number of blocks of inputs that are summed apart."""
        return divide_up(self.inputs - self.skips_column_one * (BLOCK_FLOATS - 1), MAX_TERMS)

    def launch(self, source: Memory, target: Memory, soc: Soc) -> PlannedStep:
        table_first = self.target.column != 1
        matrices, padded = self.outer * self.inner, round_up(self.vectors, FRACTAL)
        depth = divide_up(self.inputs, self.blocks)
        widest = plan_cube_tiles(matrices * padded, self.outputs, depth, soc)
        slabs = divide_up(self.outputs, widest.n)
        share = divide_up(slabs * matrices * padded, TILES_A_CORE * soc.cube_cores)
        lines = min(widest.m, round_up(share, FRACTAL))
        tile = even_tile(self.vectors, lines)
        pack = even_tile(self.inner, max(lines // padded, 1), 1) if table_first else 1
        tiles = plan_cube_tiles(pack * tile, self.outputs, depth, soc)
        tiling = ProductTiling(
            tiles.transposed() if table_first else tiles,
            self.source,
            self.table_strides,
            self.target,
            self.outer,
            self.inner,
            self.vectors,
            self.inputs,
            self.outputs,
            pack,
            int(table_first),
            int(self.skips_column_one),
        )
        tasks = slabs * self.outer * divide_up(self.inner, pack) * divide_up(self.vectors, tile)
        return PlannedStep("rfft_product", min(tasks, soc.cube_cores), tiling, (source, self.table), target)


class NumberFormat(enum.IntEnum):
    REAL = 0
    PLANAR = 1
    INTERLEAVED = 2


class RowLayout(NamedTuple):
    group: I64
    row: I64
    plane: I64
    columns: U32
    format: U32


class MultiplyTiling(NamedTuple):
    source: RowLayout
    table: RowLayout
    target: RowLayout
    groups: I64
    rows: I64
    tile_rows: U32
    tile_columns: U32
    conjugates: U32
    windowed: U32
    last_real_bin: I32


class Multiply(NamedTuple):
    """An elementwise step: target = source * table * window. Rows are cut or padded to the target's."""

    table: Memory | Constant
    table_layout: RowLayout
    source: RowLayout
    target: RowLayout
    groups: int
    rows: int
    windowed: bool = False
    last_real_bin: int = 0
    conjugates: bool = False

    def adjoint(self) -> "Multiply":
        return self._replace(source=self.target, target=self.source, conjugates=not self.conjugates)

    @property
    def target_floats(self) -> int:
        parts = 1 if self.target.format == NumberFormat.REAL else 2
        return self.groups * self.rows * parts * self.target.columns

    def launch(self, source: Memory, target: Memory, soc: Soc) -> PlannedStep:
        share = divide_up(self.groups * self.rows * self.target.columns, TILES_A_CORE * soc.vector_cores)
        plane = min(soc.ub_bytes // (_MULTIPLY_PLANES * FLOAT_BYTES), max(share, SMALLEST_PLANE))
        columns = even_tile(self.target.columns, plane, BLOCK_FLOATS)
        rows = even_tile(self.rows, plane // columns, 1)
        tiling = MultiplyTiling(
            self.source,
            self.table_layout,
            self.target,
            self.groups,
            self.rows,
            rows,
            columns,
            int(self.conjugates),
            int(self.windowed),
            self.last_real_bin,
        )
        offsets = None
        if NumberFormat.INTERLEAVED in (self.source.format, self.target.format):
            offsets = Constant(
                tables.plane_offsets, (rows * columns, self.target.format == NumberFormat.PLANAR)
            )
        reads = source, self.table, Memory.WINDOW if self.windowed else None, offsets
        tasks = self.groups * divide_up(self.rows, rows) * divide_up(self.target.columns, columns)
        ub_bytes = _MULTIPLY_PLANES * FLOAT_BYTES * rows * columns
        return PlannedStep("rfft_multiply", min(tasks, soc.vector_cores), tiling, reads, target, ub_bytes)


class Grid(NamedTuple):
    """The strides of the rows (signal, k1, k2) that the last stage works on."""

    signal: int
    k1: int
    k2: int


class ReorderTiling(NamedTuple):
    signals: I64
    signals_in_group: I64
    bins_group: I64
    bins_signal: I64
    stage_signal: I64
    stage_k1: I64
    stage_k2: I64
    first_radix: U32
    middle_radix: U32
    last_half: U32
    bins: U32
    last_real_bin: I32
    chunk: U32
    pack: U32
    stage_pitch: U32
    stage_floats: U32
    bins_pitch: U32
    bins_floats: U32


class Reorder(NamedTuple):
    """A step that moves the last stage's rows to bins in their natural order, or back."""

    sizes: tuple[int, int, int]  # n1, n2, and the values of q on each side
    stage: Grid
    bins: RowLayout
    groups: int
    rows: int
    last_real_bin: int
    inverse: bool = False

    def adjoint(self) -> "Reorder":
        return self._replace(inverse=not self.inverse)

    @property
    def target_floats(self) -> int:
        n1, n2, half = self.sizes
        stage_floats = (n1 // 2 + 1) * n2 * 4 * half
        return self.groups * self.rows * (stage_floats if self.inverse else 2 * self.bins.columns)

    def launch(self, source: Memory, target: Memory, soc: Soc) -> PlannedStep:
        n1, n2, half = self.sizes
        signals, stage_rows = self.groups * self.rows, 2 * (n1 // 2 + 1)
        bins_pitch = round_up(2 * (n1 + 1), BLOCK_FLOATS)
        ub_floats = soc.ub_bytes // FLOAT_BYTES
        # UB holds two inputs, two outputs, and the offsets of one signal's output.
        room = ub_floats // (2 * BUFFERS + 1) - BLOCK_FLOATS
        chunk = min(half, even_tile(half, room // max(bins_pitch, 2 * stage_rows), BLOCK_FLOATS // 2))
        stage_pitch = round_up(2 * chunk, BLOCK_FLOATS)
        stage_floats, bins_floats = stage_rows * stage_pitch, chunk * bins_pitch + BLOCK_FLOATS
        tiles = n2 * divide_up(half, chunk)
        fitting = (ub_floats - max(stage_floats, bins_floats)) // (BUFFERS * (stage_floats + bins_floats))
        pack = min(fitting, divide_up(signals * tiles, TILES_A_CORE * soc.vector_cores), signals)
        tiling = ReorderTiling(
            signals=signals,
            signals_in_group=self.rows,
            bins_group=self.bins.group,
            bins_signal=self.bins.row,
            stage_signal=self.stage.signal,
            stage_k1=self.stage.k1,
            stage_k2=self.stage.k2,
            first_radix=n1,
            middle_radix=n2,
            last_half=half,
            bins=self.bins.columns,
            last_real_bin=self.last_real_bin,
            chunk=chunk,
            pack=pack,
            stage_pitch=stage_pitch,
            stage_floats=stage_floats,
            bins_pitch=bins_pitch,
            bins_floats=bins_floats,
        )
        offsets = Constant(
            tables.reorder_offsets, (n1, chunk, stage_pitch, bins_pitch, bins_floats, self.inverse)
        )
        cores = min(divide_up(signals, pack) * tiles, soc.vector_cores)
        queued, output = (
            BUFFERS * pack * (stage_floats + bins_floats),
            stage_floats if self.inverse else bins_floats,
        )
        kernel = "irfft_reorder" if self.inverse else "rfft_reorder"
        return PlannedStep(kernel, cores, tiling, (source, offsets), target, FLOAT_BYTES * (queued + output))


Step = Product | Multiply | Reorder


def adjoint(steps: list[Step]) -> list[Step]:
    return [step.adjoint() for step in reversed(steps)]
