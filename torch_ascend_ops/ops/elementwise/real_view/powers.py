"""Logarithms, roots and powers. No step overflows on the way to a logarithm or a root that fits."""

import functools
import math
from typing import Any

import torch
from torch import Tensor

from ...._torch.dispatch import Overload
from .pieces import Function, as_complex, from_planes, planes

aten = torch.ops.aten

_SCALE = 2.0**64  # moves a huge or a subnormal float32 towards the middle of the range


def _log(z: Tensor) -> Tensor:
    x, y = (part.abs() for part in planes(z))
    large, small = torch.maximum(x, y), torch.minimum(x, y)
    ratio = (small / large).masked_fill(small == 0, 0)
    # Near the unit circle the logarithm is small, so it must not be the sum of two larger ones.
    near = ((large - 1) * (large + 1) + small * small).log1p() / 2
    far = large.log() + ratio.square().log1p() / 2
    real = torch.where((large - 1).abs() < 0.5, near, far)
    return from_planes(real.masked_fill((x == math.inf) | (y == math.inf), math.inf), z.angle())


def _log_to_base(base: int, z: Tensor) -> Tensor:
    return from_planes(*(part / math.log(base) for part in planes(_log(z))))


def _sqrt(z: Tensor) -> Tensor:
    """Compute the larger part of the root from the modulus, and the smaller one by a division."""
    x, y = planes(z)
    large = torch.maximum(x.abs(), y.abs())
    scale = torch.ones_like(x).masked_fill(large > _SCALE, 1 / _SCALE).masked_fill(large < 1 / _SCALE, _SCALE)
    modulus = from_planes(x * scale, y * scale).abs()
    larger = ((x.abs() * scale + modulus) / 2).sqrt() / scale.sqrt()
    smaller = (y.abs() / larger / 2).masked_fill(larger == 0, 0)
    is_infinite = y.abs() == math.inf
    real, imag = (
        torch.where(x < 0, *pair).masked_fill(is_infinite, math.inf)
        for pair in ((smaller, larger), (larger, smaller))
    )
    # The sign bit chooses the side of the branch cut, so -0 counts as negative.
    return from_planes(real, torch.where(y.view(torch.int32) < 0, -imag, imag))


# PyTorch computes these exponents without a logarithm too.
_POWERS: dict[complex, Function] = {
    0: torch.ones_like,
    1: torch.clone,
    2: lambda z: z * z,
    3: lambda z: z * z * z,
    -1: torch.reciprocal,
    -2: lambda z: (z * z).reciprocal(),
    0.5: _sqrt,
    -0.5: lambda z: _sqrt(z).reciprocal(),
}


def _pow(base: Tensor | complex, exponent: Tensor | complex) -> Tensor:
    if not isinstance(exponent, Tensor) and exponent in _POWERS:
        return _POWERS[exponent](base)
    if not isinstance(base, Tensor) or base.is_cpu:
        assert isinstance(exponent, Tensor)
        base = exponent.new_full((), complex(base))
    power = (_log(base) * exponent).exp()
    # The product is NaN for 1 ** inf and 0 ** 0.
    return power.masked_fill((base == 1) | (exponent == 0), 1)


def _in_complex64(function: Function, *args: Any) -> Tensor:
    dtype = torch.result_type(args[0], args[-1])
    wide = (as_complex(x, torch.complex64) if isinstance(x, Tensor) else x for x in args)
    return as_complex(function(*wide), dtype)


def functions() -> dict[Overload, Function]:
    table: dict[Overload, Function] = {
        aten.log.default: _log,
        aten.log2.default: functools.partial(_log_to_base, 2),
        aten.log10.default: functools.partial(_log_to_base, 10),
        aten.sqrt.default: _sqrt,
        aten.rsqrt.default: _POWERS[-0.5],
        aten.pow.Tensor_Scalar: _pow,
        aten.pow.Tensor_Tensor: _pow,
        aten.pow.Scalar: _pow,
    }
    return {operator: functools.partial(_in_complex64, function) for operator, function in table.items()}
