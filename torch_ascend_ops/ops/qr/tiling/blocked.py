"""The plans of two general steps: reducing columns on the vector cores, and batched products on the cube."""

import enum
import functools
from typing import NamedTuple

from ....ascend import costs
from ....ascend.arithmetic import BUFFERS, divide_up, round_up
from ....ascend.cube import FLOAT_BYTES, FRACTAL, CubeTiles, cube_products, even_tile
from ....ascend.soc import Soc
from ....ascend.structs import I32, I64, U32
from .nodes import BLOCK, REPEAT

SIDE = REPEAT  # the rows and columns of a block in UB
BLOCK_FLOATS = SIDE * SIDE
TILE_FLOATS = 4096
MOST_CHUNK = TILE_FLOATS // BLOCK
SUMMED_TERMS = 256  # the cube sums this many terms at a time
PART_TERMS = 16 * SUMMED_TERMS  # and one core adds that many of those sums, one after another
CUBE_LINES = 128


class ColumnReduction(enum.IntEnum):
    LARGEST_MAGNITUDE = 0
    TOTAL = 1
    SQUARED_DIFFERENCE = 2


class ColumnsTiling(NamedTuple):
    matrices: I64
    rows: I64
    columns: I64
    matrix_stride: I64
    bands: U32
    chunk: U32
    reduction: U32
    current_pass: I32 = 0

    @property
    def items(self) -> int:
        return self.matrices * self.bands * divide_up(self.columns, self.chunk)

    @property
    def results(self) -> int:
        return self.matrices * self.bands * self.columns

    @property
    def ub_bytes(self) -> int:
        queues = 3 if self.reduction == ColumnReduction.SQUARED_DIFFERENCE else 1
        return FLOAT_BYTES * ((2 + queues * BUFFERS) * TILE_FLOATS + MOST_CHUNK)

    def cores(self, soc: Soc) -> int:
        most = max(useful_cores(self.matrices * self.rows * self.columns, soc), self.matrices)
        return divide_up(self.items, divide_up(self.items, min(most, soc.vector_cores)))

    def cycles(self, soc: Soc) -> float:
        floats = self.matrices * self.rows * self.columns
        return streaming_cycles(floats, self.items, self.cores(soc), soc)


class BatchStrides(NamedTuple):
    matrix: I64
    row: I64
    column: I64 = 1

    @classmethod
    def dense(cls, rows: int, columns: int) -> "BatchStrides":
        return cls(rows * columns, columns)

    def transposed(self) -> "BatchStrides":
        return BatchStrides(self.matrix, self.column, self.row)


class BatchProductTiling(NamedTuple):
    matrices: I64
    rows: I64
    columns: I64
    depth: I64
    parts: I64
    a: BatchStrides
    b: BatchStrides
    c: BatchStrides
    adds_to_c: U32
    swaps_operands: U32
    tiles: CubeTiles

    @property
    def items(self) -> int:
        tiles = divide_up(self.rows, self.tiles.m) * divide_up(self.columns, self.tiles.n)
        return self.matrices * self.parts * tiles

    def cores(self, soc: Soc) -> int:
        return min(self.items, soc.cube_cores)

    def cycles(self, soc: Soc) -> float:
        rows, columns, depth = self.tiles.m, self.tiles.n, divide_up(self.depth, self.parts)
        loaded = (rows if self.a.column == 1 else depth) + (columns if self.b.row == 1 else depth)
        tile = tile_cycles(rows, columns, depth, loaded, soc)
        return start_cycles(self.cores(soc), soc) + divide_up(self.items, self.cores(soc)) * tile


def start_cycles(cores: int, soc: Soc) -> float:
    """Return the cycles until the last core of a launch has its first data."""
    return soc.launch_seconds(cores) * soc.megahertz * 1e6 + soc.cost("COPY_LATENCY")


def streaming_cycles(floats: float, items: int, cores: int, soc: Soc) -> float:
    """Estimate a launch in which the vector cores read `floats` from the L2."""
    per_item = 3 * soc.cost("COPY_LATENCY") + floats / items * FLOAT_BYTES / costs.VECTOR_COPY_BYTES
    return start_cycles(cores, soc) + divide_up(items, cores) * per_item


