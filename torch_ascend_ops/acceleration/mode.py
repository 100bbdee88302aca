"""Deciding, call by call, between our operators and PyTorch."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from ..internals import PLAIN_TENSORS, never_compile_alone
from . import lowrank
from .report import TAKEN, Calls, count, open_blocks
from .substitutes import QR, ROUTES, Route


@contextlib.contextmanager
def accelerate() -> Iterator[Calls]:
    """Run this thread's calls of PyTorch's functions on our operators, in eager and compiled code.

    Covers `torch.linalg.qr` (also inside `svd_lowrank` and `pca_lowrank`), `torch.fft.rfft` and `irfft`,
    `torch.stft` and `istft`, `torch.remainder` and `%`, and `torch.complex`. A call that the operators do not
    cover, or where PyTorch promises something else, goes to PyTorch. Print the yielded record to see which.
    """
    calls, enclosing = Calls(), open_blocks.reports
    open_blocks.reports = (*enclosing, calls)
    try:
        with contextlib.nullcontext() if enclosing else _Mode():
            yield calls
    finally:
        open_blocks.reports = enclosing


class _Mode(torch.overrides.TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: object, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        for route in _ROUTES.get(getattr(func, "__name__", ""), ()):
            if func is route.function:
                return _follow(route, args, kwargs or {})
        return func(*args, **kwargs) if kwargs else func(*args)


# Dynamo does not guard on `func`, so the first operator's graph would serve every later one.
never_compile_alone(_Mode.__torch_function__)


def _follow(route: Route, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    try:
        _check_call(args, kwargs)
        result = route.substitute(*args, **{key: value for key, value in kwargs.items() if key != "out"})
    except (TypeError, ValueError, IndexError, ZeroDivisionError) as refusal:
        # What follows the semicolon varies by call.
        count(route.name, str(refusal).partition(";")[0])
    else:
        count(route.name, TAKEN)
        return result
    return route.function(*args, **kwargs)


def _check_call(args: Sequence[Any], kwargs: dict[str, Any]) -> None:
    if kwargs.get("out") is not None:
        raise ValueError("out= was given")
    for value in (*args, *kwargs.values()):
        if isinstance(value, torch.Tensor):
            if type(value) not in PLAIN_TENSORS or value.layout != torch.strided or value.is_nested:
                raise TypeError("a tensor is sparse, nested or of a subclass")
            if value.device.type not in ("cpu", "npu"):
                raise ValueError("a tensor is on neither a CPU nor an NPU")
    if not torch.compiler.is_compiling() and _is_checkpointed():
        raise ValueError("a checkpoint repeats the call during backward, where accelerate() does not reach")


def _is_checkpointed() -> bool:
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__") != "torch.utils.checkpoint":
        frame = frame.f_back
    return frame is not None


def _orthogonalise(matrix: torch.Tensor) -> torch.Tensor:
    basis: torch.Tensor = _follow(QR, (matrix,), {})[0]
    return basis


_ALL = (
    *ROUTES,
    Route(torch.svd_lowrank, "torch.svd_lowrank", functools.partial(lowrank.svd_lowrank, _orthogonalise)),
    Route(torch.pca_lowrank, "torch.pca_lowrank", functools.partial(lowrank.pca_lowrank, _orthogonalise)),
)
# By name, because torch.compile does not always find a method among a dictionary's keys.
_ROUTES = {
    name: tuple(route for route in _ALL if route.function.__name__ == name)
    for name in (route.function.__name__ for route in _ALL)
}
