"""Records a call at the Autograd key, as a built-in operator does, so that torch.func sees it too.

`torch.library.register_autograd` would make forward mode a silent zero.
"""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
from torch.autograd.forward_ad import unpack_dual

from .dispatch import Overload, is_eager
from .names import PrivateNames

_private = PrivateNames(
    "the package",
    Function="torch:autograd.function._SingleLevelFunction",
    is_allowed="torch:_C._functorch.get_single_level_autograd_function_allowed",
    allow="torch:_C._functorch.set_single_level_autograd_function_allowed",
    below_autograd="torch:_C._AutoDispatchBelowAutograd",
    is_forward_grad_enabled="torch:_C._is_fwd_grad_enabled",
    set_forward_grad_enabled="torch:_C._set_fwd_grad_enabled",
    is_in_transform="torch:_C._are_functorch_transforms_active",
)
_private.check()


def recorded(name: str, operator: Overload, methods: Mapping[str, Callable[..., Any]]) -> Callable[..., Any]:
    """Return `operator` with the `forward`, `backward` and `jvp` of an autograd function.

    `forward` receives the positional arguments and then a pair: a callable that gives the result, and the
    keyword arguments.
    """
    function: Any = type(name, (_private.Function,), {key: staticmethod(f) for key, f in methods.items()})

    def apply(*args: Any, **kwargs: Any) -> Any:
        grad, forward_grad = torch.is_grad_enabled(), _private.is_forward_grad_enabled()

        def below() -> Any:
            # `function.apply` turns both modes off, but an outer torch.func level needs them now.
            with torch.set_grad_enabled(grad), _forward_grad(forward_grad), _private.below_autograd():
                return operator(*args, **kwargs)

        if not any(_may_be_differentiated(arg) for arg in args):
            return below()
        allowed = _private.is_allowed()
        try:
            _private.allow(True)
            return function.apply(*args, (below, kwargs))
        finally:
            _private.allow(allowed)

    return apply


def _may_be_differentiated(arg: object) -> bool:
    # We name the level, because a compiled graph opens it without telling Python.
    return isinstance(arg, torch.Tensor) and (
        (arg.requires_grad and torch.is_grad_enabled())
        or not is_eager(arg)
        or unpack_dual(arg, level=0).tangent is not None
    )


@contextlib.contextmanager
def _forward_grad(enabled: bool) -> Iterator[None]:
    before = _private.is_forward_grad_enabled()
    try:
        _private.set_forward_grad_enabled(enabled)
        yield
    finally:
        _private.set_forward_grad_enabled(before)


@contextlib.contextmanager
def primals(ctx: Any) -> Iterator[list[torch.Tensor | None]]:
    """Yield the saved tensors without this level's tangents, while those of outer levels keep flowing."""
    with _forward_grad(True):
        yield [None if x is None else unpack_dual(x, level=0).primal for x in ctx.saved_tensors]


def is_readable(tensor: torch.Tensor) -> bool:
    """Return whether Python may branch on the values, without waiting for a device or breaking a trace."""
    is_ordinary = not torch.compiler.is_compiling() and tensor.is_cpu and is_eager(tensor)
    return is_ordinary and not _private.is_in_transform()


def saves_through_hooks() -> bool:
    """Return whether saved_tensors_hooks are in force, as under a checkpoint."""
    try:
        with torch.autograd.graph.disable_saved_tensors_hooks("only asking"):
            return False
    except RuntimeError:
        return True
