"""The three kinds of step that a transform is made of, each one launch of a kernel in csrc/ascend/fft.

A step is a linear map, and knows its adjoint: irfft runs the adjoints of rfft's steps in reverse order.
Sizes and strides count floats.
"""

import enum
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

import torch

from ....ascend.arithmetic import BLOCK_BYTES, BUFFERS, divide_up, round_up
from ....ascend.cube import FLOAT_BYTES, FRACTAL, CubeTiles, even_tile, plan_cube_tiles
from ....ascend.soc import Soc
from ....ascend.structs import I64, U32, Struct
from . import tables as tables

BLOCK_FLOATS = BLOCK_BYTES // FLOAT_BYTES
_TILES_A_CORE = 2  # fewer would leave copying and computing nothing to overlap
_SMALLEST_PLANE = 512  # floats; below it a tile's instructions cost more than their work
_MULTIPLY_PLANES = 17  # two each for two inputs, tables and outputs and for the offsets; three of scratch


@dataclass(frozen=True)
class Table:
    build: Callable[..., torch.Tensor]
    arguments: tuple[Hashable, ...]

    def __repr__(self) -> str:
        return f"{self.build.__name__}{self.arguments}"


class Memory(enum.Enum):
    INPUT = enum.auto()
    WINDOW = enum.auto()
    OUTPUT = enum.auto()
    EVEN = enum.auto()  # the two workspaces, which the steps write in turn
    ODD = enum.auto()


@dataclass(frozen=True)
class Launch:
    kernel: str
    cores: int
    tiling: Struct
    reads: tuple[Memory | Table | None, ...]
    writes: Memory


@dataclass(frozen=True)
class MatrixStrides(Struct):
    row: I64
    column: I64
    outer: I64 = 0
    inner: I64 = 0


@dataclass(frozen=True)
class ProductTiling(Struct):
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