def tile_cycles(rows: int, columns: int, depth: int, loaded_rows: int, soc: Soc) -> float:
    """Estimate one tile of a product, for which `loaded_rows` rows of device memory come into L1."""
    products = round_up(rows, FRACTAL) * round_up(columns, FRACTAL) * round_up(depth, BLOCK)
    calls = 20 * costs.QUEUE_CALL * divide_up(depth, SUMMED_TERMS)
    return max(products / cube_products(soc), loaded_rows * costs.FRACTAL_ROW, calls)


def useful_cores(floats: int, soc: Soc) -> int:
    """Return how many vector cores stream `floats` soonest. Each further core takes time to wake."""
    wake = soc.cost("WAKE_SECONDS") * soc.megahertz * 1e6
    best = round((floats * FLOAT_BYTES / costs.VECTOR_COPY_BYTES / wake) ** 0.5)
    return max(1, min(best, floats // TILE_FLOATS, soc.vector_cores))


def plan_columns(
    matrices: int, rows: int, columns: int, reduction: ColumnReduction, soc: Soc, in_bands: bool
) -> ColumnsTiling:
    """Plan a reduction of contiguous matrices. The cores share the rows if `in_bands`, else the columns."""
    cores = max(useful_cores(matrices * rows * columns, soc) // matrices, 1)
    widest = MOST_CHUNK if in_bands else min(round_up(divide_up(columns, cores), 2 * REPEAT), MOST_CHUNK)
    chunk = even_tile(columns, widest, BLOCK) if in_bands else widest
    bands = min(max(cores // divide_up(columns, chunk), 1), rows) if in_bands else 1
    return ColumnsTiling(matrices, rows, columns, rows * columns, bands, chunk, reduction)


def block_tiles(rows: int, columns: int, depth: int, soc: Soc) -> CubeTiles:
    """Return tiles of at most `rows` x `columns`, whose operands both stream through L1."""
    rows, columns, depth = (round_up(size, FRACTAL) for size in (rows, columns, min(depth, SUMMED_TERMS)))
    l0 = min(soc.l0a_bytes, soc.l0b_bytes) // (BUFFERS * FLOAT_BYTES)
    return CubeTiles(rows, columns, depth, even_tile(depth, l0 // max(rows, columns)), BUFFERS, BUFFERS)


def counts_of_parts(depth: int, most_terms: int, soc: Soc) -> range:
    """Return the numbers of parts that are worth comparing for a long sum."""
    fewest = divide_up(depth, most_terms)
    return range(fewest, max(fewest, min(fewest + soc.cube_cores, depth // SUMMED_TERMS)) + 1)


@functools.lru_cache(maxsize=1024)
def plan_product(
    matrices: int,
    sizes: tuple[int, int, int],
    strides: tuple[BatchStrides, BatchStrides, BatchStrides],
    soc: Soc,
    in_parts: bool = False,
) -> BatchProductTiling:
    """Plan C = A B, for `sizes` of (rows, columns, depth) and the strides of A, B and C."""
    rows, columns, depth = sizes
    if columns == 1 < rows and strides[1].row == strides[2].row == 1:
        # The cube loads and stores by rows, so a vector is far faster as a row than as a column.
        a, b, c = strides
        swapped = BatchStrides(b.matrix, depth), a.transposed(), BatchStrides(c.matrix, rows)
        return plan_product(matrices, (1, rows, depth), swapped, soc, in_parts)._replace(swaps_operands=True)
    # Where the operands are small, longer tiles spread the cost of each tile's calls.
    floats = min(soc.l0c_bytes // BUFFERS, soc.l1_bytes // BUFFERS // SUMMED_TERMS) // FLOAT_BYTES
    short = min(round_up(min(rows, columns), FRACTAL), CUBE_LINES)
    long = min(2 * CUBE_LINES, floats - short if depth > CUBE_LINES else CUBE_LINES**2 // short)
    limits = (short, long) if rows < columns else (long, short)
    plans = (
        BatchProductTiling(
            matrices,
            *sizes,
            parts,
            *strides,
            False,
            False,
            block_tiles(
                even_tile(rows, min(limits[0], most)), even_tile(columns, min(limits[1], most)), depth, soc
            ),
        )
        for parts in (counts_of_parts(depth, PART_TERMS, soc) if in_parts else (1,))
        for most in (2 * CUBE_LINES, SIDE)
    )

    def cycles(plan: BatchProductTiling) -> float:
        total = plan_columns(matrices, plan.parts, rows * columns, ColumnReduction.TOTAL, soc, False)
        return plan.cycles(soc) + (total.cycles(soc) if plan.parts > 1 else 0)

    return min(plans, key=cycles)
