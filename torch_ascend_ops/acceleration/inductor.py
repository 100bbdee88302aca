"""Exact remainders under torch.compile. Inductor calls the dispatcher for all else that we cover.

This module imports nothing of Inductor, which takes seconds to load, until something is compiled.
"""

import copy
import functools
from collections.abc import Callable
from typing import Any

from .._torch.dispatch import InductorBackend
from .report import open_records


def _compile(original: Callable[..., Any], backend: Any, *args: Any, **kwargs: Any) -> Any:
    # AOTInductor's back end is a subclass, and what it writes must run without this package.
    if type(backend) is InductorBackend and open_records():
        from .remainder_pass import with_remainder_pass

        backend = copy.copy(backend)
        backend.config = with_remainder_pass(backend.config)
    return original(backend, *args, **kwargs)


def attach() -> None:
    """Inductor's own settings will not do: they belong to one thread, and exports obey them too."""
    if not _is_attached():
        original = InductorBackend.__call__

        @functools.wraps(original)
        def call(*args: Any, **kwargs: Any) -> Any:
            return _compile(original, *args, **kwargs)

        InductorBackend.__call__ = call


def detach() -> None:
    if _is_attached():
        InductorBackend.__call__ = InductorBackend.__call__.__wrapped__


def _is_attached() -> bool:
    return bool(InductorBackend.__call__.__globals__ is globals())