@dataclass(frozen=True)
class Product:
    """target[vector, output] = source[vector, input] @ table[output, input].T, for outer x inner matrices."""

    table: Memory | Table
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
        strides = replace(self.table_strides, row=self.table_strides.column, column=self.table_strides.row)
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

    def launch(self, source: Memory, target: Memory, soc: Soc) -> Launch:
        table_first = self.target.column != 1
        matrices, padded = self.outer * self.inner, round_up(self.vectors, FRACTAL)
        widest = plan_cube_tiles(matrices * padded, self.outputs, self.inputs, soc)
        slabs = divide_up(self.outputs, widest.n)
        share = divide_up(slabs * matrices * padded, _TILES_A_CORE * soc.cube_cores)
        lines = min(widest.m, round_up(share, FRACTAL))
        tile = even_tile(self.vectors, lines)
        pack = even_tile(self.inner, max(lines // padded, 1), 1) if table_first else 1
        tiles = plan_cube_tiles(pack * tile, self.outputs, self.inputs, soc)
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
        return Launch("rfft_product", min(tasks, soc.cube_cores), tiling, (source, self.table), target)


class NumberFormat(enum.IntEnum):
    REAL = 0
    PLANAR = 1
    INTERLEAVED = 2


@dataclass(frozen=True)
class RowLayout(Struct):
    group: I64
    row: I64
    plane: I64
    columns: U32
    format: U32


@dataclass(frozen=True)
class MultiplyTiling(Struct):
    source: RowLayout
    table: RowLayout
    target: RowLayout
    groups: I64
    rows: I64
    tile_rows: U32
    tile_columns: U32
    conjugates: U32
    windowed: U32
    last_real_bin: U32


@dataclass(frozen=True)
class Multiply:
    """target = source * table * window, element by element; rows are cut or padded to the target's."""

    table: Memory | Table
    table_layout: RowLayout
    source: RowLayout
    target: RowLayout
    groups: int
    rows: int
    windowed: bool = False
    last_real_bin: int = 0
    conjugates: bool = False

    def adjoint(self) -> "Multiply":
        return replace(self, source=self.target, target=self.source, conjugates=not self.conjugates)

    @property
    def target_floats(self) -> int:
        parts = 1 if self.target.format == NumberFormat.REAL else 2
        return self.groups * self.rows * parts * self.target.columns

    def launch(self, source: Memory, target: Memory, soc: Soc) -> Launch:
        share = divide_up(self.groups * self.rows * self.target.columns, _TILES_A_CORE * soc.vector_cores)
        plane = min(soc.ub_bytes // (_MULTIPLY_PLANES * FLOAT_BYTES), max(share, _SMALLEST_PLANE))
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
            offsets = Table(tables.plane_offsets, (rows * columns, self.target.format == NumberFormat.PLANAR))
        reads = source, self.table, Memory.WINDOW if self.windowed else None, offsets
        tasks = self.groups * divide_up(self.rows, rows) * divide_up(self.target.columns, columns)
        return Launch("rfft_multiply", min(tasks, soc.vector_cores), tiling, reads, target)


@dataclass(frozen=True)
class Grid:
    """The strides of the rows (signal, k1, k2) that the last stage works on."""

    signal: int
    k1: int
    k2: int


@dataclass(frozen=True)
class ReorderTiling(Struct):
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
    last_real_bin: U32
    chunk: U32
    pack: U32
    stage_pitch: U32
    stage_floats: U32
    bins_pitch: U32
    bins_floats: U32


@dataclass(frozen=True)
class Reorder:
    """From the last stage's rows to bins in their natural order, or back."""

    radices: tuple[int, int, int]
    stage: Grid
    bins: RowLayout
    groups: int
    rows: int
    last_real_bin: int
    inverse: bool = False

    def adjoint(self) -> "Reorder":
        return replace(self, inverse=not self.inverse)

    @property
    def target_floats(self) -> int:
        n1, n2, r = self.radices
        stage_floats = (n1 // 2 + 1) * n2 * 4 * divide_up(r, 2)
        return self.groups * self.rows * (stage_floats if self.inverse else 2 * self.bins.columns)

    def launch(self, source: Memory, target: Memory, soc: Soc) -> Launch:
        n1, n2, r = self.radices
        signals, half, stage_rows = self.groups * self.rows, divide_up(r, 2), 2 * (n1 // 2 + 1)
        bins_pitch = round_up(2 * (n1 + 1), BLOCK_FLOATS)
        ub_floats = soc.ub_bytes // FLOAT_BYTES
        # UB holds two inputs, two outputs, and the offsets of one signal's output.
        room = ub_floats // (2 * BUFFERS + 1) - BLOCK_FLOATS
        chunk = min(half, even_tile(half, room // max(bins_pitch, 2 * stage_rows), BLOCK_FLOATS // 2))
        stage_pitch = round_up(2 * chunk, BLOCK_FLOATS)
        stage_floats, bins_floats = stage_rows * stage_pitch, chunk * bins_pitch + BLOCK_FLOATS
        tiles = n2 * divide_up(half, chunk)
        fitting = (ub_floats - max(stage_floats, bins_floats)) // (BUFFERS * (stage_floats + bins_floats))
        pack = min(fitting, divide_up(signals * tiles, _TILES_A_CORE * soc.vector_cores), signals)
        tiling = ReorderTiling(
            signals,
            self.rows,
            self.bins.group,
            self.bins.row,
            self.stage.signal,
            self.stage.k1,
            self.stage.k2,
            n1,
            n2,
            half,
            self.bins.columns,
            self.last_real_bin,
            chunk,
            pack,
            stage_pitch,
            stage_floats,
            bins_pitch,
            bins_floats,
        )
        offsets = Table(
            tables.reorder_offsets, (n1, chunk, stage_pitch, bins_pitch, bins_floats, self.inverse)
        )
        cores = min(divide_up(signals, pack) * tiles, soc.vector_cores)
        return Launch(
            "irfft_reorder" if self.inverse else "rfft_reorder", cores, tiling, (source, offsets), target
        )


Step = Product | Multiply | Reorder


def adjoint(steps: list[Step]) -> list[Step]:
    return [step.adjoint() for step in reversed(steps)]
