"""The plan of a batch of matrix products on the cube."""

from typing import NamedTuple

from ....ascend import costs
from ....ascend.arithmetic import divide_up
from ....ascend.cube import FLOAT_BYTES, CubeTiles, cube_products, even_tile, plan_cube_tiles
from ....ascend.soc import Soc
from ....ascend.structs import I32, I64, U32
from ....core.views import View
from .cores import useful_cores

_LARGEST_BAND = 256
_SMALLEST_BAND = 64


class SvdOperand(NamedTuple):
    entry_stride: I64
    group_stride: I64
    row_stride: U32
    column_stride: U32


class SvdProductTiling(NamedTuple):
    a: SvdOperand
    b: SvdOperand
    c: SvdOperand
    entries: I64
    rows: I64
    columns: I64
    depth: U32
    groups: U32
    band_rows: U32
    band_columns: U32
    sweep: I32
    moves: U32
    tiles: CubeTiles


class ProductPlan(NamedTuple):
    tiling: SvdProductTiling
    cores: int


def plan_product(
    a: View, b: View, c: View, soc: Soc, band_rows: int | None = None, likelihood: float = 1.0
) -> ProductPlan:
    """Plan c = a @ b for views of shape [entries, groups, rows, columns].

    `band_rows` fixes the height of a work item. A lower `likelihood` of having work means fewer cores.
    """
    entries, groups, rows, columns = c.shape
    depth, side = a.shape[-1], _LARGEST_BAND
    copied = (a.numel + b.numel + c.numel) * FLOAT_BYTES
    cycles = c.numel * depth / cube_products(soc) + copied / costs.CUBE_COPY_BYTES
    cycles += entries * groups * soc.cost("COPY_LATENCY")
    cores = useful_cores(likelihood * cycles, soc.cube_cores, soc)
    while True:
        height, width = band_rows or even_tile(rows, side), even_tile(columns, side)
        items = entries * groups * divide_up(rows, height) * divide_up(columns, width)
        if items >= cores or side == _SMALLEST_BAND:
            break
        side //= 2
    tiling = SvdProductTiling(
        SvdOperand(*a.strides),
        SvdOperand(*b.strides),
        SvdOperand(*c.strides),
        *(entries, rows, columns, depth, groups, height, width),
        sweep=-1,
        moves=False,
        tiles=plan_cube_tiles(height, width, depth, soc),
    )
    return ProductPlan(tiling, divide_up(items, divide_up(items, cores)))
