"""Rules of ascend::_stft and ascend::_overlap_add."""

from collections.abc import Sequence

import torch

from ...core.batching import Dims, mapped_first, one_example
from ...core.rules import Context, Gradient, product_tangent, register, save_factors
from .spectra import parts, rfft_adjoint

_stft = torch.ops.ascend._stft.default
_overlap_add = torch.ops.ascend._overlap_add.default


def _stft_setup(
    ctx: Context, _: object, signal: torch.Tensor, window: torch.Tensor, hop: int, norm: str | None
) -> None:
    save_factors(ctx, signal, window)
    ctx.length, ctx.n, ctx.hop, ctx.norm = signal.shape[-1], window.shape[0], hop, norm


def _stft_backward(ctx: Context, grad: torch.Tensor) -> tuple[Gradient, Gradient]:
    signal, window = ctx.saved_tensors
    frames = rfft_adjoint(grad, ctx.n, grad.dim() - 1, ctx.norm)
    return (
        None if window is None else _overlap_add(frames, window, ctx.hop, ctx.length),
        None if signal is None else frames * signal.unfold(-1, ctx.n, ctx.hop),
    )


def _stft_jvp(ctx: Context, saved: Sequence[torch.Tensor], tangents: Sequence[Gradient]) -> torch.Tensor:
    first, *rest = product_tangent(lambda x, w: parts(_stft(x, w, ctx.hop, ctx.norm)), saved, tangents)
    return torch.view_as_complex(sum(rest, first))


def _stft_vmap(
    _: object, dims: Dims, signal: torch.Tensor, window: torch.Tensor, hop: int, norm: str | None
) -> tuple[torch.Tensor, int]:
    rank = one_example(signal, dims[0]).dim()
    signal, window = mapped_first(signal, dims[0], rank), mapped_first(window, dims[1], rank + 1)
    if dims[1] is None:
        return _stft(signal, window, hop, norm), 0
    return torch.ops.ascend.rfft.default(signal.unfold(-1, window.shape[-1], hop) * window, norm=norm), 0


def _add_setup(
    ctx: Context, _: object, frames: torch.Tensor, window: torch.Tensor, hop: int, length: int
) -> None:
    save_factors(ctx, frames, window)
    (ctx.count, ctx.n), ctx.hop, ctx.length = frames.shape[-2:], hop, length


def _add_backward(ctx: Context, grad: torch.Tensor) -> list[Gradient]:
    pieces = grad.unfold(-1, ctx.n, ctx.hop).narrow(-2, 0, ctx.count)
    return [None if factor is None else pieces * factor for factor in reversed(ctx.saved_tensors)]


def _add_jvp(ctx: Context, saved: Sequence[torch.Tensor], tangents: Sequence[Gradient]) -> torch.Tensor:
    first, *rest = product_tangent(lambda x, w: _overlap_add(x, w, ctx.hop, ctx.length), saved, tangents)
    return sum(rest, first)


def _add_vmap(
    _: object, dims: Dims, frames: torch.Tensor, window: torch.Tensor, hop: int, length: int
) -> tuple[torch.Tensor, int]:
    rank = one_example(frames, dims[0]).dim()
    frames, window = mapped_first(frames, dims[0], rank), mapped_first(window, dims[1], rank)
    if dims[1] is not None:
        frames, window = frames * window, window.new_ones(window.shape[-1])
    return _overlap_add(frames, window, hop, length), 0


register(_stft, setup=_stft_setup, backward=_stft_backward, jvp=_stft_jvp, vmap=_stft_vmap)
register(_overlap_add, setup=_add_setup, backward=_add_backward, jvp=_add_jvp, vmap=_add_vmap)
