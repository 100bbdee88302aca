"""Records a call at the Autograd key, as a built-in operator does, so that torch.func sees it too.

`torch.library.register_autograd` would make forward mode a silent zero.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch.autograd.forward_ad import unpack_dual

from .dispatch import Overload, is_eager
from .names import PrivateNames

_private = PrivateNames(
    "the package",
    Function="torch:autograd.function._SingleLevelFunction",
    allowing_function="torch._functorch.utils:enable_single_level_autograd_function",
    below_autograd="torch:_C._AutoDispatchBelowAutograd",
    is_forward_grad_enabled="torch:_C._is_fwd_grad_enabled",
    forward_grad="torch:autograd.forward_ad._set_fwd_grad_enabled",
    is_in_transform="torch:_C._are_functorch_transforms_active",
)
_private.check()
Function = Callable[..., Any]


def recorded(name: str, operator: Overload, setup: Function, backward: Function, jvp: Function) -> Function:
    """Return `operator` with these derivatives. `Rules` in ops/common/rules.py gives their arguments."""

    def forward(ctx: Any, *inputs: Any) -> Any:
        *args, (below, kwargs) = inputs
        output = below()
        ctx.set_materialize_grads(False)
        setup(ctx, output, *args, **kwargs)
        return output

    def run_backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        results = backward(ctx, *grads) if any(grad is not None for grad in grads) else ()
        return (*results, *[None] * (len(ctx.needs_input_grad) - len(results)))

    def run_jvp(ctx: Any, *tangents: Any) -> Any:
        with _private.forward_grad(True):  # the tangents of outer levels keep flowing
            saved = [None if x is None else unpack_dual(x, level=0).primal for x in ctx.saved_tensors]
            return jvp(ctx, saved, tangents[:-1])

    methods = {"forward": forward, "backward": run_backward, "jvp": run_jvp}
    function: Any = type(name, (_private.Function,), {key: staticmethod(f) for key, f in methods.items()})

    def apply(*args: Any, **kwargs: Any) -> Any:
        grad, forward_grad = torch.is_grad_enabled(), _private.is_forward_grad_enabled()

        def below() -> Any:
            # `function.apply` turns both modes off, but an outer torch.func level needs them now.
            with torch.set_grad_enabled(grad), _private.forward_grad(forward_grad), _private.below_autograd():
                return operator(*args, **kwargs)

        if not any(_may_be_differentiated(arg) for arg in args):
            return below()
        with _private.allowing_function():
            return function.apply(*args, (below, kwargs))

    return apply


def _may_be_differentiated(arg: object) -> bool:
    # We name the level, because a compiled graph opens it without telling Python.
    return isinstance(arg, torch.Tensor) and (
        (arg.requires_grad and torch.is_grad_enabled())
        or not is_eager(arg)
        or unpack_dual(arg, level=0).tangent is not None
    )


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
