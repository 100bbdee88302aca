"""Rules of ascend::tsqr and ascend::_right_inverse.

With X the right inverse of R, W = Qᵀ dA X, and Ω the skew matrix that has W's strict lower triangle:

    dQ = dA X + Q (Ω - W)        dR = Qᵀ dA - Ω R

That holds for tall and wide matrices alike, as long as the first min(M, N) columns are independent.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from ..._torch.dispatch import without_autocast
from ...core.dtypes import computing_dtype
from ..common.batching import one_example
from ..common.rules import Context, Gradient, Rules
from .operators import check_tsqr

_ascend = torch.ops.ascend

# A function that completes a sum over rows, of which this process may hold only some.
Total = Callable[[torch.Tensor], torch.Tensor]


@contextlib.contextmanager
def full_precision() -> Iterator[None]:
    """Keep autocast from narrowing products. Turning it off would not reach below a torch.func level."""
    previous = {device: torch.get_autocast_dtype(device) for device in ("cpu", "privateuseone")}
    for device in previous:
        torch.set_autocast_dtype(device, torch.float32)
    try:
        yield
    finally:
        for device, dtype in previous.items():
            torch.set_autocast_dtype(device, dtype)


def pull_back(
    q: torch.Tensor, r: torch.Tensor, grad_q: Gradient, grad_r: Gradient, total: Total = lambda sums: sums
) -> torch.Tensor:
    """Return the gradient of A from those of Q and R."""
    wide = computing_dtype(q.dtype)
    q, r = q.to(wide), r.to(wide)
    with full_precision():
        grad_r = torch.zeros_like(r) if grad_r is None else grad_r.to(wide).triu()
        grad_q = None if grad_q is None else grad_q.to(wide)
        overlap = r.new_zeros(*r.shape[:-1], r.shape[-2]) if grad_q is None else q.mT @ grad_q
        overlap, grad_r = total(torch.cat((overlap, grad_r), -1)).split((r.shape[-2], r.shape[-1]), -1)
        grad_skew = overlap - grad_r @ r.mT
        inverse = _ascend._right_inverse.default(r).mT
        grad_a = q @ (grad_r + ((grad_skew - grad_skew.mT).tril(-1) - overlap) @ inverse)
        return grad_a if grad_q is None else grad_a + grad_q @ inverse


def push_forward(
    q: torch.Tensor, r: torch.Tensor, tangent: torch.Tensor, total: Total = lambda sums: sums
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the tangents of Q and R from that of A."""
    dtype = q.dtype
    q, r, tangent = (tensor.to(computing_dtype(dtype)) for tensor in (q, r, tangent))
    with full_precision():
        inverse = _ascend._right_inverse.default(r)
        projected = total(q.mT @ tangent)
        w = projected @ inverse
        skew = w.tril(-1) - w.tril(-1).mT
        return (tangent @ inverse + q @ (skew - w)).to(dtype), (projected - skew @ r).triu().to(dtype)


def check_differentiable(mode: str) -> None:
    if mode == "r":
        raise RuntimeError("tsqr: the derivative needs Q, which mode='r' skips; use mode='reduced'")


def _setup(
    ctx: Context, factors: Sequence[torch.Tensor], a: torch.Tensor, *, mode: str = "reduced", **_: object
) -> None:
    ctx.mode = mode
    ctx.save_for_backward(*factors)
    ctx.save_for_forward(*factors)


def _backward(ctx: Context, grad_q: Gradient, grad_r: Gradient) -> tuple[torch.Tensor]:
    check_differentiable(ctx.mode)
    q, r = ctx.saved_tensors
    return (pull_back(q, r, grad_q, grad_r),)


def _jvp(
    ctx: Context, saved: Sequence[torch.Tensor], tangents: Sequence[torch.Tensor]
) -> tuple[torch.Tensor, torch.Tensor]:
    check_differentiable(ctx.mode)
    return push_forward(saved[0], saved[1], tangents[0])


def _vmap(
    _: object, dims: Sequence[int], a: torch.Tensor, *, mode: str = "reduced", block_size: int | None = None
) -> tuple[tuple[torch.Tensor, torch.Tensor], tuple[int | None, int]]:
    check_tsqr(one_example(a, dims[0]), mode=mode, block_size=block_size)
    return _ascend.tsqr.default(a.movedim(dims[0], 0), mode=mode, block_size=block_size), (
        None if mode == "r" else 0,
        0,
    )


def _autocast(a: torch.Tensor, **options: Any) -> Any:
    """Compute tsqr under autocast.

    The factors are float32, like those of torch.linalg.qr, because a half-precision Q is orthogonal to only 3
    digits.
    """
    with without_autocast():
        return _ascend.tsqr.default(a.to(computing_dtype(a.dtype)) if a.is_floating_point() else a, **options)


def _inverse_setup(ctx: Context, inverse: torch.Tensor, _: torch.Tensor) -> None:
    ctx.save_for_backward(inverse)
    ctx.save_for_forward(inverse)


def _inverse_backward(ctx: Context, grad: torch.Tensor) -> tuple[torch.Tensor]:
    transposed = ctx.saved_tensors[0].mT
    return (-(transposed @ grad @ transposed).triu(),)


def _inverse_jvp(_: Context, saved: Sequence[torch.Tensor], tangents: Sequence[torch.Tensor]) -> torch.Tensor:
    return -(saved[0] @ tangents[0].triu() @ saved[0])


def _inverse_vmap(_: object, dims: Sequence[int], r: torch.Tensor) -> tuple[torch.Tensor, int]:
    return _ascend._right_inverse.default(r.movedim(dims[0], 0)), 0


TSQR = Rules(_setup, _backward, _jvp, _vmap, _autocast)
RIGHT_INVERSE = Rules(_inverse_setup, _inverse_backward, _inverse_jvp, _inverse_vmap)
