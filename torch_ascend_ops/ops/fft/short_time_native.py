"""Plan the usual calls of torch.stft and torch.istft as one program of the native back end.

The general steps in short_time.py give the same bits, but cost a short signal more than its transforms do.
"""

import torch

from ...backends.selection import backend_of
from ...core.backend import Call, Kernels, Output, Prepared
from ...core.dtypes import computing_dtype
from ..common.operator import prepare
from ..common.route import composed
from . import cpu
from .axes import Axes, Kind
from .operators import check_one, check_stft
from .short_time import Framing, check_least_overlap, margins


def is_usual(x: torch.Tensor, window: torch.Tensor) -> bool:
    """Return whether the call is a native one, with a real window in the precision of `x`."""
    is_wide = window.dtype == computing_dtype(x.dtype) == x.dtype.to_real()
    return is_wide and x.numel() > 0 and backend_of(x).name == "native"


def prepare_stft(x: torch.Tensor, window: torch.Tensor, framing: Framing) -> Prepared:
    """Prepare the one-sided transform of a real `x`."""
    call = check_stft(x, _centred(window, framing), framing.hop, framing.norm)
    run = prepare("stft", Kernels(cpu.stft, cpu.stft, None), call)
    return composed(lambda x, _n, _hop, _width, window, *_: run(x, _centred(window, framing)).mT)


def prepare_two_sided_stft(x: torch.Tensor, framing: Framing) -> Prepared:
    """Prepare all bins. The kernels apply a window only for half of them, so we form the frames."""
    n_fft, hop = framing.n_fft, framing.hop
    shape = x.unfold(-1, n_fft, hop).shape
    call = check_one(Kind.FORWARD, x.new_empty(shape), norm=framing.norm)
    run = prepare("stft", Kernels(cpu.transform, cpu.transform, None), call)

    def framed(x: torch.Tensor, _n: int, _hop: int, _width: int, window: torch.Tensor, *_: object) -> object:
        return run(torch.mul(x.unfold(-1, n_fft, hop), _centred(window, framing), out=x.new_empty(shape))).mT

    return composed(framed)


def prepare_istft(
    x: torch.Tensor, window: torch.Tensor, framing: Framing, start: int, length: int, is_complex: bool
) -> Prepared:
    """Prepare an inverse whose frames reach all `length` samples from `start`."""
    # A complex frame is added as a real one of twice the length.
    repeats, kind = (2, Kind.BACKWARD) if is_complex else (1, Kind.FROM_HALF)

    def weights(window: torch.Tensor) -> torch.Tensor:
        centred = _centred(window, framing)
        return torch.stack((centred, centred), -1).view(-1) if is_complex else centred

    signal = Output((*x.shape[:-2], length), x.dtype if is_complex else window.dtype)
    envelope = Output((repeats * length,), window.dtype)
    axes = Axes(kind, [framing.n_fft], [x.dim() - 1], framing.norm)
    call = Call((x, weights(window)), (signal, envelope), (repeats * framing.hop, repeats * start, axes))
    run = prepare("istft", Kernels(cpu.istft, cpu.istft, None), call)

    def checked(x: torch.Tensor, _n: int, _hop: int, _width: int, window: torch.Tensor, *_: object) -> object:
        signal, envelope = run(x, weights(window))
        check_least_overlap(envelope.min().item())
        return signal

    return composed(checked)


def _centred(window: torch.Tensor, framing: Framing) -> torch.Tensor:
    if framing.width == framing.n_fft:
        return window
    return torch.constant_pad_nd(window, margins(framing.n_fft, framing.width))
