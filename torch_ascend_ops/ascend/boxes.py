"""Cut a strided, broadcast iteration space into tiles that are boxes."""

import ctypes
import enum
import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from ..core.errors import ArgumentValueError
from .arithmetic import divide_up, round_up
from .structs import I64, U32

MOST_LOOPS = 16
MOST_TERMS = 14
Strides = tuple[int, ...]
TileAxes = Sequence[tuple[int, int]]  # one tensor's (size, stride), innermost first


class ElementType(enum.IntEnum):
    FLOAT32 = 0
    FLOAT16 = 1
    BFLOAT16 = 2
    INT8 = 3
    UINT8 = 4
    INT16 = 5
    INT32 = 6
    INT64 = 7
    COMPLEX32 = 8
    COMPLEX64 = 9

    @property
    def size(self) -> int:
        return (4, 2, 2, 1, 1, 2, 4, 8, 4, 8)[self]


class TileLoops(NamedTuple):
    tiles: I64
    depth: U32
    ragged: U32
    counts: Annotated[tuple[int, ...], ctypes.c_uint32 * MOST_LOOPS]


class Footprint(NamedTuple):
    steps: Annotated[tuple[int, ...], ctypes.c_int64 * MOST_LOOPS]
    span: U32
    ragged_span: U32


class OffsetRule(NamedTuple):
    terms: U32
    divisors: Annotated[tuple[int, ...], ctypes.c_int32 * MOST_TERMS]
    factors: Annotated[tuple[int, ...], ctypes.c_int32 * MOST_TERMS]


class Axis(NamedTuple):
    size: int
    strides: Strides  # one for each tensor


def dense_strides(shape: Sequence[int]) -> Strides:
    """Return the strides of a contiguous tensor, with 0 for each dimension of size 1."""
    return tuple([math.prod(shape[dim + 1 :]) * (size > 1) for dim, size in enumerate(shape)])


def packed_strides(shape: Sequence[int], strides: Strides) -> Strides:
    """Return the strides of a contiguous copy that leaves out the elements which `strides` repeats."""
    return dense_strides([size if stride else 1 for size, stride in zip(shape, strides, strict=True)])


def merged_axes(shape: Sequence[int], *strides: Strides) -> list[Axis]:
    """Return the fewest axes that address the same elements, innermost first. There is at least one."""
    axes: list[Axis] = []
    for size, *steps in reversed(list(zip(shape, *strides, strict=True))):
        if axes and steps == [axes[-1].size * stride for stride in axes[-1].strides]:
            axes[-1] = Axis(axes[-1].size * size, axes[-1].strides)
        elif size > 1:
            axes.append(Axis(size, tuple(steps)))
    return axes or [Axis(1, (0,) * len(strides))]


def offset_rule(axes: TileAxes) -> OffsetRule:
    terms = []
    inner_count, inner_reach = 1, 0
    for size, stride in axes:
        if size > 1:
            if stride != inner_reach:
                terms.append((inner_count, stride - inner_reach))
            inner_count, inner_reach = inner_count * size, stride * size
    return OffsetRule(len(terms), tuple(term[0] for term in terms), tuple(term[1] for term in terms))


def is_run(axes: TileAxes) -> bool:
    """Return whether the elements follow each other in memory."""
    count = 1
    for size, stride in axes:
        if size > 1 and stride != count:
            return False
        count *= size
    return True


def tile_loops(operator: str, counts: Sequence[int], ragged: int) -> TileLoops:
    if len(counts) > MOST_LOOPS:
        raise ArgumentValueError(
            f"{operator}: on Ascend, at most {MOST_LOOPS} dimensions that cannot be merged may lie outside "
            f"one tile; got {len(counts)}"
        )
    return TileLoops(math.prod(counts), len(counts), ragged, tuple(counts))


class Boxes(NamedTuple):
    """A division into tiles. A tile takes the `inner` axes whole, and `chunk` indices of the `cut` axis."""

    inner: tuple[Axis, ...]
    cut: Axis
    chunk: int
    outer: tuple[Axis, ...]

    @property
    def elements(self) -> int:
        return math.prod([axis.size for axis in self.inner], start=self.chunk)

    @property
    def loops(self) -> tuple[Axis, ...]:
        """The loops over tiles. The first is the ragged one, whose last tile may be short."""
        steps = tuple([stride * self.chunk for stride in self.cut.strides])
        return (Axis(divide_up(self.cut.size, self.chunk), steps), *self.outer)

    def tile_axes(self, tensor: int) -> TileAxes:
        axes = [(self.chunk, self.cut.strides[tensor])]
        return [(size, strides[tensor]) for size, strides in self.inner] + axes if self.inner else axes

    def span(self, tensor: int) -> int:
        span = 1 + (self.chunk - 1) * self.cut.strides[tensor]
        for size, strides in self.inner:
            span += (size - 1) * strides[tensor]
        return span

    def footprint(self, tensor: int, loops: Sequence[Axis], element_span: int = 1) -> Footprint:
        """Return the memory that a tensor's tiles cover.

        `element_span` is how far each element of the box reaches, if it is an array itself.
        """
        missing = -self.cut.size % self.chunk
        span = self.span(tensor) + element_span - 1
        steps = tuple([loop.strides[tensor] for loop in loops])
        return Footprint(steps, span, span - missing * self.cut.strides[tensor])


def cut_boxes(axes: Sequence[Axis], most: int, multiple: int) -> Boxes:
    """Cut the axes into nearly equal tiles of at most `most` elements.

    The size is a multiple of `multiple` if that needs no extra tile.
    """
    cut, count = 0, 1
    while cut + 1 < len(axes) and count * axes[cut].size <= most:
        count *= axes[cut].size
        cut += 1
    size = axes[cut].size
    chunk = divide_up(size, divide_up(size, most // count))
    aligned = round_up(chunk, multiple // math.gcd(multiple, count))
    if aligned <= min(size, most // count):
        chunk = aligned
    return Boxes(tuple(axes[:cut]), axes[cut], chunk, tuple(axes[cut + 1 :]))


def balanced_tile(count: int, cores: int, least: int, most: int) -> int:
    """Return a tile size that gives every core the same number of tiles.

    Each core gets a few, so that copies overlap with arithmetic.
    """
    rounds = max(divide_up(count, cores * most), min(4, count // (cores * least)))
    return min(most, max(least, divide_up(count, cores * rounds)))
