"""The functions stft and istft. Their arithmetic on an NPU is real, because it has few complex operators."""

import operator
import warnings
from typing import Any, NamedTuple

import torch
from torch.nn.functional import pad

from ..._torch.autograd import is_readable
from ...backends.selection import runs_on_ascend
from ...backends.steps import recording_steps
from ...core.dtypes import COMPLEXES, FLOATS, REALS, computing_dtype, parts
from ...core.errors import ArgumentTypeError, ArgumentValueError
from ...simulator.steps import on_host
from ..common.checks import check_dtype, check_not_traced, check_precision, check_same_device
from .operators import check_transform

_PAD_MODES = ("reflect", "constant", "replicate", "circular")
_LEAST_OVERLAP = 1e-11  # torch.istft's threshold


class Framing(NamedTuple):
    n_fft: int
    hop: int
    width: int
    norm: str | None
    dtype: torch.dtype

    def covered(self, frames: int) -> int:
        """Return the samples from the first frame's start to the last one's end."""
        return self.n_fft + self.hop * (frames - 1)


def stft(
    input: torch.Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: torch.Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> torch.Tensor:
    """Return the short-time transform `[batch, bins, frames]` of `input[batch, samples]`, like `torch.stft`.

    The batch dimension is optional. Overlapping frames are read in place, and the window is applied inside
    the transform. Half types are computed in float32 and give complex64.
    """
    n_fft, hop, width, norm, dtype = check_forward(
        input, n_fft, hop_length, win_length, window, center, pad_mode, normalized, onesided, return_complex,
        align_to_window,
    )  # fmt: skip
    with recording_steps():
        # Autocast refuses to concatenate one half type under the other.
        widens = dtype == torch.float64 or torch.is_autocast_enabled(input.device.type)
        signals = [signal.to(dtype) if widens else signal for signal in _split(input)]
        if center:
            signals = [_padded(signal, n_fft // 2, pad_mode) for signal in signals]
        elif align_to_window:
            signals = [pad(signal, margins(n_fft, width)) for signal in signals]
        windows = _windows(input, window, n_fft, width, dtype)
        if len(signals) + len(windows) > 2 or not (onesided is None or onesided):
            spectrum = _two_sided([signal.to(dtype) for signal in signals], windows, hop, norm)
        else:
            spectrum = torch.ops.ascend._stft.default(signals[0], windows[0], hop, norm)
    return spectrum.mT if return_complex is None or return_complex else torch.view_as_real(spectrum.mT)


def check_forward(
    input: torch.Tensor,
    n_fft: int,
    hop_length: int | None,
    win_length: int | None,
    window: torch.Tensor | None,
    center: bool,
    pad_mode: str,
    normalized: bool,
    onesided: bool | None,
    return_complex: bool | None,
    align_to_window: bool | None,
) -> Framing:
    """Check the arguments of stft."""
    check_dtype("stft", "input", input, (*FLOATS, *COMPLEXES))
    framing = _framing("stft", input, n_fft, hop_length, win_length, window, normalized)
    n_fft = framing.n_fft
    if input.dim() not in (1, 2):
        raise ArgumentValueError(f"stft: input must have 1 or 2 dimensions; got shape {tuple(input.shape)}")
    is_complex = input.is_complex() or (window is not None and window.is_complex())
    if is_complex and onesided:
        raise ArgumentValueError("stft: onesided needs a real input and window; got a complex one")
    if return_complex is None and not is_complex:
        raise ArgumentValueError("stft: return_complex must be given for real input; got None")
    if center and align_to_window is not None:
        raise ArgumentValueError(
            f"stft: align_to_window needs center=False; got {align_to_window} with center=True"
        )
    samples = input.shape[-1]
    if center:
        _check_padding(samples, n_fft // 2, pad_mode)
    if samples + (n_fft // 2 * 2 if center else 0) < n_fft:
        raise ArgumentValueError(
            f"stft: n_fft must not exceed the padded input; got {n_fft} for {samples} samples"
        )
    return framing


def istft(
    input: torch.Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: torch.Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> torch.Tensor:
    """Return the signal whose `stft` is nearest to `input[batch, bins, frames]`, like `torch.istft`.

    Windows that leave a sample uncovered are a ValueError in eager mode on the CPU. Elsewhere the check
    would wait for the device or break the graph, so such a sample is NaN.
    """
    signal, missing = overlap_added(
        input, n_fft, hop_length, win_length, window, center, normalized, onesided, length, return_complex
    )
    if not torch.compiler.is_compiling() and missing:
        kept = signal.shape[-1] - missing
        warnings.warn(f"istft: the frames give {kept} samples, so zeros pad them to {length}", stacklevel=2)
    return signal


def overlap_added(
    input: torch.Tensor,
    n_fft: int,
    hop_length: int | None,
    win_length: int | None,
    window: torch.Tensor | None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
    *,
    waits_for_device: bool = False,
) -> tuple[torch.Tensor, int]:
    """Return istft's result, and the number of zeros that pad it to `length`."""
    (n_fft, hop, width, norm, dtype), start, length = check_inverse(
        input, n_fft, hop_length, win_length, window, center, normalized, onesided, length, return_complex
    )
    count = input.shape[-1]
    covered = n_fft + hop * (count - 1)
    kept = torch.sym_min(length, covered - start)

    def overlap_add(frames: "list[torch.Tensor]") -> "list[torch.Tensor]":  # quoted for torch 2.6's Dynamo
        terms = [[torch.ops.ascend._overlap_add.default(f, w, hop, covered) for w in windows] for f in frames]
        return [part.narrow(-1, start, kept) for part in _product(terms)]

    with recording_steps():
        windows = _windows(input, window, n_fft, width, dtype)
        envelope = overlap_add([part.expand(count, n_fft) for part in windows])
        if waits_for_device or is_readable(envelope[0]):
            _check_overlap(envelope)
        else:
            envelope = _nan_where_uncovered(envelope)
        inverse = torch.ops.ascend.ifft.default if return_complex else torch.ops.ascend.irfft.default
        frames = [part.to(dtype) for part in _split(inverse(input.mT, n_fft, -1, norm))]
        signals = _quotient(overlap_add(frames), envelope)
        if torch.compiler.is_compiling() or kept < length:
            signals = [pad(signal, (0, length - kept)) for signal in signals]
    return torch.ops.ascend.complex.default(*signals) if return_complex else signals[0], length - kept


def check_inverse(
    input: torch.Tensor,
    n_fft: int,
    hop_length: int | None,
    win_length: int | None,
    window: torch.Tensor | None,
    center: bool,
    normalized: bool,
    onesided: bool | None,
    length: int | None,
    return_complex: bool,
) -> tuple[Framing, int, int]:
    """Check the arguments of istft. Also return the first sample that is kept, and the result's length."""
    check_dtype("istft", "input", input, COMPLEXES)
    framing = _framing("istft", input, n_fft, hop_length, win_length, window, normalized)
    n_fft, hop, width = framing.n_fft, framing.hop, framing.width
    if input.dim() not in (2, 3) or input.numel() == 0:
        raise ArgumentValueError(
            f"istft: input must have 2 or 3 dimensions, none empty; got {tuple(input.shape)}"
        )
    bins, count = input.shape[-2:]
    check_not_traced("istft", "the number of frames", count)
    onesided = bins != n_fft if onesided is None else onesided
    if bins != (n_fft // 2 + 1 if onesided else n_fft):
        raise ArgumentValueError(
            f"istft: the bins of input must match n_fft and onesided; got {bins} for {n_fft}"
        )
    if hop > width:
        raise ArgumentValueError(f"istft: hop_length must not exceed win_length; got {hop} and {width}")
    if return_complex and onesided:
        raise ArgumentValueError("istft: return_complex needs a two-sided input; got a one-sided one")
    if window is not None and window.is_complex() and not return_complex:
        raise ArgumentValueError(f"istft: a complex window needs return_complex=True; got {window.dtype}")
    start = n_fft // 2 if center else 0
    length = framing.covered(count) - 2 * start if length is None else _as_integer("istft", "length", length)
    if length < 1:
        raise ArgumentValueError(f"istft: the result's length must be at least 1; got {length}")
    return framing, start, length


def _framing(
    name: str,
    input: torch.Tensor,
    n_fft: int,
    hop_length: int | None,
    win_length: int | None,
    window: torch.Tensor | None,
    normalized: bool,
) -> Framing:
    """Check the arguments that both directions share, and fill in their defaults."""
    n_fft = _as_integer(name, "n_fft", n_fft)
    if n_fft < 1:
        raise ArgumentValueError(f"{name}: n_fft must be at least 1; got {n_fft}")
    check_transform(name, input, n_fft, None)
    hop = n_fft // 4 if hop_length is None else _as_integer(name, "hop_length", hop_length)
    width = n_fft if win_length is None else _as_integer(name, "win_length", win_length)
    if hop < 1:
        raise ArgumentValueError(f"{name}: hop_length must be at least 1; got {hop}")
    if not 1 <= width <= n_fft:
        raise ArgumentValueError(f"{name}: win_length must be from 1 to n_fft; got {width} for {n_fft}")
    dtype = computing_dtype(input.dtype)
    if window is not None:
        check_dtype(name, "window", window, (*REALS, *COMPLEXES))
        check_same_device(name, "input and window", input, window)
        check_precision(name, "window", window.dtype, input)
        if window.dim() != 1 or window.shape[0] != width:
            raise ArgumentValueError(
                f"{name}: window must have win_length elements; got {tuple(window.shape)} for {width}"
            )
        # Avoid torch.promote_types, which torch 2.6 exports as a node that it cannot load.
        dtype = torch.float64 if computing_dtype(window.dtype) == torch.float64 else dtype
    return Framing(n_fft, hop, width, "ortho" if normalized else None, dtype)


def _as_integer(name: str, argument: str, size: Any) -> Any:
    """Return a size as an integer.

    Like PyTorch, accept a NumPy integer or an integer tensor of one element.
    """
    if isinstance(size, (int, torch.SymInt)):
        return size
    check_not_traced(name, argument, size)
    try:
        return operator.index(size)
    except TypeError:
        raise ArgumentTypeError(f"{name}: {argument} must be an integer; got {size!r}") from None


def _check_padding(samples: int, margin: int, mode: str) -> None:
    if mode not in _PAD_MODES:
        raise ArgumentValueError(f"stft: pad_mode must be one of {', '.join(_PAD_MODES)}; got {mode!r}")
    least = margin + 1 if mode == "reflect" else margin if mode == "circular" else int(mode == "replicate")
    if samples < least:
        raise ArgumentValueError(
            f"stft: input is too short for pad_mode {mode!r}; got {samples} samples, not {least}"
        )


@on_host()
def _check_overlap(envelope: list[torch.Tensor]) -> None:
    pieces = [part.detach().cpu() for part in envelope]
    sizes = pieces[0].abs() if len(pieces) == 1 else torch.hypot(pieces[0], pieces[1])
    check_least_overlap(sizes.min().item())


def check_least_overlap(least: float) -> None:
    if least < _LEAST_OVERLAP:
        raise ArgumentValueError(
            f"istft: the windows must cover every sample; got a squared sum of {least:g}"
        )


def _nan_where_uncovered(envelope: list[torch.Tensor]) -> list[torch.Tensor]:
    """Make the divisor NaN below PyTorch's threshold, where a quotient would be infinite or mostly noise."""
    pieces = [part.detach() for part in envelope]
    # The squares of a complex envelope may overflow or vanish, but only far from the threshold.
    sizes = pieces[0].abs() if len(pieces) == 1 else (pieces[0].square() + pieces[1].square()).sqrt()
    nan = sizes.new_zeros(()) / 0  # torch 2.7 cannot save an exported program that has a constant NaN
    return [torch.where(sizes < _LEAST_OVERLAP, nan, part) for part in envelope]


def _padded(signal: torch.Tensor, margin: int, mode: str) -> torch.Tensor:
    """Pad by concatenation, which copies the middle as one block. `pad` gathers it a sample at a time."""
    if mode == "constant":
        return pad(signal, (margin, margin))
    samples = signal.shape[-1]
    if mode == "reflect":
        head, tail = (signal.narrow(-1, first, margin).flip(-1) for first in (1, samples - 1 - margin))
    elif mode == "circular":
        head, tail = (signal.narrow(-1, first, margin) for first in (samples - margin, 0))
    else:
        head, tail = (
            signal.narrow(-1, end, 1).expand(*signal.shape[:-1], margin) for end in (0, samples - 1)
        )
    return torch.cat((head, signal, tail), -1)


def margins(n_fft: int, width: int) -> tuple[int, int]:
    return (n_fft - width) // 2, (n_fft - width + 1) // 2


def _windows(
    input: torch.Tensor, window: torch.Tensor | None, n_fft: int, width: int, dtype: torch.dtype
) -> list[torch.Tensor]:
    """Return the window's parts, centred in `n_fft` samples."""
    window = torch.full((width,), 1, dtype=dtype, device=input.device) if window is None else window
    windows = [part.to(dtype) for part in _split(window)]
    return windows if width == n_fft else [pad(part, margins(n_fft, width)) for part in windows]


def _split(tensor: torch.Tensor) -> list[torch.Tensor]:
    """Return [real] or [real, imaginary], the form of a possibly complex value in this module."""
    return list(parts(tensor).unbind(-1)) if tensor.is_complex() else [tensor]


def _product(terms: list[list[torch.Tensor]]) -> list[torch.Tensor]:
    """Return a product's parts. terms[i][j] is part i of one factor times part j of the other."""
    if len(terms) == 2 and len(terms[0]) == 2:
        return [terms[0][0] - terms[1][1], terms[0][1] + terms[1][0]]
    return [term for row in terms for term in row]


def _quotient(dividend: list[torch.Tensor], divisor: list[torch.Tensor]) -> list[torch.Tensor]:
    if len(divisor) == 1:
        return [part / divisor[0] for part in dividend]
    # Scaled by hand so that the squares stay in range: torch_npu has no hypot.
    scale = (divisor[0].abs() + divisor[1].abs()).detach()
    real, imag = (part / scale for part in divisor)
    size = (real * real + imag * imag) * scale
    return _product([[part / size * factor for factor in (real, -imag)] for part in dividend])


def _two_sided(
    signals: list[torch.Tensor], windows: list[torch.Tensor], hop: int, norm: str | None
) -> torch.Tensor:
    """Return all bins of possibly complex frames u + iv. Ascend makes them from the one-sided U and V."""
    n = windows[0].shape[0]
    # In eager mode on the CPU, complex products and the gradient of `unfold` are fast.
    if is_readable(signals[0]) and not runs_on_ascend(signals[0]):
        signal, window = (
            x[0] if len(x) == 1 else torch.ops.ascend.complex.default(*x) for x in (signals, windows)
        )
        return torch.ops.ascend.fft.default(signal.unfold(-1, n, hop) * window, None, -1, norm)
    terms = [[parts(torch.ops.ascend._stft.default(x, w, hop, norm)) for w in windows] for x in signals]
    spectra = []
    for half in _product(terms):
        real, imag = half.unbind(-1)
        mirror = [part[..., 1 : (n + 1) // 2].flip(-1) for part in (real, imag)]
        spectra.append((torch.cat((real, mirror[0]), -1), torch.cat((imag, -mirror[1]), -1)))
    real, imag = spectra[0]
    if len(spectra) == 2:
        real, imag = real - spectra[1][1], imag + spectra[1][0]
    return torch.ops.ascend.complex.default(real, imag)
