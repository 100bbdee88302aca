"""What the launch code needs from an NPU or from the simulator."""

import abc
import ctypes
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager

import torch

from .soc import Soc
from .structs import Struct


class Device(abc.ABC):
    soc: Soc

    @abc.abstractmethod
    def call(self) -> AbstractContextManager[None]:
        """Entered around one operator call."""

    @abc.abstractmethod
    def output(self, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
        """A new tensor, which the call's kernels must write in full."""

    @abc.abstractmethod
    def workspace(self, count: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        """Flat scratch memory with undefined contents."""

    @abc.abstractmethod
    def table(self, build: Callable[..., torch.Tensor], *arguments: Hashable) -> torch.Tensor:
        """The constant CPU tensor `build(*arguments)`, on the device and cached there."""

    @abc.abstractmethod
    def launch(
        self,
        kernel: str,
        cores: int,
        tiling: Struct,
        reads: Sequence[torch.Tensor | None],
        writes: Sequence[torch.Tensor | None],
    ) -> None:
        """Call the launcher `ascend_<kernel>`. The kernel may also read what it `writes`."""

    @abc.abstractmethod
    def torch_step(
        self, name: str, function: Callable[[torch.Tensor], torch.Tensor], tensor: torch.Tensor
    ) -> torch.Tensor:
        """`function(tensor)`: one of PyTorch's operators, before or after our kernels."""

    def admit(self, argument: object) -> object:
        """An operator's argument in a form that kernels can address by its strides."""
        return argument

    def dense(self, tensor: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
        """`tensor` contiguous and as `dtype`; itself if it already is."""
        if tensor.dtype == dtype and tensor.is_contiguous():
            return tensor
        return self.torch_step("copy", lambda t: t.new_empty(t.shape, dtype=dtype).copy_(t), tensor)


def call_launcher(
    library: ctypes.CDLL,
    kernel: str,
    cores: int,
    stream: int,
    tiling: Struct,
    tensors: Sequence[torch.Tensor | None],
) -> int:
    """The one signature of all launchers. Returns their status, 0 for success."""
    pointers = (ctypes.c_void_p(None if tensor is None else tensor.data_ptr()) for tensor in tensors)
    launcher = getattr(library, f"ascend_{kernel}")
    status: int = launcher(cores, ctypes.c_void_p(stream), ctypes.byref(tiling.packed), *pointers)
    return status
