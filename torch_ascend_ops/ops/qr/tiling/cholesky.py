"""The plan of iterated Cholesky QR: csrc/ascend/qr/cholesky."""

import functools
from typing import Any, NamedTuple

from ....ascend import costs
from ....ascend.arithmetic import BUFFERS, divide_up, round_up
from ....ascend.cube import FLOAT_BYTES, CubeTiles, even_tile, plan_cube_tiles
from ....ascend.soc import Soc
from ....ascend.structs import I32, I64, U32
from .blocked import (
    BLOCK_FLOATS,
    CUBE_LINES,
    MOST_CHUNK,
    PART_TERMS,
    SIDE,
    SUMMED_TERMS,
    TILE_FLOATS,
    ColumnReduction,
    ColumnsTiling,
    block_tiles,
    counts_of_parts,
    plan_columns,
    start_cycles,
    streaming_cycles,
    tile_cycles,
)
from .nodes import BLOCK
from .plan import MOST_TREE_COLUMNS, shared_size, workspace_limit

FLAGS = 8  # integers for each matrix
VECTORS = 4

_MOST_COLUMNS_IN_TWO_PASSES = 180
_MOST_FOLD = 16
_PARTS_ALLOWANCE = 2_000_000  # floats
_PERTURBED_ROWS = 4  # for each column
_LAST_RESORT_ROWS = 128
_SPREAD = SIDE * BLOCK


