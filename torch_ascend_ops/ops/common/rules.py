"""Register an operator's rules for derivatives, vmap and autocast with the dispatcher."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from ..._torch.autograd import recorded
from ..._torch.compile import never_compiled
from ..._torch.dispatch import Overload, is_plain
from ...backends.steps import with_recorded_steps
from ...core.backend import Prepared
from ...core.libraries import calls
from .dtensors import is_dtensor, run_on_shards
from .folding import Fold

Context = Any
Gradient = torch.Tensor | None


class Rules(NamedTuple):
    """An operator's derivatives, and its rules for vmap and autocast.

    They are made of our own operators and of real arithmetic, so they run wherever the operators do.
    """

    # (ctx, output, *args, **kwargs): saves what `backward` and `jvp` need.
    setup: Callable[..., None]
    # (ctx, *grads): the leading arguments' gradients; autograd sums and casts them to fit.
    backward: Callable[..., Sequence[Gradient]]
    # (ctx, saved, tangents), with a tangent or None for each positional argument that the call passed.
    jvp: Callable[..., Any]
    vmap: Callable[..., Any]
    autocast: Callable[..., Any] | None = None
    # Only for an operator whose batch is not its leading dimensions.
    fold: Fold | None = None


def register_rules(
    library: torch.library.Library,
    operator: Overload,
    rules: Rules,
    run: Prepared,
    within_limits: Callable[..., Any],
) -> None:
    """Register the kernels for autograd, vmap and autocast. `run` computes a call on plain tensors.

    `within_limits(function, *args, **kwargs)` makes a call on few enough dimensions for the rules.
    """
    setup, backward, jvp, vmap, autocast, _ = rules

    name = operator.name().removeprefix("ascend::")
    apply = recorded(name, operator, setup, with_recorded_steps(backward), with_recorded_steps(jvp))

    @never_compiled
    def kernel(keys: torch.DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
        if is_plain(keys) and not calls.may_need_derivative(args):
            return run(*args, **kwargs)  # saves a second trip from the dispatcher to Python
        if any(map(is_dtensor, args)):
            return run_on_shards(operator, args, kwargs)  # so the rules see only local tensors
        return within_limits(apply, *args, **kwargs)

    library.impl(name, calls.make_kernel(kernel), "Autograd", with_keyset=True)
    torch.library.register_vmap(operator, with_recorded_steps(vmap), lib=library)
    if autocast is not None:
        library.impl(name, autocast, "AutocastCPU")
        library.impl(name, autocast, "AutocastPrivateUse1")


def save_factors(ctx: Context, first: torch.Tensor, second: torch.Tensor) -> None:
    """Save the two factors of a product. Backward keeps each only if the other's gradient is wanted."""
    wants_first, wants_second = ctx.needs_input_grad[:2]
    ctx.save_for_backward(first if wants_second else None, second if wants_first else None)
    ctx.save_for_forward(first, second)


def product_tangent(
    product: Callable[[torch.Tensor, torch.Tensor], torch.Tensor],
    factors: Sequence[torch.Tensor],
    tangents: Sequence[Gradient],
) -> list[torch.Tensor]:
    """Return the terms of the product rule."""
    terms = [] if tangents[0] is None else [product(tangents[0], factors[1])]
    return terms if tangents[1] is None else [*terms, product(factors[0], tangents[1])]
