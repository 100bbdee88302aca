"""Putting our kernels into PyTorch's dispatcher, and taking them out."""

import contextlib
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch

from .._torch import dispatch as internals
from ..ops.common.operator import npu_complex_watchers
from ..ops.common.route import Route
from ..ops.elementwise import real_view
from . import inductor
from . import router as kernels

_ON_NPU = "AutogradPrivateUse1"

_lock = threading.RLock()
os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
_library: torch.library.Library | None = None
_is_complete = False  # an interrupt can leave the work half done, in either direction
_built_ins = dict(real_view.RARE)


def update(routes: Sequence[Route], wanted: Callable[[], bool]) -> None:
    global _library, _is_complete
    with _lock:
        if wanted():
            if not _is_complete:
                _remove(routes)
                _library = torch.library.Library("aten", "IMPL")
                _register(_library, routes)
                _is_complete = True
        # The dispatcher frees a kernel at once, even if another thread is about to enter it.
        elif len(sys._current_frames()) == 1:
            _remove(routes)


def _register(library: torch.library.Library, routes: Sequence[Route]) -> None:
    for route in routes:
        for key, kernel in _kernels_of(route):
            # PyTorch warns that one of torch_npu's kernels is replaced, which is meant.
            with _silence() if internals.has_kernel(route.operator, key) else contextlib.nullcontext():
                library.impl(route.operator, kernel, key, with_keyset=True)
    internals.forget_dispatches(route.operator for route in routes)
    if "torch_npu" in sys.modules:
        _register_built_ins(library, _built_ins)
    inductor.attach()


def _register_built_ins(
    library: torch.library.Library, table: Mapping[internals.Overload, kernels.Kernel]
) -> None:
    for operator, function in table.items():
        library.impl(operator, kernels.on_real_view(operator, function), "BackendSelect", with_keyset=True)
        if operator in real_view.COMPOSED and (original := _kernel_at(operator, _ON_NPU)):
            with _silence():
                library.impl(
                    operator, kernels.composed_if_complex(operator, original), _ON_NPU, with_keyset=True
                )
    internals.forget_dispatches(table)


def _expect_complex_tensors() -> None:
    with _lock:
        missing = {key: value for key, value in real_view.COMMON.items() if key not in _built_ins}
        _built_ins.update(missing)
        if _library is not None and _is_complete:
            _register_built_ins(_library, missing)


npu_complex_watchers.append(_expect_complex_tensors)


@contextlib.contextmanager
def _silence() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def _kernels_of(route: Route) -> Iterator[tuple[str, kernels.Kernel]]:
    if route.widen is None:
        yield "BackendSelect", kernels.below_autograd(route)
    else:
        yield "BackendSelect", kernels.composite_below_autograd(route)
        kernel = kernels.at_autograd(route, kernels.composition(route.operator))
        yield "AutogradCPU", kernel
        if internals.has_kernel(route.operator, "FuncTorchBatchedDecomposition"):
            yield "FuncTorchBatched", kernel
    if route.differentiates_in_float32:
        on_cpu = _present_kernel(route, "AutogradCPU") or _shared_autograd_kernel(route.operator)
        yield "AutogradCPU", kernels.between_casts(route, on_cpu)
    if (
        route.differentiable is not None
        and "torch_npu" in sys.modules
        and (original := _present_kernel(route, _ON_NPU))
    ):
        yield _ON_NPU, kernels.at_autograd(route, original)


def _present_kernel(route: Route, key: str) -> kernels.Kernel | None:
    if route.widen is not None and not internals.has_kernel(route.operator, key):
        return kernels.composition(route.operator)
    return _kernel_at(route.operator, key)


def _kernel_at(operator: internals.Overload, key: str) -> kernels.Kernel | None:
    """Before torch 2.9 a kernel is out of reach once it is replaced, so it has to stay."""
    if hasattr(torch.library, "get_kernel"):
        return torch.library.get_kernel(operator, key).call_boxed
    return None


def _shared_autograd_kernel(operator: internals.Overload) -> kernels.Kernel:
    """One that serves every device is still to be found under another device's key."""
    key = torch.DispatchKey

    @internals.never_compiled
    def kernel(keys: torch.DispatchKeySet, *args: Any) -> Any:
        # A compiler's Python dispatcher would choose the key by the tensors again.
        others = keys.remove(key.PythonDispatcher).remove(key.AutogradCPU).add(key.AutogradOther)
        return operator.redispatch(others, *args)

    return kernel


def _remove(routes: Sequence[Route]) -> None:
    global _library, _is_complete
    _is_complete = False
    if _library is not None:
        internals.unregister(_library)
        internals.forget_dispatches([*(route.operator for route in routes), *_built_ins])
        inductor.detach()
        _library = None
