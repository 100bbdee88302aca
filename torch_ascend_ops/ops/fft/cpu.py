"""The transforms by csrc/cpu/fft."""

import torch

from ...core.native import NativeProgram
from ...core.views import View, memory_order
from .schemas import scale_of


def rfft(
    program: NativeProgram, x: View, out: View, n: int, dim: int, norm: str | None, window: View | None = None
) -> None:
    x = _as(program, x.narrow(dim, 0, n), out.dtype.to_real())
    _launch(program, "rfft", x, window, out, n, dim, scale_of(norm, n, "forward"))


def irfft(program: NativeProgram, x: View, out: View, n: int, dim: int, norm: str | None) -> None:
    x = _as(program, x.narrow(dim, 0, n // 2 + 1), out.dtype.to_complex())
    _launch(program, "irfft", x, None, out, n, dim, scale_of(norm, n, "backward"))


def stft(program: NativeProgram, signal: View, window: View, out: View, hop: int, norm: str | None) -> None:
    n, dtype = window.numel, out.dtype.to_real()
    frames = _as(program, signal, dtype).frames(n, hop)
    rfft(program, frames, out, n, len(out.shape) - 1, norm, program.dense(window, dtype))


def _as(program: NativeProgram, x: View, dtype: torch.dtype) -> View:
    return x if x.dtype == dtype else program.dense(x, dtype)


def _launch(
    program: NativeProgram,
    kernel: str,
    x: View,
    window: View | None,
    out: View,
    n: int,
    dim: int,
    scale: float,
) -> None:
    if not out.is_contiguous:
        order = memory_order(out.strides)
        x, out, dim = x.permute(order), out.permute(order), order.index(dim)
    program.launch(kernel, (x, window, out), n, len(x.shape) - 1 - dim, reals=(scale,))
