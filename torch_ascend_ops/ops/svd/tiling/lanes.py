"""The plan for small matrices, one in each vector lane."""

import functools
from typing import NamedTuple

import torch

from ....ascend.arithmetic import divide_up, round_up
from ....ascend.cube import FLOAT_BYTES
from ....ascend.soc import Soc
from ....ascend.structs import F32, I64, U32
from .angles import BANKS, BLOCK, REPEAT, banked_bytes, floor_share, settled_coupling

MOST_COLUMNS = 32
MOST_SWEEPS = 40
_MOST_REPEATS = 255  # of an instruction; a stride has as many blocks at most
_MOST_GATHERED = 255 * REPEAT


class SvdLaneLayout(NamedTuple):
    rows: U32
    columns: U32
    lanes: U32
    odd_start: U32
    pitch: U32
    scratch_floats: U32
    singular: U32

    @property
    def ub_bytes(self) -> int:
        state = (1 + self.rows + self.columns) * self.pitch
        return banked_bytes(self.odd_start, state, self.scratch_floats) + 2 * self.pitch * FLOAT_BYTES


class SvdLanesTiling(NamedTuple):
    layout: SvdLaneLayout
    entries: I64
    wide: U32
    want_vectors: U32
    most_sweeps: U32
    settled: F32
    floor_share: F32


class LanesPlan(NamedTuple):
    tiling: SvdLanesTiling
    cores: int
    ub_bytes: int


def fits_lanes(rows: int, columns: int, soc: Soc) -> bool:
    short, long = sorted((rows, columns))
    return short <= MOST_COLUMNS and _fits(_layout(long, short, BLOCK, True), soc)


@functools.lru_cache(maxsize=1024)
def plan_lanes(
    entries: int, rows: int, columns: int, singular: bool, want_vectors: bool, soc: Soc
) -> LanesPlan:
    """Plan as few groups of lanes for each core as UB allows, all of one size."""
    short, long = sorted((rows, columns))
    layouts = (_layout(long, short, lanes, singular) for lanes in range(BLOCK, 2048 // short, BLOCK))
    fitting = [layout for layout in layouts if _fits(layout, soc)]
    each = divide_up(entries, soc.vector_cores)
    lanes = divide_up(each, divide_up(each, fitting[-1].lanes))
    layout = next(layout for layout in fitting if layout.lanes >= lanes)
    tiling = SvdLanesTiling(
        layout,
        entries,
        rows < columns,
        want_vectors,
        MOST_SWEEPS,
        settled_coupling(long, singular),
        floor_share(short, singular),
    )
    return LanesPlan(tiling, min(divide_up(entries, layout.lanes), soc.vector_cores), layout.ub_bytes)


def _layout(rows: int, columns: int, lanes: int, singular: bool) -> SvdLaneLayout:
    odd_start = _in_step(divide_up(columns, 2) * lanes)
    pitch = odd_start + _in_step(columns // 2 * lanes)
    scratch = max(2 * (1 + rows + columns) * odd_start, 2 * rows * pitch, 3 * round_up(pitch, REPEAT))
    return SvdLaneLayout(rows, columns, lanes, odd_start, pitch, scratch, singular)


def _in_step(floats: int) -> int:
    """Round up so that what follows starts in the same bank, unless that wastes much."""
    padded = round_up(floats, BANKS)
    return padded if 3 * padded <= 4 * floats else floats


def _fits(layout: SvdLaneLayout, soc: Soc) -> bool:
    return (
        layout.ub_bytes <= soc.ub_bytes
        and max(1 + layout.rows + layout.columns, layout.pitch // BLOCK) <= _MOST_REPEATS
        and layout.rows * layout.pitch <= _MOST_GATHERED
    )


def lane_tables(layout: SvdLaneLayout, wide: bool, upper: bool) -> torch.Tensor:
    """Return Gather's offsets from the input to the images, and from the state to the values and vectors."""
    count, rows, pitch = layout.columns, layout.rows, layout.pitch
    lane = torch.arange(layout.lanes, device="cpu")[:, None, None]
    row, column = torch.arange(rows, device="cpu")[:, None], torch.arange(count, device="cpu")
    place = (column & 1) * layout.odd_start + column // 2 * layout.lanes + lane
    if layout.singular:
        element = column * rows + row if wide else row * count + column
    else:
        low, high = torch.minimum(row, column), torch.maximum(row, column)
        element = low * count + high if upper else high * count + low
    inbound = torch.zeros(rows * pitch, dtype=torch.int64, device="cpu")
    inbound[row * pitch + place] = lane * rows * count + element
    image, basis = (1 + row) * pitch + place, (1 + rows + row[:count]) * pitch + place
    vectors = (basis,) if not layout.singular else (basis, image.mT) if wide else (image, basis.mT)
    return (torch.cat([table.flatten() for table in (inbound, place, *vectors)]) * FLOAT_BYTES).int()
