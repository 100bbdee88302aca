"""torch.fft.rfft and irfft, torch.stft and istft."""

import functools
from collections.abc import Sequence
from typing import Any

import torch

from ..core.backend import Call, Prepared
from ..core.dtypes import INTEGERS, computing_dtype, spectrum_dtype
from ..core.operators import Operator, prepare
from ..core.views import strides_in_order
from ..ops.fft import IRFFT, RFFT, short_time
from .kernels import composed, provoke_warnings
from .layouts import transform_order
from .outputs import into_outputs
from .route import Route
from .small_calls import leave_if_small

aten = torch.ops.aten

_HALVES = (torch.float16, torch.bfloat16, torch.complex32)
_FULL_REALS, _FULL_COMPLEXES = (torch.float32, torch.float64), (torch.complex64, torch.complex128)
# By PyTorch's number for the divisor: 1, √n or n.
_FORWARD_NORMS, _BACKWARD_NORMS = ("backward", "ortho", "forward"), ("forward", "ortho", "backward")


def _in_pytorchs_layout(operator: Operator, call: Call) -> Prepared:
    (x,), (out,), (_, dim, _) = call[:3]
    laid_out = out._replace(strides=strides_in_order(out.shape, transform_order(x.stride(), dim, x.is_cpu)))
    return prepare(operator.name, operator.kernels, call._replace(outputs=(laid_out,)))


def _only_dim(x: torch.Tensor, dims: Sequence[int], admitted: Sequence[torch.dtype]) -> int:
    if len(dims) != 1:
        raise ValueError("the transform is over several dimensions")
    if x.dtype not in admitted:
        raise TypeError("the input is not in single or double precision")
    return dims[0]


def _real_to_complex(x: torch.Tensor, dims: Sequence[int], normalization: int, onesided: bool) -> Prepared:
    if not onesided:
        raise ValueError("the spectrum is two-sided")
    dim = _only_dim(x, dims, _FULL_REALS)
    return _in_pytorchs_layout(RFFT, RFFT.check(x, None, dim, _FORWARD_NORMS[normalization]))


def _complex_to_real(x: torch.Tensor, dims: Sequence[int], normalization: int, size: int) -> Prepared:
    dim = _only_dim(x, dims, _FULL_COMPLEXES)
    return _in_pytorchs_layout(IRFFT, IRFFT.check(x, size, dim, _BACKWARD_NORMS[normalization]))


def _check_promotion(x: torch.Tensor) -> None:
    if x.dtype in (torch.float16, torch.complex32) and not x.is_cpu:
        raise TypeError("PyTorch gives a half-precision result")
    if x.dtype in (*INTEGERS, torch.bool) and torch.get_default_dtype() != torch.float32:
        raise TypeError("PyTorch promotes integers to the default dtype")


def _check_no_copy(x: torch.Tensor, admitted: Sequence[torch.dtype], needed: int, dim: int) -> None:
    """PyTorch's own cast or padding decides the strides. The transform after it is still taken."""
    _check_promotion(x)
    if x.is_cpu and (x.dtype not in admitted or x.shape[dim] < needed):
        raise ValueError("the input is copied first")


def _rfft(x: torch.Tensor, *options: Any) -> Prepared:
    call = RFFT.check(x, *options)
    _check_no_copy(x, _FULL_REALS, *call.options[:2])
    return _in_pytorchs_layout(RFFT, call)


