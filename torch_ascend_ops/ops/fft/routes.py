"""The routes of torch.fft.

A function is taken whole where that gives PyTorch's strides. Otherwise the kernels that it calls are taken.
"""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from ..._torch.dispatch import Overload, without_torch_function
from ..._torch.hooks import private
from ...backends.selection import is_usable
from ...core.backend import Call, Output, Prepared
from ...core.dtypes import INTEGERS, computing_dtype, spectrum_dtype
from ...core.views import contiguous_strides, memory_order, strides_in_order
from ..common.layouts import is_dense, transform_order
from ..common.operator import Operator, prepare
from ..common.outputs import Fit, as_planned, into_outputs
from ..common.route import Declined, Route, composed
from ..common.scratch import leave_if_larger
from . import ALONG_ONE, ALONG_SEVERAL
from .axes import Axes, Axis, Kind
from .operators import NAMES

aten = torch.ops.aten

_VECTOR_BYTES = 64  # the widest that the native kernels use
_SLAB_ELEMENTS = 1024  # a smaller plane is fastest whole in a lane, where it cannot be padded
_HALVES = (torch.float16, torch.bfloat16, torch.complex32)
_REALS, _COMPLEXES = (torch.float32, torch.float64), (torch.complex64, torch.complex128)
# The index is PyTorch's code for the divisor: 1, √n or n.
_FORWARD_NORMS, _BACKWARD_NORMS = ("backward", "ortho", "forward"), ("forward", "ortho", "backward")

# The arguments of one of PyTorch's kernels, in the form that our operators take.
Translation = tuple[Kind, Sequence[int] | None, Sequence[int], str]


def _real_to_complex(x: torch.Tensor, dims: Sequence[int], normalization: int, onesided: bool) -> Translation:
    return Kind.TO_HALF if onesided else Kind.FORWARD, None, dims, _FORWARD_NORMS[normalization]


def _complex_to_real(x: torch.Tensor, dims: Sequence[int], normalization: int, size: int) -> Translation:
    return Kind.FROM_HALF, [*[-1] * (len(dims) - 1), size], dims, _BACKWARD_NORMS[normalization]


def _complex_to_complex(
    x: torch.Tensor, dims: Sequence[int], normalization: int, forward: bool
) -> Translation:
    norms = _FORWARD_NORMS if forward else _BACKWARD_NORMS
    return Kind.FORWARD if forward else Kind.BACKWARD, None, dims, norms[normalization]


