"""Rules of ascend::svd and ascend::eigh. The derivatives are PyTorch's.

For svd, split P = Uᵀ dA V into its symmetric part H and its skew part W. Off the diagonal,

    Uᵀ dU = H / (sⱼ - sᵢ) + W / (sⱼ + sᵢ)        Vᵀ dV = H / (sⱼ - sᵢ) - W / (sⱼ + sᵢ)

and dS is P's diagonal. No value is squared, so any scale works. A tall U or a wide Vh also moves out of its
own span. For eigh, W is zero.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from ..._torch.dispatch import Overload, without_autocast
from ...core.dtypes import computing_dtype
from ..common.batching import one_example
from ..common.rules import Context, Gradient, Rules
from ..qr.rules import Total, full_precision
from .operators import check_eigh, check_svd

_ascend = torch.ops.ascend

Tensors = Sequence[torch.Tensor]


def _over(numerators: torch.Tensor, values: torch.Tensor, sign: int) -> torch.Tensor:
    """Divide entry (i, j) by valuesⱼ + sign valuesᵢ, and make the diagonal zero."""
    identity = torch.eye(values.shape[-1], dtype=values.dtype, device=values.device)
    outside = 1 - identity
    return numerators * outside / ((values.unsqueeze(-2) + sign * values.unsqueeze(-1)) * outside + identity)


def _skew(matrix: torch.Tensor) -> torch.Tensor:
    return (matrix - matrix.mT) / 2


def _unchanged(sums: torch.Tensor) -> torch.Tensor:
    return sums


def pull_back(
    factors: Tensors, grads: Sequence[Gradient], rows: int | None = None, total: Total = _unchanged
) -> torch.Tensor:
    """Return the gradient of A from those of U, S and Vh. `rows` counts the rows of all processes."""
    u, s, vh = factors
    grad_u, grad_s, grad_vh = (None if grad is None else grad.to(s.dtype) for grad in grads)
    rows, count = rows or u.shape[-2], s.shape[-1]
    with full_precision():
        if grad_u is None and grad_vh is None:
            assert grad_s is not None
            return u @ (total(grad_s).unsqueeze(-1) * vh)
        zeros = s.new_zeros(*s.shape, count)
        left = zeros if grad_u is None else u.mT @ grad_u
        right = zeros if grad_vh is None else grad_vh @ vh.mT
        diagonal = zeros if grad_s is None else torch.diag_embed(grad_s)
        inner = total(_over(_skew(left - right), s, -1) + _over(_skew(left + right), s, 1) + diagonal)
        if grad_u is not None and rows > count:
            return (u @ (inner - total(left) / s.unsqueeze(-2)) + grad_u / s.unsqueeze(-2)) @ vh
        if grad_vh is not None and vh.shape[-1] > count:
            return u @ (inner @ vh + total(grad_vh - right @ vh) / s.unsqueeze(-1))
        return u @ (inner @ vh) if rows > count else u @ inner @ vh


def push_forward(factors: Tensors, tangent: torch.Tensor) -> Tensors:
    """Return the tangents of U, S and Vh from that of A."""
    u, s, vh = factors
    with full_precision():
        moved = tangent @ vh.mT
        inner = u.mT @ moved
        shared, opposed = _over((inner + inner.mT) / 2, s, -1), _over(_skew(inner), s, 1)
        d_u, d_vh = u @ (shared + opposed), (shared - opposed).mT @ vh
        if u.shape[-2] > s.shape[-1]:
            d_u = d_u + (moved - u @ inner) / s.unsqueeze(-2)
        if vh.shape[-1] > s.shape[-1]:
            d_vh = d_vh + (u.mT @ tangent - inner @ vh) / s.unsqueeze(-1)
        return d_u, inner.diagonal(dim1=-2, dim2=-1).contiguous(), d_vh


def _save(ctx: Context, factors: Tensors, a: torch.Tensor, has_vectors: bool) -> None:
    """Save the factors, or `a` if they must be computed again: rounding to a half type makes values equal."""
    ctx.has_vectors, ctx.dtype = has_vectors, a.dtype
    saved = factors if has_vectors and a.dtype == computing_dtype(a.dtype) else (a,)
    ctx.save_for_backward(*saved)
    ctx.save_for_forward(*saved)


def _factors(operator: Overload, saved: Tensors, **options: bool) -> Tensors:
    return saved if len(saved) > 1 else operator(saved[0].to(computing_dtype(saved[0].dtype)), **options)


def _svd_setup(ctx: Context, factors: Tensors, a: torch.Tensor, *, compute_uv: bool = True) -> None:
    _save(ctx, factors, a, compute_uv)


def _svd_backward(ctx: Context, *grads: Gradient) -> tuple[Gradient]:
    if not ctx.has_vectors and grads[1] is None:
        return (None,)
    factors = _factors(_ascend.svd.default, ctx.saved_tensors)
    return (pull_back(factors, grads if ctx.has_vectors else (None, grads[1], None)),)


def _svd_jvp(ctx: Context, saved: Tensors, tangents: Tensors) -> Tensors:
    u, s, vh = _factors(_ascend.svd.default, saved)
    tangent = tangents[0].to(s.dtype)
    if ctx.has_vectors:
        return tuple(part.to(ctx.dtype) for part in push_forward((u, s, vh), tangent))
    with full_precision():
        d_s = (u * (tangent @ vh.mT)).sum(-2).to(ctx.dtype)
    return d_s.new_zeros(0), d_s, d_s.new_zeros(0)


def _svd_vmap(_: object, dims: Sequence[int], a: torch.Tensor, *, compute_uv: bool = True) -> Any:
    check_svd(one_example(a, dims[0]))
    of_vectors = 0 if compute_uv else None
    return _ascend.svd.default(a.movedim(dims[0], 0), compute_uv=compute_uv), (of_vectors, 0, of_vectors)


def _eigh_setup(
    ctx: Context, factors: Tensors, a: torch.Tensor, *, upper: bool = False, compute_v: bool = True
) -> None:
    ctx.upper = upper
    _save(ctx, factors, a, compute_v)


def _eigh_backward(ctx: Context, grad_w: Gradient, grad_v: Gradient) -> tuple[Gradient]:
    w, v = _factors(_ascend.eigh.default, ctx.saved_tensors, upper=ctx.upper)
    with full_precision():
        if grad_v is None or not ctx.has_vectors:
            return (None if grad_w is None else (v * grad_w.to(w.dtype).unsqueeze(-2)) @ v.mT,)
        inner = _over(_skew(v.mT @ grad_v.to(w.dtype)), w, -1)
        return (v @ (inner if grad_w is None else inner + torch.diag_embed(grad_w.to(w.dtype))) @ v.mT,)


def _eigh_jvp(ctx: Context, saved: Tensors, tangents: Tensors) -> Tensors:
    w, v = _factors(_ascend.eigh.default, saved, upper=ctx.upper)
    with full_precision():
        moved = tangents[0].to(w.dtype) @ v
        d_v = v @ _over(v.mT @ moved, w, -1) if ctx.has_vectors else w.new_zeros(0)
        return (v * moved).sum(-2).to(ctx.dtype), d_v.to(ctx.dtype)


def _eigh_vmap(
    _: object, dims: Sequence[int], a: torch.Tensor, *, upper: bool = False, compute_v: bool = True
) -> Any:
    check_eigh(one_example(a, dims[0]))
    factors = _ascend.eigh.default(a.movedim(dims[0], 0), upper=upper, compute_v=compute_v)
    return factors, (0, 0 if compute_v else None)


def _in_float32(name: str) -> Callable[..., Any]:
    """Return the rule for autocast. The factors are float32, as tsqr's are."""

    def autocast(a: torch.Tensor, **options: bool) -> Any:
        with without_autocast():
            wide = a.to(computing_dtype(a.dtype)) if a.is_floating_point() else a
            return getattr(_ascend, name).default(wide, **options)

    return autocast


SVD = Rules(_svd_setup, _svd_backward, _svd_jvp, _svd_vmap, _in_float32("svd"))
EIGH = Rules(_eigh_setup, _eigh_backward, _eigh_jvp, _eigh_vmap, _in_float32("eigh"))