def _irfft(x: torch.Tensor, *options: Any) -> Prepared:
    call = IRFFT.check(x, *options)
    n, dim, _ = call.options
    _check_no_copy(x, _FULL_COMPLEXES, n // 2 + 1, dim)
    return _in_pytorchs_layout(IRFFT, call)


def _by_name(operator: Operator, x: torch.Tensor, *options: Any) -> Any:
    _check_promotion(x)
    return operator.overload(x, *options)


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
    """torch.stft has already padded `x` to centre the frames."""
    _check_promotion(x)
    if x.is_cpu and x.dim() == 2 and x.shape[0] > 1 and x.stride(0) < x.shape[1] * x.stride(1):
        raise ValueError("the signals are interleaved or overlap")
    options: dict[str, Any] = {
        "normalized": normalized,
        "onesided": onesided,
        "align_to_window": align_to_window,
    }
    spectrum = short_time.stft(
        x, n_fft, hop_length, win_length, window, center=False, return_complex=return_complex, **options
    )
    if window is None or return_complex is False:
        one = torch.ones(1, dtype=torch.float32, device="cpu")
        tiny_window = None if window is None else one
        provoke_warnings(
            aten.stft.default, one, 1, 1, 1, tiny_window, False, None, return_complex is not False
        )
    return spectrum


def _istft(
    x: torch.Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: torch.Tensor | None = None,
    *options: Any,
) -> torch.Tensor:
    _check_promotion(x)
    signal, missing = short_time.overlap_added(
        x, n_fft, hop_length, win_length, window, *options, waits_for_device=True
    )
    if window is None or missing:
        one = torch.ones(1, dtype=torch.float32, device="cpu")
        tiny = torch.ones(1, 1, dtype=torch.complex64, device="cpu"), 1, 1, 1, None if window is None else one
        provoke_warnings(aten.istft.default, *tiny, False, False, True, 2 if missing else 1)
    return signal


def _prepare_istft(x: torch.Tensor, *_: object) -> Prepared:
    if x.dtype in _FULL_COMPLEXES:
        leave_if_small("istft", x, x.numel())
    return composed(_istft)


def _widened(*args: Any) -> tuple[Any, ...]:
    """PyTorch's CPU transforms refuse half types."""
    return tuple(
        x.to((spectrum_dtype if x.is_complex() else computing_dtype)(x.dtype))
        if isinstance(x, torch.Tensor) and x.dtype in _HALVES and x.is_cpu and args[0].dtype in _HALVES
        else x
        for x in args
    )


def _padding_of_no_signals(x: torch.Tensor, margins: Sequence[int]) -> Prepared:
    """torch.stft centres its frames by padding, with the batch as the channels, which must not be empty."""
    if x.dim() != 3 or x.shape[1] or not x.shape[2]:
        raise ValueError("there is something to pad")
    return composed(lambda x, margins: x.new_empty(x.shape[0], 0, x.shape[2] + sum(margins)))


def _transform_of_no_signals(x: torch.Tensor, *_: object) -> Prepared:
    """PyTorch's gradient of rfft is a complex transform, and MKL refuses an empty batch."""
    if x.numel():
        raise ValueError("there is something to transform")
    return composed(lambda x, *_: torch.empty_like(x))


_composite = functools.partial(Route, widen=_widened)
_into = functools.partial(into_outputs, resizes_contiguous=True)

ROUTES = (
    Route(aten._fft_r2c.default, "torch.fft.rfft", _real_to_complex),
    Route(aten._fft_r2c.out, "torch.fft.rfft", _into(_real_to_complex)),
    Route(aten._fft_c2r.default, "torch.fft.irfft", _complex_to_real),
    Route(aten._fft_c2r.out, "torch.fft.irfft", _into(_complex_to_real)),
    _composite(
        aten.fft_rfft.default, "torch.fft.rfft", _rfft, differentiable=functools.partial(_by_name, RFFT)
    ),
    _composite(
        aten.fft_irfft.default, "torch.fft.irfft", _irfft, differentiable=functools.partial(_by_name, IRFFT)
    ),
    _composite(aten.stft.default, "torch.stft", lambda *_: composed(_stft), differentiable=_stft),
    _composite(aten.istft.default, "torch.istft", _prepare_istft, differentiable=_istft),
    Route(aten._fft_c2c.default, None, _transform_of_no_signals),
    Route(aten.reflection_pad1d.default, None, _padding_of_no_signals),
    Route(aten.replication_pad1d.default, None, _padding_of_no_signals),
)
