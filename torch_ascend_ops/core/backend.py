"""The types between checks and back ends: a checked call goes in, and a prepared call comes out."""

import abc
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from .._torch.compile import never_compiled
from .._torch.dispatch import without_torch_function
from .views import Sizes

# A prepared call takes the operator's arguments. It serves every call that differs from the first only in its
# tensors' values and addresses, and must hold none of those tensors. The keyword argument `into` may give
# tensors for its leading outputs, in their layouts. It then writes to those, or else returns new ones.
Prepared = Callable[..., Any]


class Output(NamedTuple):
    shape: Sequence[int]
    dtype: torch.dtype
    strides: Sizes | None = None  # contiguous if None; only a native elementwise kernel takes gaps

    def new_like(self, placed: torch.Tensor) -> torch.Tensor:
        if self.strides is None:
            return placed.new_empty(self.shape, dtype=self.dtype)
        return placed.new_empty_strided(self.shape, self.strides, dtype=self.dtype)


class Call(NamedTuple):
    """A call that passed its checks. A kernel gets its operands, outputs and options, in that order."""

    operands: tuple[Any, ...]  # the leading arguments; None for one that is absent or ignored
    outputs: tuple[Output, ...]
    options: tuple[Any, ...] = ()
    placed: int = 0  # the operand that gives the device


class Kernels(NamedTuple):
    """An operator's function for each back end.

    No operand is empty, but it may have any strides and any accepted dtype.
    """

    reference: Callable[..., None]  # fills the outputs from tensors
    cpu: Callable[..., None]  # adds launches on views to a NativeProgram, which it gets first
    # The same, to a DeviceProgram. If it is None, `reference` must use only operators that an NPU has.
    ascend: Callable[..., None] | None
    # Prepares a native call that is more than launches, as when it needs LAPACK. None leaves it to `cpu`.
    cpu_steps: Callable[[Call], Prepared | None] = lambda call: None


class Backend(abc.ABC):
    """A way to compute calls."""

    name: str
    is_ascend = False

    def follows_strides(self, tensor: torch.Tensor) -> bool:
        """Return whether the elements lie in memory where the strides say. An NPU has other formats too."""
        return True

    @abc.abstractmethod
    def prepare(self, operator: str, kernels: Kernels, call: Call) -> Prepared: ...


def in_python(function: Prepared) -> Prepared:
    """Return `function` as a prepared call, which Dynamo and the user's torch function modes do not see."""

    @never_compiled
    def run(*args: Any, **kwargs: Any) -> Any:
        with without_torch_function():
            return function(*args, **kwargs)

    return run


def result_of(outputs: Sequence[torch.Tensor]) -> torch.Tensor | tuple[torch.Tensor, ...]:
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


class Reference(Backend):
    name = "reference"

    def prepare(self, operator: str, kernels: Kernels, call: Call) -> Prepared:
        _, outputs, options, placed = call
        used = [operand is not None for operand in call.operands]

        def run(*args: Any, **_: object) -> Any:
            results = [output.new_like(args[placed]) for output in outputs]
            kernels.reference(
                *(args[i] if is_used else None for i, is_used in enumerate(used)), *results, *options
            )
            return result_of(results)

        return in_python(run)
