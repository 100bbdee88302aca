"""Complex arithmetic below autograd, one launch for each call. Results have PyTorch's dtypes and strides.

These are not registered operators: accelerate() reaches them through arithmetic_routes.py, and PyTorch's own
derivatives apply. They raise a `Refusal` for a result in complex128, which they would round.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from ...backends.selection import backend_of, call_context
from ...core.backend import Call, Kernels, Output, Prepared
from ...core.cache import cached_by_layout
from ...core.dtypes import COMPLEXES, REALS
from ...core.errors import ArgumentTypeError
from ..common.checks import broadcast, check_dtype, check_precision, check_same_device
from ..common.layouts import elementwise_strides
from ..common.operator import prepare
from ..common.outputs import Fit, as_planned
from . import arithmetic_ascend as ascend
from . import arithmetic_reference as reference
from . import cpu
from .arithmetic_ascend import ComplexMethod, Flags
from .operands import as_tensor

Tensor = torch.Tensor


def _no_native_kernel(*_: object) -> None:
    raise ArgumentTypeError("products and quotients have no native kernel")


def _kernels(
    definition: Callable[..., Any], native: Callable[..., None], device: Callable[..., None]
) -> Kernels:
    return Kernels(functools.partial(reference.evaluate, definition), native, device)


def _of_complex(name: str, definition: Callable[..., Any], method: ComplexMethod) -> Kernels:
    return _kernels(
        definition, functools.partial(cpu.of_complex, name), functools.partial(ascend.of_complex, method)
    )


_KERNELS = {
    "mul": _kernels(reference.mul, _no_native_kernel, ascend.mul),
    "div": _kernels(reference.div, _no_native_kernel, ascend.div),
    "reciprocal": _kernels(reference.reciprocal, _no_native_kernel, ascend.reciprocal),
    "abs": _of_complex("abs", np.abs, ComplexMethod.MODULUS),
    "angle": _of_complex("angle", np.angle, ComplexMethod.ANGLE),
    "exp": _of_complex("exp", np.exp, ComplexMethod.EXPONENTIAL),
    "sgn": _of_complex("sgn", reference.sgn, ComplexMethod.DIRECTION),
    "polar": _kernels(reference.polar, cpu.polar, ascend.polar),
}


def prepare_binary(
    name: str, a: Tensor, b: Tensor, conjugated: Flags = (False, False), fit: Fit = as_planned
) -> Prepared:
    """Plan "mul" or "div". One operand may be real, and one may be a 0-dim CPU tensor beside an NPU's."""
    check_dtype(name, "a", a, REALS + COMPLEXES)
    check_dtype(name, "b", b, REALS + COMPLEXES)
    if not any(x.is_cpu and x.dim() == 0 for x in (a, b)):
        check_same_device(name, "a and b", a, b)
    dtype = torch.result_type(a, b)
    call = Call((a, b), (_output(name, (a, b), dtype, dtype),), (conjugated,), placed=int(a.is_cpu))
    return _prepare(name, fit(call), dtype)


def prepare_unary(name: str, z: Tensor, fit: Fit = as_planned) -> Prepared:
    """Plan "reciprocal", "abs", "angle", "exp" or "sgn"."""
    dtype = z.dtype.to_real() if name in ("abs", "angle") else z.dtype
    # PyTorch's CPU kernel makes the angles contiguous. Its meta kernel, which an NPU follows, does not.
    output = Output(z.shape, dtype) if name == "angle" and z.is_cpu else _output(name, (z,), z.dtype, dtype)
    return _prepare(name, fit(Call((z,), (output,))), z.dtype)


def prepare_polar(modulus: Tensor, angle: Tensor, fit: Fit = as_planned) -> Prepared:
    check_dtype("polar", "abs", modulus, (torch.float16, torch.float32, torch.float64))
    check_dtype("polar", "angle", angle, (modulus.dtype,))
    check_same_device("polar", "abs and angle", modulus, angle)
    dtype = modulus.dtype.to_complex()
    output = _output("polar", (modulus, angle), angle.dtype, dtype)
    return _prepare("polar", fit(Call((modulus, angle), (output,))), dtype)


def _output(name: str, operands: Sequence[Tensor], promoted: torch.dtype, dtype: torch.dtype) -> Output:
    """Lay the result out as PyTorch does, which first casts the operands to `promoted`."""
    shape = tuple(broadcast(name, "the operands", operands[0].shape, operands[-1].shape))
    layouts = [(x.shape, x.stride(), x.dtype != promoted) for x in operands]
    return Output(shape, dtype, elementwise_strides(shape, *layouts))


def _prepare(name: str, call: Call, dtype: torch.dtype) -> Prepared:
    placed = call.operands[call.placed]
    check_precision(name, "the result", dtype, placed)
    if dtype != torch.complex64 and not (dtype == torch.complex32 and backend_of(placed).is_ascend):
        raise ArgumentTypeError(f"{name}: there is no kernel for {dtype}")
    return prepare(name, _KERNELS[name], call)


def number_beside(tensor: Tensor, number: complex) -> Tensor:
    """Return a 0-dim CPU tensor that promotes with `tensor` as `number` does, to a complex dtype.

    A real number stays real, and half types keep it in single precision, as in PyTorch.
    """
    dtype = torch.result_type(tensor, number)
    if dtype.itemsize < torch.complex64.itemsize and tensor.dim():
        dtype = torch.complex64
    return as_tensor(number, dtype if isinstance(number, complex) else dtype.to_real())


def _binary(name: str) -> Callable[[Tensor | complex, Tensor | complex], Tensor]:
    run = cached_by_layout(name, functools.partial(prepare_binary, name), call_context)

    def function(a: Any, b: Any) -> Tensor:
        a = a if isinstance(a, Tensor) else number_beside(b, a)
        b = b if isinstance(b, Tensor) else number_beside(a, b)
        stored = [(x.conj() if x.is_conj() else x).resolve_neg() for x in (a, b)]
        return run(*stored, (a.is_conj(), b.is_conj()))

    return function


def _resolving(name: str, plan: Callable[..., Prepared]) -> Callable[..., Tensor]:
    run = cached_by_layout(name, plan, call_context)
    return lambda *operands: run(*[x.resolve_conj().resolve_neg() for x in operands])


mul, div = _binary("mul"), _binary("div")
reciprocal, abs, angle, exp, sgn = (
    _resolving(name, functools.partial(prepare_unary, name))
    for name in ("reciprocal", "abs", "angle", "exp", "sgn")
)
polar = _resolving("polar", prepare_polar)
