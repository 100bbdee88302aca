"""Flatten the batch of a call that has too many dimensions for an NPU's built-in operators.

Derivatives, and kernels that are composed in Python, use those operators. They take at most 8 dimensions, and
a matrix product at most 6. An operator that describes its batch needs no code of its own for this.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ...core.backend import Call, result_of
from ...core.program import MOST_DIMS

_MOST_MATMUL_DIMS = 6

# (function, call, *args, **kwargs): gives `function(*args, **kwargs)` by calls on fewer dimensions.
# `call` is what the operator's check gives for these arguments.
Fold = Callable[..., Any]


def needs_folding(args: Sequence[Any], core_ranks: Sequence[int]) -> bool:
    """Return whether the call is near a limit. Our steps add one dimension, as a real view does."""
    limit = _MOST_MATMUL_DIMS if max(core_ranks) >= 2 else MOST_DIMS
    return any(isinstance(x, torch.Tensor) and x.dim() >= limit and x.device.type == "npu" for x in args)


def fold_batch(
    core_ranks: Sequence[int], function: Callable[..., Any], call: Call, *args: Any, **kwargs: Any
) -> Any:
    """Merge the batch dimensions along which the same operands vary, so that no operand is expanded.

    `core_ranks` says how many trailing dimensions of each leading argument are not batch.
    """
    own = {
        position: x.shape[: x.dim() - rank]
        for position, (x, rank) in enumerate(zip(args, core_ranks, strict=False))
        if isinstance(x, torch.Tensor) and x.dim() > rank
    }
    depth = max(map(len, own.values()))
    batches = {position: (1,) * (depth - len(sizes)) + tuple(sizes) for position, sizes in own.items()}
    whole = torch.broadcast_shapes(*batches.values())
    groups: dict[tuple[bool, ...], list[int]] = {}
    for dim, size in enumerate(whole):
        groups.setdefault(tuple(bool(sizes[dim] == size) for sizes in batches.values()), []).append(dim)
    order = [dim for group in groups.values() for dim in group]

    def fold(x: torch.Tensor, batch: Sequence[int], rank: int) -> torch.Tensor:
        core = x.shape[x.dim() - rank :]
        merged = [math.prod([batch[dim] for dim in group]) for group in groups.values()]
        return x.view(*batch, *core).permute(*order, *range(depth, depth + rank)).reshape(*merged, *core)

    def unfold(result: torch.Tensor, shape: Sequence[int]) -> torch.Tensor:
        if not result.numel():  # also an output that was not asked for, which has no batch
            return result.reshape(shape)
        if result.is_complex() and order != sorted(order):  # an NPU would reorder it on its AI CPU
            planes = [unfold(part, shape).view(-1) for part in torch.view_as_real(result).unbind(-1)]
            return torch.view_as_complex(torch.stack(planes, -1)).view(shape)
        in_groups = result.reshape(*[whole[dim] for dim in order], *shape[depth:])
        return in_groups.movedim(tuple(range(depth)), tuple(order)).contiguous()

    folded = [fold(x, batches[i], core_ranks[i]) if i in batches else x for i, x in enumerate(args)]
    results = function(*folded, **kwargs)
    pairs = zip(results if isinstance(results, tuple) else (results,), call.outputs, strict=True)
    return result_of([unfold(result, output.shape) for result, output in pairs])