def _leave_few_long_columns(x: torch.Tensor, out: Output, axis: Axis) -> None:
    """Decline long strided signals that fill the lanes only once or twice: the scratch is a copy of them."""
    signals = math.prod(size for dim, size in enumerate(out.shape) if dim != axis.dim)
    if signals * out.dtype.to_real().itemsize >= _VECTOR_BYTES // 2:  # fewer take turns
        parts = 2 if x.is_complex() and not axis.kind.is_half else 1
        held = x.numel() + math.prod(out.shape) * out.dtype.itemsize // x.element_size()
        leave_if_larger(x, held + axis.n * parts * _VECTOR_BYTES // x.element_size(), held)


def _is_padded(x: torch.Tensor, axes: Axes) -> bool:
    return any(axis.inputs > x.shape[axis.dim] for axis in axes.one_by_one())


def _in_pytorchs_layout(operator: Operator, call: Call, kernel: Kind, fit: Fit = as_planned) -> Prepared:
    """Prepare a call with PyTorch's strides. `kernel` is the kind of transform that PyTorch would run."""
    (x,), (out,), (axes,) = call[:3]
    if not axes.dims:
        raise Declined("no dimension is transformed")
    shape = list(x.shape)
    for axis in axes.one_by_one():
        shape[axis.dim] = axis.inputs
    given = contiguous_strides(shape) if _is_padded(x, axes) else x.stride()
    order = transform_order(tuple(shape), given, axes.dims, kernel, x.is_cpu)
    strides, dim = strides_in_order(out.shape, order), axes.dims[0]
    if x.is_cpu and len(axes.dims) == 1 and (x.stride(dim), strides[dim]) != (1, 1):
        _leave_few_long_columns(x, out, *axes.one_by_one())
    laid_out = out._replace(strides=strides)
    run = prepare(operator.name, operator.kernels, fit(call._replace(outputs=(laid_out,))))
    return composed(lambda x, *_, **__: narrowed(run(x))) if stays_half(x) else run


def _kernel_routes(
    kernel: Any, translate: Callable[..., Translation], dtypes: Sequence[torch.dtype]
) -> list[Route]:
    def translated(x: torch.Tensor, *options: Any) -> tuple[Any, ...]:
        if x.dtype not in dtypes and not (stays_half(x) and x.is_complex() == dtypes[0].is_complex):
            raise Declined("the input is not in single or double precision")
        kind, lengths, dims, norm = translate(x, *options)
        if len(dims) == 1:  # so that a refusal names the function and the argument that the user wrote
            return ALONG_ONE[kind], (), x, lengths[0] if lengths else None, dims[0], norm
        return ALONG_SEVERAL[kind], (), x, lengths, dims, norm

    def prepare_kernel(*args: Any, fit: Fit = as_planned) -> Prepared:
        operator, _, *own = translated(*args)
        kind = translate(*args)[0] if args[0].is_complex() else Kind.TO_HALF
        return _in_pytorchs_layout(operator, operator.check(*own), kind, fit)

    def function(*args: Any) -> str:
        kind, _, dims, _ = translate(*args)
        return f"torch.fft.{NAMES[kind]}{'n' * (len(dims) > 1)}"

    return [
        Route(
            kernel.default,
            function,
            prepare_kernel,
            differentiable=lambda *args: _call_operator(*translated(*args)),
        ),
        Route(kernel.out, function, into_outputs(prepare_kernel, direct="planned", resizes_contiguous=True)),
    ]


def check_promotion(x: torch.Tensor) -> None:
    if x.dtype in (*INTEGERS, torch.bool) and torch.get_default_dtype() != torch.float32:
        raise Declined("PyTorch promotes integers to the default dtype")


def stays_half(x: torch.Tensor, window: torch.Tensor | None = None) -> bool:
    """Return whether PyTorch's result has half precision. Our operators give single precision for it."""
    dtype = x.dtype if window is None else torch.promote_types(x.dtype, window.dtype)
    return dtype in (torch.float16, torch.complex32) and not x.is_cpu


def narrowed(result: torch.Tensor) -> torch.Tensor:
    """Round a result that has no gaps to half precision, and keep its strides."""
    if not result.is_complex():
        return result.half()
    # torch_npu casts only real tensors. They are flat here, because the real view adds a dimension.
    order = memory_order(result.stride())
    in_order = result.permute(order)
    halves = torch.view_as_complex(torch.view_as_real(in_order.reshape(-1)).half())
    return halves.view(in_order.shape).permute([order.index(dim) for dim in range(len(order))])


def _is_copied_first(x: torch.Tensor, axes: Axes) -> bool:
    """Return whether PyTorch first makes a copy whose strides we cannot tell. Those decide the result's.

    We still take the kernel that it calls after that.
    """
    if x.dtype in _REALS and axes.kind != Kind.TO_HALF:
        is_resized = any(axis.inputs != x.shape[axis.dim] for axis in axes.one_by_one())
        return is_resized or not is_dense(x.shape, x.stride())
    # A padded copy is contiguous, unless the channels come last.
    may_have_channels_last = x.dim() in (4, 5) and x.stride(1) <= x.stride(-1)
    return x.dtype not in _REALS + _COMPLEXES or (may_have_channels_last and _is_padded(x, axes))


def _prepare_function(
    operator: Operator, defaults: tuple[Any, ...], x: torch.Tensor, *options: Any
) -> Prepared:
    call = operator.check(x, *options, *defaults[len(options) :])
    check_promotion(x)
    (axes,) = call.options
    if x.is_cpu and _is_copied_first(x, axes):
        raise Declined("the input is copied first")
    is_small_slab = len(axes.dims) > 1 and math.prod(axis.n for axis in axes.one_by_one()) < _SLAB_ELEMENTS
    if x.is_cpu and is_small_slab and _is_padded(x, axes):
        raise Declined("small planes are faster after PyTorch has padded them")
    if x.is_cpu and not x.is_complex() and operator is ALONG_ONE[Kind.BACKWARD]:
        raise Declined("PyTorch's result has the conjugate bit")
    return _in_pytorchs_layout(operator, call, axes.kind)


def _call_operator(operator: Operator, defaults: tuple[Any, ...], x: torch.Tensor, *options: Any) -> Any:
    check_promotion(x)
    result = operator.overload(x, *options, *defaults[len(options) :])
    return narrowed(result) if stays_half(x) else result


def _decline_composite(*_: object, **__: object) -> Prepared:
    raise Declined("it is made of other transforms")


def on_widened(call: Callable[..., Any], keys: torch.DispatchKeySet, *args: Any) -> Any:
    """Call PyTorch's transform with single precision in place of half types, which it refuses on the CPU."""
    with without_torch_function():
        if args[0].dtype in _HALVES:
            args = tuple(
                x.to((spectrum_dtype if x.is_complex() else computing_dtype)(x.dtype))
                if isinstance(x, torch.Tensor) and x.dtype in _HALVES and x.is_cpu
                else x
                for x in args
            )
    return call(keys, *args)


def _is_float16_on_npu(x: torch.Tensor, *_: object, **__: object) -> bool:
    """Return whether PyTorch's own definition of a transform refuses `x`, as it does except on CUDA."""
    return x.dtype == torch.float16 and is_usable(x.device)


def _on_widened_anywhere(call: Callable[..., Any], keys: torch.DispatchKeySet, *args: Any) -> Any:
    with without_torch_function():
        if _is_float16_on_npu(*args):
            return narrowed(call(keys, args[0].float(), *args[1:]).resolve_conj())
    return on_widened(call, keys, *args)


def _into_half(
    function: Overload, call: Callable[..., Any], keys: torch.DispatchKeySet, *args: Any, out: torch.Tensor
) -> Any:
    with without_torch_function():
        result = function(*args)
        if (out.dtype, out.device) == (result.dtype, result.device) and not result.requires_grad:
            return out.resize_(result.shape).copy_(result)
    return call(keys, *args, out=out)


def _function_routes() -> Iterator[Route]:
    for suffix, operators, defaults in (
        ("", ALONG_ONE, ()),
        ("n", ALONG_SEVERAL, ()),
        ("2", ALONG_SEVERAL, (None, (-2, -1))),
    ):
        for kind, operator in operators.items():
            whole, call_operator = (
                functools.partial(each, operator, defaults) for each in (_prepare_function, _call_operator)
            )
            yield from _routes_of(NAMES[kind] + suffix, whole, call_operator, on_widened)
        for name in ("hfft", "ihfft"):
            yield from _routes_of(name + suffix, _decline_composite, _decline_composite, _on_widened_anywhere)


def _routes_of(
    name: str, whole: Callable[..., Prepared], call_operator: Callable[..., Any], adapt: Callable[..., Any]
) -> Iterator[Route]:
    function = getattr(aten, f"fft_{name}")
    yield Route(function.default, f"torch.fft.{name}", whole, differentiable=call_operator, adapt=adapt)
    into = functools.partial(_into_half, function.default)
    yield Route(function.out, None, _decline_composite, adapt=into, only_if=_is_float16_on_npu)


def transform_routes() -> Iterator[Route]:
    yield from _kernel_routes(private.real_to_complex, _real_to_complex, _REALS)
    yield from _kernel_routes(private.complex_to_real, _complex_to_real, _COMPLEXES)
    yield from _kernel_routes(private.complex_to_complex, _complex_to_complex, _COMPLEXES)
    yield from _function_routes()
