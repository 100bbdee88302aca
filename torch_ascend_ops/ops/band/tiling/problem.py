"""The input and the output of ssbmv's planners."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

from ....ascend.boxes import Axis, ElementType, Strides, dense_strides, merged_axes, packed_strides
from ....ascend.structs import I64, U32

A, X, Y, OUT = range(4)
LEAST_TERMS = 4096  # the fewest stored elements that make another core worth starting


class BandShape(NamedTuple):
    n: I64
    diagonals: I64
    diagonal_stride: I64
    column_stride: I64
    upper: U32
    type: U32


class Problem(NamedTuple):
    """One call of ssbmv.

    `strides` holds those of a, x and y, broadcast to the batch. They are all 0 for an absent y.
    """

    batch: tuple[int, ...]
    n: int
    diagonals: int  # at most n
    upper: bool
    element: ElementType
    strides: tuple[Strides, ...]
    packed: frozenset[int] = frozenset()  # the operands that are copied first

    @property
    def entries(self) -> int:
        return math.prod(self.batch)

    @property
    def band(self) -> BandShape:
        diagonal_stride, column_stride = self.strides[A][-2:]
        return BandShape(self.n, self.diagonals, diagonal_stride, column_stride, self.upper, self.element)

    @property
    def batch_axes(self) -> list[Axis]:
        strides = (*self.strides, dense_strides((*self.batch, self.n)))
        return merged_axes(self.batch, *(steps[: len(self.batch)] for steps in strides))

    def entry_shape(self, operand: int) -> tuple[int, ...]:
        return (self.diagonals, self.n) if operand == A else (self.n,)

    def with_packed(self, operands: Collection[int]) -> "Problem":
        """Return the problem after `operands` are copied.

        A copy holds whole entries, but a repeated entry only once.
        """
        strides = list(self.strides)
        for operand in operands:
            entry = self.entry_shape(operand)
            whole = (*strides[operand][: len(self.batch)], *[1] * len(entry))
            strides[operand] = packed_strides((*self.batch, *entry), whole)
        return self._replace(strides=tuple(strides), packed=self.packed.union(operands))


class SsbmvPlan(NamedTuple):
    kernel: str
    cores: int
    ub_bytes: int
    packed: frozenset[int]
    tiling: Any  # has the fields alpha and beta, which the plan leaves to its user
