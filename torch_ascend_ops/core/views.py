"""Tensors as a plan sees them: a layout within one of the call's buffers, and no data."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch

Sizes = tuple[int, ...]


def strides_in_order(shape: Sequence[int], order: Iterable[int]) -> Sizes:
    """Return the strides of a tensor without gaps.

    `order` lists its dimensions, outermost in memory first.
    """
    strides, step = [0] * len(shape), 1
    for dim in reversed([*order]):
        strides[dim] = step
        step *= shape[dim] or 1
    return tuple(strides)


def contiguous_strides(shape: Sequence[int]) -> Sizes:
    return strides_in_order(shape, range(len(shape)))


def memory_order(strides: Sequence[int]) -> Sizes:
    return tuple(sorted(range(len(strides)), key=strides.__getitem__, reverse=True))


class View(NamedTuple):
    buffer: int
    offset: int  # in bytes
    dtype: torch.dtype
    shape: Sizes
    strides: Sizes

    @property
    def numel(self) -> int:
        return math.prod(self.shape)

    @property
    def extent(self) -> int:
        """The number of elements from the view's first to its last, gaps included."""
        return 1 + sum((size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True))

    @property
    def is_contiguous(self) -> bool:
        step = 1
        for size, stride in zip(self.shape[::-1], self.strides[::-1], strict=True):
            if size != 1 and stride != step:
                return False
            step *= size
        return True

    def as_strided(self, shape: Sizes, strides: Sizes, skipped: int = 0) -> "View":
        return View(self.buffer, self.offset + skipped * self.dtype.itemsize, self.dtype, shape, strides)

    def flat(self, start: int, count: int) -> "View":
        return self.as_strided((count,), (1,), start)

    def narrow(self, dim: int, start: int, most: int) -> "View":
        """Return at most `most` indices of `dim` from `start`. Like a slice, it stops at the end."""
        if start == 0 and most >= self.shape[dim]:
            return self
        shape = list(self.shape)
        shape[dim] = min(most, shape[dim] - start)
        return self.as_strided(tuple(shape), self.strides, start * self.strides[dim])

    def permute(self, order: Sequence[int]) -> "View":
        """Reorder the dimensions. Missing leading ones are added first, as in broadcasting."""
        missing = len(order) - len(self.shape)
        shape, strides = (1,) * missing + self.shape, (0,) * missing + self.strides
        return self.as_strided(tuple([shape[dim] for dim in order]), tuple([strides[dim] for dim in order]))

    def frames(self, size: int, hop: int) -> "View":
        """Return frames of the last dimension, as `Tensor.unfold` does."""
        count, step = 1 + (self.shape[-1] - size) // hop, self.strides[-1]
        return self.as_strided((*self.shape[:-1], count, size), (*self.strides[:-1], hop * step, step))

    def parts(self) -> "View":
        """Return the real view, as `torch.view_as_real` does. A real view is returned unchanged."""
        if not self.dtype.is_complex:
            return self
        strides = (*[2 * stride for stride in self.strides], 1)
        return View(self.buffer, self.offset, self.dtype.to_real(), (*self.shape, 2), strides)

    def within(self, buffer: torch.Tensor) -> torch.Tensor:
        base = buffer if buffer.dtype == self.dtype else torch.view_as_real(buffer)
        return base.as_strided(
            self.shape, self.strides, base.storage_offset() + self.offset // self.dtype.itemsize
        )
