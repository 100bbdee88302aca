"""The program of one call on a back end with our kernels: copies, then launches, then copies."""

import contextlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import torch

from .backend import Call, in_python
from .views import Sizes, View, contiguous_strides

MOST_DIMS = 8  # the most dimensions that an NPU's built-in operators take
_WORKSPACE_ALIGNMENT = 128  # floats; an NPU copies fastest from multiples of 512 bytes


class Allocation(NamedTuple):
    shape: Sizes
    strides: Sizes
    dtype: torch.dtype

    def on(self, device: torch.device) -> tuple[Callable[..., torch.Tensor], tuple[Any, ...], dict[str, Any]]:
        """Return a function that allocates the tensor, with its arguments and keywords."""
        options = {"dtype": self.dtype, "device": device}
        # The faster call in torch_npu.
        if device.type == "npu" and self.strides == contiguous_strides(self.shape):
            return torch.empty, (), {"size": self.shape, **options}
        return torch.empty_strided, (self.shape, self.strides), options


class Constant(NamedTuple):
    """The CPU tensor `build(*arguments)`."""

    build: Callable[..., torch.Tensor]
    arguments: tuple[Hashable, ...]

    def __repr__(self) -> str:
        return f"{self.build.__name__}{self.arguments}"


class Copy(NamedTuple):
    """A copy that PyTorch makes, for a layout or a dtype that a kernel cannot read or write."""

    source: View
    target: View

    def run(self, buffers: Sequence[Any]) -> None:
        _copy(*(view.within(buffers[view.buffer]) for view in self))


def _copy(source: torch.Tensor, target: torch.Tensor) -> None:
    """Copy in pieces if an NPU's own copy would refuse so many dimensions."""
    if target.is_cpu or target.dim() <= MOST_DIMS:
        target.copy_(source)
    elif source.shape == target.shape and source.is_contiguous() and target.is_contiguous():
        target.view(-1).copy_(source.view(-1))
    else:
        shortest = min(range(target.dim()), key=target.size)
        for pair in zip(source.expand_as(target).unbind(shortest), target.unbind(shortest), strict=True):
            _copy(*pair)


class Launch(NamedTuple):
    """Launches of one kernel on the same memory, one for each entry of `cores`.

    csrc/calls reads the first four fields.
    """

    kernel: str
    cores: tuple[int, ...]
    descriptions: bytes  # one part for each launch, all of equal size
    memory: tuple[View | None, ...]
    reads: int = 0  # the number of leading views that the kernel does not write
    ub_bytes: int = 0  # the bytes of UB that the plan expects an Ascend kernel to allocate


class Program:
    def __init__(self, call: Call) -> None:
        self.buffers: list[int | Allocation | Constant] = []  # a number is an argument's position
        self.before: list[Copy] = []
        self.launches: list[Launch] = []
        self.after: list[Copy] = []
        self.workspace_floats = 0
        self._workspace = self._workspace_top = 0
        self.outputs = [
            self.temporary(tuple(shape), dtype, strides) for shape, dtype, strides in call.outputs
        ]
        self.operands = [
            self._add(position, x.dtype, tuple(x.shape), x.stride()) if isinstance(x, torch.Tensor) else x
            for position, x in enumerate(call.operands)
        ]

    def _add(
        self, buffer: int | Allocation | Constant, dtype: torch.dtype, shape: Sizes, strides: Sizes
    ) -> View:
        self.buffers.append(buffer)
        return View(len(self.buffers) - 1, 0, dtype, shape, strides)

    def temporary(self, shape: Sizes, dtype: torch.dtype, strides: Sizes | None = None) -> View:
        strides = strides or contiguous_strides(shape)
        return self._add(Allocation(shape, strides, dtype), dtype, shape, strides)

    def workspace(self, floats: int) -> View:
        """Return flat scratch memory for kernels. All of a call's workspace is one allocation."""
        if not self.workspace_floats:
            self._workspace = self.temporary((floats,), torch.float32).buffer
        start = -(-self._workspace_top // _WORKSPACE_ALIGNMENT) * _WORKSPACE_ALIGNMENT
        self._workspace_top = start + floats
        self.workspace_floats = max(self.workspace_floats, self._workspace_top)
        self.buffers[self._workspace] = Allocation((self.workspace_floats,), (1,), torch.float32)
        return View(self._workspace, 4 * start, torch.float32, (floats,), (1,))

    @contextlib.contextmanager
    def reusing_workspace(self) -> Iterator[None]:
        """Open a block whose workspace is free again when the block ends."""
        top = self._workspace_top
        yield
        self._workspace_top = top

    def constant(self, constant: Constant, dtype: torch.dtype = torch.uint8) -> View:
        """Return a view of the constant's first element, through which a kernel may read all of it."""
        if constant in self.buffers:
            return View(self.buffers.index(constant), 0, dtype, (), ())
        return self._add(constant, dtype, (), ())

    def dense(self, view: View, dtype: torch.dtype) -> View:
        """Return `view` as a contiguous `dtype`: itself, or a copy that is made before the first launch."""
        if view.dtype == dtype and view.is_contiguous:
            return view
        self.before.append(Copy(view, self.temporary(view.shape, dtype)))
        return self.before[-1].target

    def writable(self, view: View, dtype: torch.dtype) -> View:
        """Return an output as a contiguous `dtype`: itself, or a buffer that is copied to it at the end."""
        if view.dtype == dtype and view.is_contiguous:
            return view
        self.after.append(Copy(self.temporary(view.shape, dtype), view))
        return self.after[-1].source


def step_of(copies: Sequence[Copy]) -> Callable[..., None] | None:
    """Return a function that makes the copies in a call's buffers, or None if there are no copies."""

    def run(*buffers: Any) -> None:
        for copy in copies:
            copy.run(buffers)

    return in_python(run) if copies else None
