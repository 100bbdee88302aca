"""The checked form of every transform: a kind, and a length for each transformed dimension."""

import enum
import math
from collections.abc import Sequence
from typing import NamedTuple

from ...core.views import View, memory_order


class Kind(enum.IntEnum):
    """The kind of a transform, as in csrc/cpu/fft/job.h.

    A half spectrum is cut along the last of the transformed dimensions.
    """

    FORWARD = 0
    BACKWARD = 1
    TO_HALF = 2
    FROM_HALF = 3

    @property
    def is_forward(self) -> bool:
        return self in (Kind.FORWARD, Kind.TO_HALF)

    @property
    def is_half(self) -> bool:
        return self in (Kind.TO_HALF, Kind.FROM_HALF)


class Axis(NamedTuple):
    """A transform along one dimension."""

    kind: Kind
    dim: int
    n: int
    scale: float

    @property
    def inputs(self) -> int:
        return self.n // 2 + 1 if self.kind == Kind.FROM_HALF else self.n

    @property
    def outputs(self) -> int:
        return self.n // 2 + 1 if self.kind == Kind.TO_HALF else self.n


class Axes(NamedTuple):
    kind: Kind
    lengths: Sequence[int]
    dims: Sequence[int]  # counted from the front
    norm: str | None

    def scale(self, n: int) -> float:
        """Return the factor for one dimension of length n. `norm` names the direction that divides by n."""
        if self.norm == "ortho":
            return 1 / math.sqrt(n)
        return 1 / n if (self.norm == "forward") == self.kind.is_forward else 1.0

    def one_by_one(self) -> list[Axis]:
        """Return the axes in the order to run them: a real input's first, and a real output's last."""
        kind = Kind.FORWARD if self.kind.is_forward else Kind.BACKWARD
        axes = [Axis(kind, dim, n, self.scale(n)) for dim, n in zip(self.dims, self.lengths, strict=True)]
        real = [axes.pop()._replace(kind=self.kind)] if self.kind.is_half else []
        axes.sort(reverse=self.kind != Kind.FROM_HALF)
        return real + axes if self.kind.is_forward else axes + real

    def on_views(self, x: View, out: View) -> tuple[View, View, list[Axis]]:
        """Return `x` trimmed, `out` and the axes, with the dimensions ordered so that `out` is contiguous."""
        axes = self
        if not self.dims:
            x, out = (view.permute(range(len(view.shape) + 1)) for view in (x, out))
            axes = self._replace(lengths=(1,), dims=(0,))
        if not out.is_contiguous:
            order = memory_order(out.strides)
            x, out = x.permute(order), out.permute(order)
            axes = axes._replace(dims=[order.index(dim) for dim in axes.dims])
        steps = axes.one_by_one()
        for axis in steps:
            x = x.narrow(axis.dim, 0, axis.inputs)
        return x, out, steps
