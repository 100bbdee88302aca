"""Tiles for the cube product of csrc/ascend/common/cube.h."""

import functools
from typing import NamedTuple

from .arithmetic import BUFFERS, divide_up, round_down, round_up
from .soc import Soc
from .structs import U32

FRACTAL = 16
FLOAT_BYTES = 4
MAX_KEPT_DEPTH = 544  # deeper panels leave L1 too few lines to keep the cube busy
_STREAMED_DEPTH = 256
_STREAMED_LINES = 128
_MAX_KEPT_LINES = 256


class CubeTiles(NamedTuple):
    m: U32
    n: U32
    k: U32
    step: U32
    a_slots: U32
    b_slots: U32

    def transposed(self) -> "CubeTiles":
        return CubeTiles(self.n, self.m, self.k, self.step, self.b_slots, self.a_slots)


def cube_products(soc: Soc) -> float:
    """Return how many float32 products one cube core computes in a cycle."""
    return FRACTAL * FRACTAL * soc.cost("CUBE_DEPTH")


def even_tile(count: int, largest: int, unit: int = FRACTAL) -> int:
    """Return the smallest multiple of `unit` that covers `count` in as few tiles as `largest` allows."""
    return round_up(divide_up(count, divide_up(count, round_down(largest, unit))), unit)


@functools.lru_cache(maxsize=1024)
def plan_cube_tiles(m: int, n: int, k: int, soc: Soc) -> CubeTiles:
    """Plan tiles for C[m, n] = A[m, k] B[k, n].

    If k allows, a panel of B stays in L1 while A streams past it.
    """
    l1, l0c = soc.l1_bytes // FLOAT_BYTES, soc.l0c_bytes // (BUFFERS * FLOAT_BYTES)
    l0 = min(soc.l0a_bytes, soc.l0b_bytes) // (BUFFERS * FLOAT_BYTES)
    if k <= MAX_KEPT_DEPTH:
        depth = round_up(k, FRACTAL)
        columns = even_tile(n, min(l1 // 2 // depth, _MAX_KEPT_LINES))
    else:
        depth, columns = even_tile(k, _STREAMED_DEPTH), even_tile(n, _STREAMED_LINES)
    b_slots = min(BUFFERS, l1 // 2 // (columns * depth))
    rows = even_tile(m, min((l1 // depth - b_slots * columns) // BUFFERS, l0c // columns, l0 // FRACTAL))
    return CubeTiles(rows, columns, depth, even_tile(depth, l0 // max(rows, columns)), BUFFERS, b_slots)
