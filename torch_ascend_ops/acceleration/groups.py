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
from .remainder_pass import choose_pass
from .router import router

GROUPS: dict[str, tuple[Callable[[], Iterable[Route]], ...]] = {
    "qr": (qr_routes,),
    "lstsq": (lstsq_routes,),
    "svd": (),
    "eigh": (),
    "fft": (transform_routes, short_time_routes),
    "remainder": (remainder_routes,),
    "complex": (complex_routes,),
}

_lock = threading.RLock()
os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


def install_all_but(skipped: Collection[str]) -> None:
    """Install the hooks that are still missing. Those for an NPU wait until torch_npu has been imported."""
    sides = (False, True) if "torch_npu" in sys.modules else (False,)
    with _lock:
        # All are planned first, so that a missing private name leaves PyTorch as it was.
        plans = [_pending(group, on_npu) for group in GROUPS if group not in skipped for on_npu in sides]
        for steps in plans:
            while steps:  # after a Ctrl-C, the next block goes on from here
                steps[-1]()
                steps.pop()


@functools.cache
def _pending(group: str, on_npu: bool) -> list[Callable[[], None]]:
    """Return the steps that install a group. The caller removes each one that it has run."""
    hooks.private.check()
    steps: list[Callable[[], None]] = []
    for route in (route for routes in GROUPS[group] for route in routes()):
        for key in _npu_keys(route) if on_npu else _shared_keys(route):
            if pass_on := hooks.present_kernel(route.passes_on_to or route.operator, key):
                hook = router(route, group, pass_on, key not in ("BackendSelect", "PrivateUse1"))
                steps.append(functools.partial(hooks.install, route.operator, key, hook))
    if group == "remainder" and not on_npu:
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
    if route.npu_only:
        yield "PrivateUse1" if hooks.CAN_REPLACE_KERNELS else "BackendSelect"
    if route.differentiable or route.adapt:
        yield "AutogradPrivateUse1"
