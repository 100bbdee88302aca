"""The schemas of the transforms, each with its check."""

from collections.abc import Sequence

import torch

from ...backends.selection import runs_on_ascend
from ...core.backend import Call, Output
from ...core.dtypes import COMPLEXES, FLOATS, REALS, computing_dtype, spectrum_dtype
from ...core.errors import ArgumentValueError, DimensionError
from ..common.checks import check_dtype, check_precision, check_same_device
from .axes import Axes, Kind

ASCEND_MAX_LENGTH = 1 << 22
NAMES = {Kind.FORWARD: "fft", Kind.BACKWARD: "ifft", Kind.TO_HALF: "rfft", Kind.FROM_HALF: "irfft"}

Ints = Sequence[int] | None


ALONG_ONE = "{}(Tensor x, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor"


def check_one(
    kind: Kind, x: torch.Tensor, n: int | None = None, dim: int = -1, norm: str | None = None
) -> Call:
    return _check(NAMES[kind], kind, x, "n", [n], [dim], norm)


ALONG_SEVERAL = "{}n(Tensor x, SymInt[]? s=None, int[]? dim=None, str? norm=None) -> Tensor"


def check_several(
    kind: Kind, x: torch.Tensor, s: Ints = None, dim: Ints = None, norm: str | None = None
) -> Call:
    operator = f"{NAMES[kind]}n"
    if s is not None and len(s) != len(s if dim is None else dim):
        raise ArgumentValueError(f"{operator}: s and dim must have one length; got {list(s)} and {dim}")
    if s is not None and len(s) > x.dim():
        raise ArgumentValueError(
            f"{operator}: s must not be longer than x's shape; got {list(s)} for {tuple(x.shape)}"
        )
    dims = dims_of(x, s, dim)
    if kind.is_half and not dims:
        raise ArgumentValueError(
            f"{operator}: dim must name a dimension; got none for x of shape {tuple(x.shape)}"
        )
    lengths = [None] * len(dims) if s is None else [None if isinstance(n, int) and n == -1 else n for n in s]
    return _check(operator, kind, x, "s", lengths, dims, norm)


def dims_of(x: torch.Tensor, s: Ints = None, dim: Ints = None, *_: object) -> Sequence[int]:
    return range(-(x.dim() if s is None else len(s)), 0) if dim is None else dim


def _check(
    operator: str,
    kind: Kind,
    x: torch.Tensor,
    argument: str,
    given: Sequence[int | None],
    named: Sequence[int],
    norm: str | None,
) -> Call:
    check_dtype(operator, "x", x, REALS if kind == Kind.TO_HALF else COMPLEXES + REALS)
    dims = [_check_dim(operator, x, dim) for dim in named]
    if len(set(dims)) < len(dims):
        raise ArgumentValueError(f"{operator}: dim must not repeat a dimension; got {list(named)}")
    check_precision(operator, "x", x.dtype, x)
    _check_norm(operator, norm)
    shape, lengths = list(x.shape), []
    for n, dim in zip(given, dims, strict=True):
        is_last = dim == dims[-1]
        if n is None:
            n = 2 * (shape[dim] - 1) if kind == Kind.FROM_HALF and is_last else shape[dim]
        _check_length(operator, x, argument, n)
        lengths.append(n)
        shape[dim] = n // 2 + 1 if kind == Kind.TO_HALF and is_last else n
    dtype = computing_dtype(x.dtype) if kind == Kind.FROM_HALF else spectrum_dtype(x.dtype)
    return Call((x,), (Output(shape, dtype),), (Axes(kind, lengths, dims, norm),))


STFT = "_stft(Tensor signal, Tensor window, SymInt hop, str? norm) -> Tensor"


def check_stft(signal: torch.Tensor, window: torch.Tensor, hop: int, norm: str | None) -> Call:
    """Check a call of _stft, which is rfft(signal.unfold(-1, n, hop) * window).

    The product is not formed, because it would copy the frames. Frames are cut inside an operator because the
    gradient of `Tensor.unfold` does not stay on an NPU.
    """
    check_dtype("stft", "input", signal, REALS)
    check_dtype("stft", "window", window, REALS)
    check_same_device("stft", "input and window", signal, window)
    if window.dim() != 1 or signal.dim() < 1 or hop < 1 or signal.shape[-1] < window.shape[0]:
        shapes = f"{tuple(signal.shape)} and {tuple(window.shape)} with a hop of {hop}"
        raise ArgumentValueError(f"stft: input must hold a frame of window; got {shapes}")
    n = window.shape[0]
    check_transform("stft", signal, n, norm)
    shape = (*signal.shape[:-1], 1 + (signal.shape[-1] - n) // hop, n // 2 + 1)
    axes = Axes(Kind.TO_HALF, [n], [signal.dim()], norm)
    return Call((signal, window), (Output(shape, spectrum_dtype(signal.dtype)),), (hop, axes))


OVERLAP_ADD = "_overlap_add(Tensor frames, Tensor window, SymInt hop, SymInt length) -> Tensor"


def check_overlap_add(frames: torch.Tensor, window: torch.Tensor, hop: int, length: int) -> Call:
    """Check a call of _overlap_add, which is the last step of istft and of the gradient of stft."""
    check_dtype("istft", "frames", frames, FLOATS)
    check_dtype("istft", "window", window, FLOATS)
    check_same_device("istft", "frames and window", frames, window)
    if frames.dim() < 2 or window.dim() != 1 or window.shape[0] != frames.shape[-1] or hop < 1:
        shapes = f"{tuple(frames.shape)} and {tuple(window.shape)} with a hop of {hop}"
        raise ArgumentValueError(f"istft: each frame must be as long as window; got {shapes}")
    return Call((frames, window), (Output((*frames.shape[:-2], length), frames.dtype),), (hop,))


def check_transform(operator: str, x: torch.Tensor, n: int, norm: str | None) -> None:
    check_precision(operator, "x", x.dtype, x)
    _check_norm(operator, norm)
    _check_length(operator, x, "n", n)


def _check_dim(operator: str, x: torch.Tensor, dim: int) -> int:
    """Check `dim`, and return it counted from the front."""
    rank = x.dim()
    if not -rank <= dim < rank:
        raise DimensionError(f"{operator}: dim {dim} is out of range for x of shape {tuple(x.shape)}")
    return dim % rank


def _check_norm(operator: str, norm: str | None) -> None:
    if norm not in (None, "backward", "forward", "ortho"):
        raise ArgumentValueError(
            f"{operator}: norm must be None, 'backward', 'forward' or 'ortho'; got {norm!r}"
        )


def _check_length(operator: str, x: torch.Tensor, argument: str, n: int) -> None:
    if n < 1:
        raise ArgumentValueError(
            f"{operator}: {argument} must be at least 1; got {n} for x of shape {tuple(x.shape)}"
        )
    if runs_on_ascend(x) and n > ASCEND_MAX_LENGTH:
        raise ArgumentValueError(
            f"{operator}: on Ascend {argument} may be at most {ASCEND_MAX_LENGTH}; got {n}"
        )
