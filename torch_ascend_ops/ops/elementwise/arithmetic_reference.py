"""The definitions of complex arithmetic, in NumPy's complex128. No step on single precision can overflow."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

Array = Any


def evaluate(function: Callable[..., Array], *arguments: Any) -> None:
    """Fill the output with `function` of the operands. Flags after the output say which to conjugate."""
    tensors = [x for x in arguments if isinstance(x, torch.Tensor)]
    operands = [
        x.to(torch.complex128 if x.is_complex() else torch.float64).numpy(force=True) for x in tensors[:-1]
    ]
    for flags in arguments[len(tensors) :]:
        operands = [x.conj() if flag else x for x, flag in zip(operands, flags, strict=True)]
    with np.errstate(all="ignore"):
        tensors[-1].copy_(torch.as_tensor(function(*operands)))


def _join(real: Array, imag: Array) -> Array:
    z = np.empty(np.broadcast(real, imag).shape, complex)
    z.real, z.imag = real, imag
    return z


def _by_real(z: Array, factor: Array) -> Array:
    return _join(z.real * factor, z.imag * factor)


def _shrunk(z: Array) -> Array:
    """Replace each infinity by its direction, with parts of ±1 or ±0."""
    direction = _join(np.copysign(np.isinf(z.real), z.real), np.copysign(np.isinf(z.imag), z.imag))
    return np.where(np.isinf(z), direction, z)


def _unless_lost(result: Array, other: Array) -> Array:
    return np.where(np.isnan(result.real) & np.isnan(result.imag), other, result)


def mul(a: Array, b: Array) -> Array:
    """Multiply as C99's Annex G does: by a real number part by part, and so that an infinity stays one."""
    if np.isrealobj(a) or np.isrealobj(b):
        return _by_real(b, a) if np.isrealobj(a) else _by_real(a, b)
    return _unless_lost(a * b, _by_real(_shrunk(a) * _shrunk(b), np.inf))


def div(a: Array, b: Array) -> Array:
    """Divide as C99's Annex G does: an infinity over a number is one, and a number over an infinity is 0."""
    if np.isrealobj(b):
        return _join(a.real / b, a.imag / b)
    numerator, norm = a * b.conj(), b.real**2 + b.imag**2
    quotient = _unless_lost(div(numerator, norm), _by_real(a, np.where(b == 0, np.inf, np.nan)))
    limit = np.where(np.isinf(a) == np.isinf(b), np.nan, np.where(np.isinf(a), np.inf, 0))
    return _unless_lost(quotient, _by_real(_shrunk(a) * _shrunk(b).conj(), limit))


def reciprocal(z: Array) -> Array:
    return div(np.ones(()), z)


def sgn(z: Array) -> Array:
    """Return z / |z| as NumPy 2's sign does: 0 for 0, and NaN if both parts are infinite."""
    z = np.where(np.isinf(z.real) != np.isinf(z.imag), _shrunk(z), z)
    return np.where(z == 0, 0, div(z, np.abs(z)))


def polar(modulus: Array, angle: Array) -> Array:
    return _join(modulus * np.cos(angle), modulus * np.sin(angle))
