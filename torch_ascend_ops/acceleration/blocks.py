"""accelerate(), enable() and disable(): for which threads the kernels of `hooks` are switched on."""

import functools

from .._torch.dispatch import thread_state
from ..core.scopes import Scope, Undo, scope
from ..ops.elementwise import routes as elementwise
from ..ops.fft import routes as transforms
from ..ops.fft import short_time_routes as short_time
from ..ops.qr import least_squares_routes as least_squares
from ..ops.qr import routes as qr
from . import hooks
from .report import THREAD_KEY, Report, every_thread

_ROUTES = (*qr.ROUTES, *least_squares.ROUTES, *transforms.ROUTES, *short_time.ROUTES, *elementwise.ROUTES)
_open_anywhere: set[Report] = set()


def accelerate() -> Scope[Report]:
    """Run PyTorch's own calls on our operators, for this thread and the backward passes that it starts.

    Covers `torch.linalg.qr` and `lstsq`, the transforms of `torch.fft`, `torch.stft` and `istft`,
    `torch.remainder` and `torch.complex`, whoever calls them. Results are PyTorch's, except that remainders
    are exact and that half types and empty batches work. Print the yielded record to see where each call ran.
    """
    return scope("accelerate", _begin)


def enable() -> Report:
    """As `accelerate`, for every thread and forked worker until `disable`. Repeats give the same record."""
    calls = every_thread.setdefault(None, Report())
    _update_hooks()
    return calls


def disable() -> None:
    """End `enable`. Open `accelerate` blocks go on."""
    every_thread.clear()
    _update_hooks()


def _begin(undo: Undo) -> Report:
    calls = Report()
    in_thread: set[Report] = thread_state.get(THREAD_KEY) or set()
    undo += [functools.partial(blocks.discard, calls) for blocks in (in_thread, _open_anywhere)]
    undo.append(_tidy)
    in_thread.add(calls)
    _open_anywhere.add(calls)
    thread_state.put(THREAD_KEY, in_thread)
    _update_hooks()
    return calls


def _tidy() -> None:
    if not thread_state.get(THREAD_KEY):
        thread_state.drop(THREAD_KEY)
    _update_hooks()


def _update_hooks() -> None:
    hooks.update(_ROUTES, lambda: bool(_open_anywhere or every_thread))