class CholeskyTiling(NamedTuple):
    current_pass: I32  # each launch sets these two
    step: U32
    matrices: I64
    rows: I64
    parts: I64
    columns: U32
    fold: U32
    bands: U32
    chunk: U32
    passes: I32
    want_q: U32
    unknowns: U32
    tiles: CubeTiles

    @property
    def noisy_pass(self) -> int:
        """The pass that may add noise. csrc/ascend/qr/cholesky/perturb.h says why a fit waits."""
        return 1 if self.unknowns else 0

    @property
    def width(self) -> int:
        return self.columns * self.fold

    @property
    def pitch(self) -> int:
        return round_up(self.width, SIDE)

    @property
    def panels(self) -> int:
        return self.pitch // SIDE

    @property
    def gram_tiles(self) -> list[tuple[int, int, int]]:
        """The tiles in the upper part of the Gram matrix: the count, rows and columns of each kind."""
        full, rest = divmod(self.width, CUBE_LINES)
        kinds = (full * (full + 1) // 2, CUBE_LINES, CUBE_LINES), (full, CUBE_LINES, rest), (1, rest, rest)
        return [kind for kind in kinds if all(kind)]

    @property
    def gram_tile_count(self) -> int:
        strips = divide_up(self.width, CUBE_LINES)
        return strips * (strips + 1) // 2

    @property
    def gram_floats(self) -> int:
        return sum(count * rows * columns for count, rows, columns in self.gram_tiles)


class Step(NamedTuple):
    cores: int
    tiling: CholeskyTiling
    ub_bytes: int = 0


class _Method(NamedTuple):
    fold: int
    parts: int  # of the Gram matrix's sum
    bands: int  # of rows, in the product with R⁻¹


class CholeskyPlan(NamedTuple):
    largest: ColumnsTiling
    scale: Step
    gram: Step
    total: ColumnsTiling  # the sum of the parts' Gram matrices, if there are several
    measure: Step
    update: Step
    panel: Step  # a single panel measures and reviews too, in the same UB
    review: Step
    perturb: Step
    apply: Step
    last_resort: Step
    unscale: Step

    @property
    def buffer_floats(self) -> dict[str, int]:
        """The sizes of the buffers in the workspace. Those that a call does not need are left out."""
        t = self.gram.tiling
        square, whole = t.width * t.pitch, t.rows * t.columns
        sizes = {
            "flags": FLAGS,
            "vectors": VECTORS * t.pitch,
            "largest": self.largest.bands * t.columns,
            "parts": t.parts * t.gram_floats,
            "grams": t.gram_floats if t.parts > 1 else 0,
            "sums": SIDE * t.pitch if t.panels > 1 else 0,
            **dict.fromkeys(("factor", "inverse", "total"), square),
            "even": 0 if t.want_q else whole,
            "odd": whole,
        }
        return {name: t.matrices * floats for name, floats in sizes.items() if floats}

    @property
    def workspace_floats(self) -> int:
        return sum(self.buffer_floats.values())

    def for_fit(self, unknowns: int) -> "CholeskyPlan":
        steps: list[Any] = [
            step._replace(tiling=step.tiling._replace(unknowns=unknowns)) if isinstance(step, Step) else step
            for step in self
        ]
        return CholeskyPlan(*steps)

    def cycles(self, soc: Soc) -> float:
        """Estimate the cycles for a matrix whose condition number is 1000."""
        t = self.gram.tiling
        passes = 2 if t.columns <= _MOST_COLUMNS_IN_TWO_PASSES else 3
        floats, waves = t.matrices * t.rows * t.columns, divide_up(t.matrices, soc.vector_cores)
        from_memory = floats * FLOAT_BYTES / soc.memory_bytes_per_second * soc.megahertz * 1e6
        scaling = 2 * self.largest.cycles(soc) + from_memory
        blocks = t.panels * (t.panels + 1) // 2
        # With one panel, the two checks are part of the panel's launch.
        check_start = start_cycles(self.measure.cores, soc) if t.panels > 1 else soc.cost("COPY_LATENCY")
        check = check_start + waves * (3000 + 700 * blocks)
        apply = _apply_cycles(self.apply, soc)
        one_pass = _gram_cycles(t, soc) + check + _factor_cycles(self.panel, self.update, soc)
        steps = [self.gram, self.apply, *t.panels * [self.panel], *(t.panels - 1) * [self.update]]
        skipped = 2 * check_start + sum(start_cycles(step.cores, soc) for step in steps)
        skipped += (t.parts > 1) * start_cycles(self.total.cores(soc), soc)
        ending = streaming_cycles(
            t.matrices * t.columns**2, t.matrices * t.panels**2, self.unscale.cores, soc
        )
        applied = passes - (not t.want_q) + 2 * (passes > 2)  # a refinement is two more products
        return (
            scaling + passes * one_pass + applied * apply + 3 * check + (t.passes - passes) * skipped + ending
        )


def most_passes(rows: int, columns: int) -> int:
    """Return how many passes the launches allow.

    That is at least one more than any matrix that we found. A pass gains less with many columns, and noise
    separates the dependent columns of a square matrix far less than those of a tall one.
    """
    return 5 if rows >= 2 * columns and columns <= 256 else 7


@functools.lru_cache(maxsize=1024)
def plan_cholesky(matrices: int, rows: int, columns: int, want_q: bool, soc: Soc) -> CholeskyPlan:
    """Plan the QR of matrices that have at least as many rows as columns."""
    method = _fastest_method(shared_size(matrices), shared_size(rows), columns, want_q, soc)
    return _plan(_tiling(matrices, rows, columns, method.fold, want_q, soc), method, soc)


@functools.lru_cache(maxsize=1024)
def _fastest_method(matrices: int, rows: int, columns: int, want_q: bool, soc: Soc) -> _Method:
    """Search by the estimates. That takes a millisecond, so similar sizes share the result."""

    def fastest(fold: int) -> tuple[float, _Method]:
        t = _tiling(matrices, rows, columns, fold, want_q, soc)
        parts = min(_counts_of_parts(t, soc), key=lambda parts: _gram_cycles(t._replace(parts=parts), soc))
        share = divide_up(soc.cube_cores, matrices)
        counts = max(share // 2, 1), max(share - 1, 1), share, 2 * share, 4 * share
        bands = min(counts, key=lambda bands: _apply_cycles(_plan_apply(t, bands, soc), soc))
        return _plan(t, _Method(fold, parts, bands), soc).cycles(soc), _Method(fold, parts, bands)

    most = min(max(SIDE // columns, 1), _MOST_FOLD, rows)
    return min(map(fastest, {most, max(most * 3 // 4, 1), max(most // 2, 1)}))[1]


def _tiling(matrices: int, rows: int, columns: int, fold: int, want_q: bool, soc: Soc) -> CholeskyTiling:
    """Return what all steps share. `_plan` adds the rest."""
    side, passes = min(columns * fold, CUBE_LINES), most_passes(rows, columns)
    tiles = block_tiles(side, side, rows // fold, soc)
    return CholeskyTiling(0, 0, matrices, rows, 1, columns, fold, 0, 0, passes, want_q, 0, tiles)


def _counts_of_parts(t: CholeskyTiling, soc: Soc) -> range:
    # The bounds grow with the columns, so wide parts may be longer. That keeps them smaller than the input.
    counts = counts_of_parts(t.rows // t.fold, max(PART_TERMS, 4 * t.columns), soc)
    # Further parts may take half the size of the input, and a fixed allowance.
    room = t.rows * t.columns // 2 + _PARTS_ALLOWANCE // t.matrices
    if t.columns <= MOST_TREE_COLUMNS:  # over the limit, the far slower tree would be chosen
        others = (1 if t.want_q else 2) * t.rows * t.columns + (4 * t.width + 2 * SIDE) * t.pitch
        room = min(room, workspace_limit(t.matrices, t.rows, t.columns) // t.matrices - others)
    return counts[: max(room // t.gram_floats + 1 - counts.start, 1)]


def _plan(t: CholeskyTiling, method: _Method, soc: Soc) -> CholeskyPlan:
    matrices, rows, columns, counts = t.matrices, t.rows, t.columns, _counts_of_parts(t, soc)
    largest = plan_columns(matrices, rows, columns, ColumnReduction.LARGEST_MAGNITUDE, soc, True)
    parts = min(max(method.parts, counts[0]), counts[-1])
    t = t._replace(parts=parts, bands=largest.bands, chunk=largest.chunk)
    pitch, panels = t.pitch, t.panels

    def on_vectors(items: int, floats: int) -> Step:
        return Step(min(items, soc.vector_cores), t, FLOAT_BYTES * floats)

    perturbed = divide_up(min(rows, max(_PERTURBED_ROWS * columns, SIDE)), SIDE) * panels
    streamed = _LAST_RESORT_ROWS * (3 * SIDE + 2 * BLOCK) + 2 * SIDE + 2 * round_up(columns, BLOCK)
    return CholeskyPlan(
        largest,
        on_vectors(
            largest.items, largest.ub_bytes // FLOAT_BYTES + (3 + BUFFERS) * TILE_FLOATS + 2 * MOST_CHUNK
        ),
        Step(_gram_cores(t, soc), t),
        _plan_total(t, soc),
        on_vectors(matrices, (BUFFERS + 1) * BLOCK_FLOATS + 2 * pitch + _SPREAD + 4 * SIDE),
        Step(min(matrices * panels, soc.cube_cores), t._replace(tiles=block_tiles(SIDE, SIDE, pitch, soc))),
        on_vectors(matrices * panels, 5 * BLOCK_FLOATS + 4 * SIDE + BLOCK + _SPREAD),
        on_vectors(matrices, (BUFFERS + 1) * BLOCK_FLOATS + 3 * pitch + BLOCK + _SPREAD + 3 * SIDE),
        on_vectors(matrices * perturbed, 3 * BLOCK_FLOATS + 2 * SIDE),
        _plan_apply(t, method.bands, soc),
        on_vectors(matrices, streamed),
        on_vectors(matrices * panels * min(panels, 2), BLOCK_FLOATS + SIDE),
    )


def _plan_total(t: CholeskyTiling, soc: Soc) -> ColumnsTiling:
    return plan_columns(t.matrices, t.parts, t.gram_floats, ColumnReduction.TOTAL, soc, False)


def _plan_apply(t: CholeskyTiling, most_bands: int, soc: Soc) -> Step:
    rows = t.rows // t.fold
    bands = max(min(most_bands, rows // SIDE), 1)
    # Narrower tiles skip more of the triangle's zeros.
    tiles = plan_cube_tiles(divide_up(rows, bands), even_tile(t.width, CUBE_LINES), t.width, soc)
    return Step(min(t.matrices * bands, soc.cube_cores), t._replace(bands=bands, tiles=tiles))


def _gram_cores(t: CholeskyTiling, soc: Soc) -> int:
    return min(t.matrices * t.parts * t.gram_tile_count, soc.cube_cores)


def _gram_cycles(t: CholeskyTiling, soc: Soc) -> float:
    depth, cores, tiles = divide_up(t.rows // t.fold, t.parts), _gram_cores(t, soc), t.gram_tile_count
    loads = 1 if tiles == 1 else 2
    each = [(count, tile_cycles(m, n, depth, loads * depth, soc)) for count, m, n in t.gram_tiles]
    # A core takes consecutive tiles: whole sets of them, and at worst the largest ones of the next set.
    sets, rest = divmod(divide_up(t.matrices * t.parts * tiles, cores), tiles)
    total = _plan_total(t, soc).cycles(soc) if t.parts > 1 else 0
    one_set, largest = sum(count * cycles for count, cycles in each), max(cycles for _, cycles in each)
    return start_cycles(cores, soc) + sets * one_set + rest * largest + total


def _factor_cycles(panel: Step, update: Step, soc: Soc) -> float:
    t = panel.tiling
    items, side = t.matrices * t.panels, t.columns / t.panels
    row = 7 * soc.cost("VECTOR_START_UP") + side * soc.cost("MULTIPLY_ADD_REPEAT")
    eliminations = divide_up(items, panel.cores) * (side * row + 6 * soc.cost("COPY_LATENCY"))
    depth = max(t.columns // 2, SUMMED_TERMS // 2)
    sums = divide_up(items, update.cores) * 2 * depth * costs.FRACTAL_ROW
    return t.panels * (start_cycles(panel.cores, soc) + eliminations) + (t.panels - 1) * (
        start_cycles(update.cores, soc) + sums
    )


def _apply_cycles(step: Step, soc: Soc) -> float:
    t, tiles = step.tiling, step.tiling.tiles
    ends = [min(first + tiles.n, t.width) for first in range(0, t.width, tiles.n)]
    row = sum(tile_cycles(tiles.m, tiles.n, end, tiles.m, soc) for end in ends) / tiles.m
    band = divide_up(t.rows // t.fold, t.bands) * row + 4 * soc.cost("COPY_LATENCY")
    return start_cycles(step.cores, soc) + divide_up(t.matrices * t.bands, step.cores) * band
