"""Predict the strides of PyTorch's results, on which `view` and compiled code rely."""

from collections.abc import Iterable, Sequence

import torch

from ...core.views import Sizes, memory_order, strides_in_order
from ..fft.axes import Kind

Order = tuple[int, ...]  # dimensions, outermost in memory first

_HAS_MKL = torch.backends.mkl.is_available()


def _lies_in(order: Iterable[int], shape: Sequence[int], strides: Sequence[int]) -> bool:
    expected = strides_in_order(shape, order)
    return all(size < 2 or a == b for size, a, b in zip(shape, strides, expected, strict=True))


def is_dense(shape: Sequence[int], strides: Sequence[int]) -> bool:
    """Return whether a layout has no gaps or overlaps, in some order of the dimensions."""
    return _lies_in(memory_order(strides), shape, strides)


def _shared_order(shape: Sizes, operands: Sequence[Sizes]) -> Order:
    """Return TensorIterator's order of the dimensions.

    Two dimensions are ordered by the first operand that moves along both.
    """

    def comparison(inner: int, outer: int) -> int:
        for strides in operands:
            if strides[inner] and strides[outer]:
                if strides[inner] != strides[outer]:
                    return strides[inner] - strides[outer]
                if shape[inner] > shape[outer]:
                    return 1
        return 0

    # This insertion sort skips undecided pairs, so no library sort gives the same order.
    dims = list(reversed(range(len(shape))))
    for place in range(1, len(dims)):
        for earlier in reversed(range(place)):
            verdict = comparison(dims[earlier], dims[place])
            if verdict < 0:
                break
            if verdict > 0:
                dims[earlier], dims[place], place = dims[place], dims[earlier], earlier
    return tuple(reversed(dims))


def _after_cast(shape: Sizes, strides: Sizes) -> Sizes:
    return strides if is_dense(shape, strides) else strides_in_order(shape, _shared_order(shape, [strides]))


def elementwise_strides(shape: Sizes, *operands: tuple[Sizes, Sizes, bool]) -> Sizes:
    """Return the strides of PyTorch's elementwise result.

    Each operand is given as its shape, its strides, and whether it is cast first.
    """
    rank = len(shape)
    layouts = [(own, _after_cast(own, strides) if cast else strides) for own, strides, cast in operands]
    if all(own == shape for own, _ in layouts):
        for order in (tuple(range(rank)), *[(0, 2, 3, 1)] * (rank == 4)):
            if all(_lies_in(order, *layout) for layout in layouts):
                return strides_in_order(shape, order)
        if is_dense(*layouts[0]) and all(layout == layouts[0] for layout in layouts):
            return layouts[0][1]
    broadcast = [
        (0,) * (rank - len(own))
        + tuple(s * (a == b) for s, a, b in zip(strides, own, shape[rank - len(own) :], strict=True))
        for own, strides in layouts
    ]
    return strides_in_order(shape, _shared_order(shape, broadcast))


def transform_order(shape: Sizes, strides: Sizes, dims: Sequence[int], kind: Kind, on_cpu: bool) -> Order:
    """Return the memory order of PyTorch's transform.

    MKL writes one signal after another, in the order in which the input holds them.
    """
    if not (on_cpu and _HAS_MKL):
        return tuple(range(len(shape)))
    if kind == Kind.FROM_HALF and len(dims) > 1:
        between = transform_order(shape, strides, dims[:-1], Kind.BACKWARD, on_cpu)
        strides, dims = strides_in_order(shape, between), dims[-1:]
    # Order the batch dimensions as std::partition does, because that decides between equal strides.
    count = len(shape) - len(dims)
    from_the_end = [dim for dim in range(count, len(shape)) if dim not in dims]
    batch = [from_the_end.pop() if dim in dims else dim for dim in range(count)]
    sorted_dims, last = (dims[:-1], dims[-1:]) if kind.is_half else (dims, ())
    return tuple(
        dim for part in (batch, sorted_dims, last) for dim in sorted(part, key=lambda d: -strides[d])
    )
