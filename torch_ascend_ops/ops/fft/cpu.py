"""Launch the transforms of csrc/cpu/fft."""

import torch

from ...core.dtypes import computing_dtype
from ...core.native import NativeProgram
from ...core.views import View, contiguous_strides
from .axes import Axes, Kind


def transform(program: NativeProgram, x: View, out: View, axes: Axes, window: View | None = None) -> None:
    x, out, steps = axes.on_views(x, out)
    # A complex axis of one point would be a whole pass that changes nothing.
    steps = [step for step in steps if step.n > 1 or step.kind.is_half] or steps[:1]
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
    frames, window = _cast(program, frames, dtype), program.dense(window, dtype)
    program.launch("overlap_add", (frames, window, None, program.writable(signal, dtype)), hop, 0)


def istft(
    program: NativeProgram,
    x: View,
    window: View,
    signal: View,
    envelope: View,
    hop: int,
    start: int,
    axes: Axes,
) -> None:
    """Invert `x[..., bins, frames]`. For a complex signal, `window`, `hop` and `start` count real parts."""

    def in_reals(view: View) -> View:
        shape = (*view.shape[:-1], view.shape[-1] * view.dtype.itemsize // window.dtype.itemsize)
        return view.parts().as_strided(shape, contiguous_strides(shape))

    *batch, _, count = x.shape
    window, frames = (
        program.dense(window, window.dtype),
        program.temporary((*batch, count, *axes.lengths), signal.dtype),
    )
    transform(program, x.permute((*range(len(batch)), len(batch) + 1, len(batch))), frames, axes)
    windows = window.as_strided((count, window.numel), (0, 1))
    program.launch("overlap_add", (windows, window, None, envelope), hop, start)
    program.launch("overlap_add", (in_reals(frames), window, envelope, in_reals(signal)), hop, start)


def _cast(program: NativeProgram, x: View, dtype: torch.dtype) -> View:
    return x if x.dtype == dtype else program.dense(x, dtype)
