"""The nodes of one level of tsqr's tree: their columns in UB, and their rows on the cube."""

import math
from typing import NamedTuple

from ....ascend.arithmetic import BLOCK_BYTES, REPEAT_BYTES, divide_up, round_up
from ....ascend.cube import FLOAT_BYTES, FRACTAL, CubeTiles, cube_products, plan_cube_tiles
from ....ascend.soc import Soc
from ....ascend.structs import I64, U32

BLOCK = BLOCK_BYTES // FLOAT_BYTES
REPEAT = REPEAT_BYTES // FLOAT_BYTES
STAGE = 2048  # floats in a buffer of a queue

_TRAILER_VALUES = 4
_LEAST_PRODUCTS = 1 << 18  # the fewest products that are worth a band of their own


class TsqrLevel(NamedTuple):
    matrices: I64
    rows: I64
    nodes: I64
    columns: U32
    children: U32
    siblings: U32

    @property
    def node_rows(self) -> int:
        return divide_up(self.rows, self.nodes)

    @property
    def rank(self) -> int:
        return min(self.node_rows, self.columns)

    @property
    def floats(self) -> int:
        return self.matrices * self.rows * self.columns


class Bands(NamedTuple):
    rows: int
    tiles: CubeTiles
    cores: int


def launch_cycles(soc: Soc) -> float:
    """Return the device's cycles for a launch that wakes half of the cores."""
    return soc.launch_seconds(soc.vector_cores // 2) * soc.megahertz * 1e6


def column_pitch(height: int, lanes: int) -> int:
    return height + _TRAILER_VALUES * max(lanes, BLOCK)


def plan_bands(nodes: int, rows: int, columns: int, depth: int, soc: Soc) -> Bands:
    """Plan a product of `rows` by `columns` in each node.

    The rows are cut into bands until the cores have equal shares.
    """
    bands = soc.cube_cores // math.gcd(nodes, soc.cube_cores) if nodes < 8 * soc.cube_cores else 1
    fewest = min(_LEAST_PRODUCTS // (columns * depth), 2 * REPEAT)
    band_rows = round_up(max(divide_up(rows, bands), fewest), FRACTAL)
    tiles = plan_cube_tiles(min(band_rows, rows), columns, depth, soc)
    return Bands(band_rows, tiles, min(nodes * divide_up(rows, band_rows), soc.cube_cores))


def product_cycles(rows: int, columns: int, depth: int, cores: int, soc: Soc) -> float:
    """Estimate the cycles of a product on the cube. `rows` counts the rows of all nodes."""
    row_cycles = max(depth, 32) / 8 + columns * depth / cube_products(soc)
    return launch_cycles(soc) + rows * row_cycles / cores
