"""The derivatives and vmap rules of the transforms, _stft and _overlap_add. All are linear in each tensor."""

import math
from collections.abc import Callable, Sequence

import torch

from ...core.backend import Call
from ...core.dtypes import from_parts, order_on_npu, parts
from ..common.batching import Dims, mapped_first, one_example
from ..common.rules import Context, Gradient, Rules, product_tangent, save_factors
from .axes import Axes, Kind
from .spectra import adjoint, operator_of, resized

_ascend = torch.ops.ascend


def of_transform(check: Callable[..., Call]) -> Rules:
    def setup(ctx: Context, _: object, x: torch.Tensor, lengths: object = None, *options: object) -> None:
        (ctx.axes,) = check(x, lengths, *options).options
        ctx.shape, ctx.dtype, ctx.resizes = x.shape, x.dtype, lengths is not None
        ctx.order = order_on_npu(x)  # PyTorch would copy a complex gradient of another layout, on the AI CPU

    def vmap(_: object, mapped: Sequence[int], x: torch.Tensor, *options: object) -> tuple[torch.Tensor, int]:
        ((kind, lengths, dims, norm),) = check(one_example(x, mapped[0]), *options).options
        return operator_of(kind)(x.movedim(mapped[0], 0), lengths, [dim + 1 for dim in dims], norm), 0

    return Rules(setup, _transform_backward, _transform_jvp, vmap, fold=_fold_transform)


def _fold_transform(_: object, call: Call, x: torch.Tensor, *__: object) -> torch.Tensor:
    """Transform one dimension at a time, with the dimensions before it merged, and those after it merged."""
    (axes,), shape = call.options, list(x.shape)
    if not axes.dims:
        return operator_of(axes.kind)(x.reshape(-1), [], [], axes.norm).view(shape)
    for kind, dim, n, _ in axes.one_by_one():
        x = x.reshape(math.prod(shape[:dim]), shape[dim], math.prod(shape[dim + 1 :]))
        x = operator_of(kind)(x, [n], [1], axes.norm)
        shape[dim] = x.shape[1]
    return x.view(shape)


def _transform_backward(ctx: Context, grad: torch.Tensor) -> tuple[torch.Tensor]:
    result = adjoint(grad, ctx.axes)
    if ctx.resizes:
        result = resized(result, ctx.axes.dims, ctx.shape)
    if ctx.dtype.is_complex:
        return (from_parts(result.to(ctx.dtype.to_real()), ctx.order),)
    return (result if ctx.axes.kind == Kind.TO_HALF else result[..., 0],)


def _transform_jvp(ctx: Context, _: object, tangents: Sequence[torch.Tensor]) -> torch.Tensor:
    kind, *options = ctx.axes
    return operator_of(kind)(tangents[0], *options)


def _stft_setup(
    ctx: Context, _: object, signal: torch.Tensor, window: torch.Tensor, hop: int, norm: str | None
) -> None:
    save_factors(ctx, signal, window)
    ctx.length, ctx.n, ctx.hop, ctx.norm = signal.shape[-1], window.shape[0], hop, norm


def _stft_backward(ctx: Context, grad: torch.Tensor) -> tuple[Gradient, Gradient]:
    signal, window = ctx.saved_tensors
    frames = adjoint(grad, Axes(Kind.TO_HALF, [ctx.n], [grad.dim() - 1], ctx.norm))
    return (
        None if window is None else _ascend._overlap_add.default(frames, window, ctx.hop, ctx.length),
        None if signal is None else frames * signal.unfold(-1, ctx.n, ctx.hop),
    )


def _stft_jvp(ctx: Context, saved: Sequence[torch.Tensor], tangents: Sequence[Gradient]) -> torch.Tensor:
    first, *rest = product_tangent(
        lambda x, w: parts(_ascend._stft.default(x, w, ctx.hop, ctx.norm)), saved, tangents
    )
    return torch.view_as_complex(sum(rest, first))


def _stft_vmap(
    _: object, dims: Dims, signal: torch.Tensor, window: torch.Tensor, hop: int, norm: str | None
) -> tuple[torch.Tensor, int]:
    rank = one_example(signal, dims[0]).dim()
    signal, window = mapped_first(signal, dims[0], rank), mapped_first(window, dims[1], rank + 1)
    if dims[1] is None:
        return _ascend._stft.default(signal, window, hop, norm), 0
    return _ascend.rfft.default(signal.unfold(-1, window.shape[-1], hop) * window, norm=norm), 0


def _add_setup(
    ctx: Context, _: object, frames: torch.Tensor, window: torch.Tensor, hop: int, length: int
) -> None:
    save_factors(ctx, frames, window)
    (ctx.count, ctx.n), ctx.hop, ctx.length = frames.shape[-2:], hop, length


def _add_backward(ctx: Context, grad: torch.Tensor) -> list[Gradient]:
    pieces = grad.unfold(-1, ctx.n, ctx.hop).narrow(-2, 0, ctx.count)
    return [None if factor is None else pieces * factor for factor in reversed(ctx.saved_tensors)]


def _add_jvp(ctx: Context, saved: Sequence[torch.Tensor], tangents: Sequence[Gradient]) -> torch.Tensor:
    first, *rest = product_tangent(
        lambda x, w: _ascend._overlap_add.default(x, w, ctx.hop, ctx.length), saved, tangents
    )
    return sum(rest, first)


def _add_vmap(
    _: object, dims: Dims, frames: torch.Tensor, window: torch.Tensor, hop: int, length: int
) -> tuple[torch.Tensor, int]:
    rank = one_example(frames, dims[0]).dim()
    frames, window = mapped_first(frames, dims[0], rank), mapped_first(window, dims[1], rank)
    if dims[1] is not None:
        frames, window = frames * window, window.new_ones(window.shape[-1])
    return _ascend._overlap_add.default(frames, window, hop, length), 0


STFT = Rules(_stft_setup, _stft_backward, _stft_jvp, _stft_vmap)
OVERLAP_ADD = Rules(_add_setup, _add_backward, _add_jvp, _add_vmap)
