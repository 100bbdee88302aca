"""Launch the transforms of csrc/cpu/fft."""

import torch

from ...core.dtypes import computing_dtype
from ...core.native import NativeProgram
from ...core.views import View
from .axes import Axes, Kind


def transform(program: NativeProgram, x: View, out: View, axes: Axes, window: View | None = None) -> None:
    x, out, steps = axes.on_views(x, out)
    is_real = not x.dtype.is_complex and axes.kind != Kind.FROM_HALF
    x = _cast(program, x, out.dtype.to_real() if is_real else torch.promote_types(out.dtype, torch.complex64))
    numbers = [number for kind, dim, n, _ in steps for number in (kind, len(x.shape) - 1 - dim, n)]
    scales = tuple([step.scale for step in steps])
    program.launch("fft", (x, window, out), is_real, len(steps), *numbers, reals=scales)


def stft(program: NativeProgram, signal: View, window: View, out: View, hop: int, axes: Axes) -> None:
    dtype = out.dtype.to_real()
    frames = _cast(program, signal, dtype).frames(window.numel, hop)
    transform(program, frames, out, axes, program.dense(window, dtype))


def overlap_add(program: NativeProgram, frames: View, window: View, signal: View, hop: int) -> None:
    dtype = computing_dtype(signal.dtype)
    views = _cast(program, frames, dtype), program.dense(window, dtype), program.writable(signal, dtype)
    program.launch("overlap_add", views, hop)


def _cast(program: NativeProgram, x: View, dtype: torch.dtype) -> View:
    return x if x.dtype == dtype else program.dense(x, dtype)
