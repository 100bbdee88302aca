"""The plan of block Jacobi for square matrices: its blocks, and its launches on the vector cores."""

import functools
from typing import NamedTuple

import torch

from ....ascend.arithmetic import BLOCK_BYTES, divide_up, round_up
from ....ascend.cube import FLOAT_BYTES
from ....ascend.soc import Soc
from ....ascend.structs import F32, I64, U32
from .angles import BANKS, BLOCK, REPEAT, banked_bytes, floor_share, settled_coupling
from .cores import useful_cores

RECORD_WORDS = 64
_LARGEST_BLOCK = 32
_TILE = REPEAT
_BAND_FLOATS = 8192
_LONGEST_PIECE = 8192


class SvdTilesTiling(NamedTuple):
    entries: I64
    size: U32
    padded_size: U32
    triangle: U32
    floor_share: F32


class SvdPairsTiling(NamedTuple):
    entries: I64
    pairs: U32
    block: U32
    singular: U32
    settled: F32
    sweep: U32
    whole: U32


class SvdValuesTiling(NamedTuple):
    entries: I64
    size: U32
    padded_size: U32
    band_rows: U32
    singular: U32
    most_sweeps: U32
    want_vectors: U32


class SvdOrientTiling(NamedTuple):
    rows: I64
    length: I64
    piece: U32
    partner_length: U32
    corrects: U32


class Step(NamedTuple):
    """One launch on the vector cores."""

    kernel: str
    cores: int
    tiling: tuple[object, ...]
    ub_bytes: int


class BlocksPlan(NamedTuple):
    block: int  # the vectors in a block
    pairs: int  # of blocks
    sweeps: int
    scale: Step
    start: Step
    solve: Step
    pairs_tiling: SvdPairsTiling
    values: Step
    sort: Step

    @property
    def rounds(self) -> int:
        return 2 * self.pairs - 1

    def solve_at(self, sweep: int, round_: int) -> Step:
        return self.solve._replace(tiling=self.pairs_tiling._replace(sweep=sweep, whole=round_ == 0))


@functools.lru_cache(maxsize=1024)
def plan_blocks(
    entries: int, size: int, singular: bool, upper: bool, want_vectors: bool, soc: Soc
) -> BlocksPlan:
    def step(kernel: str, items: int, tiling: tuple[object, ...], ub_bytes: int) -> Step:
        return Step(kernel, min(entries * items, soc.vector_cores), tiling, ub_bytes)

    pairs = divide_up(size, 2 * _LARGEST_BLOCK)
    block = round_up(divide_up(size, 2 * pairs), BLOCK // 2)
    padded = 2 * pairs * block
    tiles = SvdTilesTiling(entries, size, padded, 0 if singular else 1 + upper, floor_share(size, singular))
    tile_bytes = _TILE * _TILE * FLOAT_BYTES

    solve = SvdPairsTiling(entries, pairs, block, singular, settled_coupling(size, singular), 0, True)
    sweeps = most_sweeps(size)

    row = round_up(size, REPEAT)
    # Waking a core takes as long as a few rows do.
    band = min(_BAND_FLOATS // row, REPEAT, max(divide_up(entries * size, soc.vector_cores), BLOCK))
    values = SvdValuesTiling(entries, size, padded, band, singular, sweeps, want_vectors)
    bands = divide_up(size, band)
    return BlocksPlan(
        block,
        pairs,
        sweeps,
        step("svd_scale", 1, tiles, 5 * tile_bytes + (RECORD_WORDS + BLOCK) * FLOAT_BYTES),
        step(
            "svd_start",
            divide_up(padded, _TILE) * divide_up(size, _TILE),
            tiles._replace(triangle=0),
            4 * tile_bytes,
        ),
        step("svd_pairs", pairs, solve, _pairs_bytes()),
        solve,
        step("svd_values", bands, values, (2 * band * row + RECORD_WORDS + 2 * REPEAT) * FLOAT_BYTES),
        step("svd_sort", bands, values, (row + band * (row + BLOCK)) * FLOAT_BYTES),
    )


def most_sweeps(size: int) -> int:
    """Return about twice the sweeps that clusters of values need. Each unused sweep costs empty launches."""
    return 10 + 2 * (size - 1).bit_length()


def _pairs_bytes() -> int:
    slots, pitch = 3 * _LARGEST_BLOCK, BANKS + BLOCK
    buffers = slots * pitch, slots * pitch, REPEAT * pitch, slots * BLOCK, REPEAT * BLOCK
    return banked_bytes(_LARGEST_BLOCK * BLOCK, *buffers) + BLOCK_BYTES


def plan_orient(rows: int, length: int, partner_length: int, corrects: bool, soc: Soc) -> Step:
    piece = min(round_up(length, REPEAT), _LONGEST_PIECE)
    tiling = SvdOrientTiling(rows, length, piece, partner_length, corrects)
    cores = useful_cores(rows * (2 * soc.cost("COPY_LATENCY") + length / 2), min(rows, soc.vector_cores), soc)
    return Step("svd_orient", cores, tiling, (3 * piece + BLOCK) * FLOAT_BYTES)


def tile_tables(upper: bool) -> torch.Tensor:
    """Return Gather's offsets that transpose a tile, and those that mirror one of its triangles."""
    straight = torch.arange(_TILE * _TILE, dtype=torch.int32, device="cpu").view(_TILE, _TILE) * FLOAT_BYTES
    mirrored = straight.minimum(straight.T) if upper else straight.maximum(straight.T)
    return torch.stack([straight.T, mirrored])
