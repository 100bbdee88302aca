"""The routes of torch.stft and torch.istft."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch

from ...backends.selection import backend_of
from ...core.backend import Prepared
from ...simulator.steps import on_host
from ..common.route import Declined, Route, composed, provoke_warnings
from ..common.small_calls import leave_if_small
from . import short_time
from . import short_time_native as native
from .routes import check_promotion, narrowed, on_widened, stays_half

aten = torch.ops.aten

_WIDE = (torch.float32, torch.float64, torch.complex64, torch.complex128)


def _single_element(rank: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    """Return a CPU tensor of one element, for provoking a warning."""
    with on_host():
        return torch.ones((1,) * rank, dtype=dtype, device="cpu")


def _stft(
    x: torch.Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: torch.Tensor | None = None,
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> torch.Tensor:
    """Compute aten::stft. torch.stft has already padded `x` to centre the frames."""
    check_promotion(x)
    options: dict[str, Any] = {
        "normalized": normalized,
        "onesided": onesided,
        "align_to_window": align_to_window,
    }
    spectrum = short_time.stft(
        x, n_fft, hop_length, win_length, window, center=False, return_complex=return_complex, **options
    )
    if window is None or return_complex is False:
        one = _single_element(1)
        tiny_window = None if window is None else one
        provoke_warnings(
            aten.stft.default, one, 1, 1, 1, tiny_window, False, None, return_complex is not False
        )
    return narrowed(spectrum) if stays_half(x, window) else spectrum


def _is_less_precise(dtype: torch.dtype, other: torch.dtype) -> bool:
    if not (dtype.is_floating_point or dtype.is_complex):
        return True
    return other.is_complex and torch.finfo(dtype).eps > torch.finfo(other).eps


def _istft(
    x: torch.Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: torch.Tensor | None = None,
    *options: Any,
) -> torch.Tensor:
    check_promotion(x)
    if window is not None and _is_less_precise(window.dtype, x.dtype):
        raise Declined("PyTorch sums the window's squares in the window's own, less precise dtype")
    signal, missing = short_time.overlap_added(
        x, n_fft, hop_length, win_length, window, *options, waits_for_device=True
    )
    if window is None or missing:
        tiny = _single_element(2, torch.complex64), 1, 1, 1, None if window is None else _single_element(1)
        provoke_warnings(aten.istft.default, *tiny, False, False, True, 2 if missing else 1)
    return narrowed(signal) if stays_half(x, window) else signal


def _prepare_stft(
    x: torch.Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: torch.Tensor | None = None,
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> Prepared:
    is_two_sided = x.is_complex() or onesided is False
    if x.is_cpu and x.dim() == 2 and x.shape[0] > 1 and x.stride(0) < x.shape[1] * x.stride(1):
        raise Declined("the signals are interleaved or overlap")
    if window is not None and return_complex and not align_to_window and native.is_usual(x, window):
        framing = short_time.check_forward(
            x, n_fft, hop_length, win_length, window, False, "constant", normalized, onesided, True, None
        )
        if is_two_sided:
            return native.prepare_two_sided_stft(x, framing)
        return native.prepare_stft(x, window, framing)
    if x.dtype in _WIDE and is_two_sided and backend_of(x).name == "native":
        raise Declined("its own steps around our two-sided transform are faster")
    return composed(_stft)


def _prepare_istft(
    x: torch.Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: torch.Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Prepared:
    if window is not None and native.is_usual(x, window):
        framing, start, length = short_time.check_inverse(
            x, n_fft, hop_length, win_length, window, center, normalized, onesided, length, return_complex
        )
        if start + length <= framing.covered(x.shape[-1]):
            return native.prepare_istft(x, window, framing, start, length, return_complex)
    if x.dtype in (torch.complex64, torch.complex128):
        leave_if_small("istft", x, x.numel())
    return composed(_istft)


def _has_no_signals(x: torch.Tensor, margins: Sequence[int]) -> bool:
    """Return whether this is torch.stft's padding of an empty batch, which PyTorch refuses.

    It passes the batch as the channels, and those must not be empty.
    """
    return x.dim() == 3 and x.shape[1] == 0 and x.shape[2] > 0


def _pad_no_signals(*_: object) -> Prepared:
    return composed(lambda x, margins: x.new_empty(x.shape[0], 0, x.shape[2] + sum(margins)))


def short_time_routes() -> Iterator[Route]:
    yield Route(aten.stft.default, "torch.stft", _prepare_stft, _stft, on_widened)
    yield Route(aten.istft.default, "torch.istft", _prepare_istft, _istft, on_widened)
    for padding in (aten.reflection_pad1d.default, aten.replication_pad1d.default):
        yield Route(padding, None, _pad_no_signals, only_if=_has_no_signals)
