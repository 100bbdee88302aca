"""The groups of routes, and where in the dispatcher their hooks go when a block first needs them."""

import functools
import os
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Iterator

from .._torch import hooks, inductor
from ..ops.common.route import Route
from ..ops.elementwise.routes import complex_routes, remainder_routes
from ..ops.fft.routes import transform_routes
from ..ops.fft.short_time_routes import short_time_routes
from ..ops.qr.least_squares_routes import lstsq_routes
from ..ops.qr.routes import qr_routes
from ..ops.svd.routes import eigh_routes, svd_routes
from ..ops.svd.tolerance_routes import tolerance_routes
from .imports import after_import
from .numbers import passing_numbers
from .remainder_pass import choose_pass
from .router import router

Keys = Callable[[Route], Iterable[str]]  # the dispatch keys of a route's hooks, for one kind of device

GROUPS: dict[str, tuple[Callable[[], Iterable[Route]], ...]] = {
    "qr": (qr_routes,),
    "lstsq": (lstsq_routes,),
    "svd": (svd_routes, tolerance_routes),
    "eigh": (eigh_routes,),
    "fft": (transform_routes, short_time_routes),
    "remainder": (remainder_routes,),
    "complex": (complex_routes,),
}

_installed: set[tuple[str, Keys]] = set()
_lock = threading.RLock()


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()  # the thread that held it does not exist in a forked child


os.register_at_fork(after_in_child=_renew_lock)


def install_all_but(skipped: Collection[str]) -> None:
    """Install the hooks that are still missing. Those for an NPU wait until torch_npu has been imported."""
    sides: list[Keys] = [_shared_keys]
    if "torch_npu" in sys.modules:
        sides.append(_npu_keys)
    else:
        _install_after_torch_npu(frozenset(skipped))
    needed = [(group, keys) for group in GROUPS if group not in skipped for keys in sides]
    if _installed.issuperset(needed):
        return
    with _lock:
        # All are planned first, so that a missing private name leaves PyTorch as it was.
        for steps in [_pending(*part) for part in needed]:
            while steps:  # after a Ctrl-C, the next block goes on from here
                steps[-1]()
                steps.pop()
        _installed.update(needed)


@functools.cache
def _install_after_torch_npu(skipped: frozenset[str]) -> None:
    after_import("torch_npu", functools.partial(install_all_but, skipped))


@functools.cache
def _pending(group: str, keys: Keys) -> list[Callable[[], None]]:
    """Return the steps that install a group. The caller removes each one that it has run."""
    hooks.private.check()
    steps: list[Callable[[], None]] = []
    for route in (route for routes in GROUPS[group] for route in routes()):
        for key in keys(route):
            if pass_on := hooks.present_kernel(route.of_tensors or route.operator, key):
                if route.of_tensors:
                    pass_on = passing_numbers(route.operator, route.of_tensors, key, pass_on)
                hook = router(route, group, key, pass_on)
                steps.append(functools.partial(hooks.install, route.operator, key, hook))
    if group == "remainder" and keys is _shared_keys:
        inductor.backend.check()
        steps.append(functools.partial(inductor.add_pass, choose_pass))
    return steps


def _shared_keys(route: Route) -> Iterator[str]:
    if route.npu_only:
        return
    # This lies below autograd, tracing and subclasses, and above every device. So it meets every call that
    # computes something, and none that is only being recorded.
    yield "BackendSelect"
    # A composite operator turns into its parts at these two keys, and would never reach the first.
    if hooks.is_composite(route.operator) or route.adapt:
        yield "AutogradCPU"
    if hooks.has_kernel(route.operator, "FuncTorchBatchedDecomposition"):
        yield "FuncTorchBatched"


def _npu_keys(route: Route) -> Iterator[str]:
    # An operator that only calls others needs no hook for complex tensors, because they have theirs.
    if route.npu_only and not (route.complex_only and hooks.calls_others(route.operator, "PrivateUse1")):
        if hooks.CAN_REPLACE_KERNELS:
            yield "PrivateUse1"
        elif not hooks.has_kernel(route.operator, "BackendSelect"):  # a factory has one, which we need
            yield "BackendSelect"
    if route.differentiable or route.adapt:
        yield "AutogradPrivateUse1"
    if route.with_conjugates and hooks.CAN_REPLACE_KERNELS:
        yield "Conjugate"
