"""The public functions floor_mod and complex."""

import builtins

import numpy as np
import torch

from ...core.errors import ArgumentTypeError
from ..common.dtensors import admit_dtensors
from .operators import check_number

_ascend = torch.ops.ascend
_NUMBERS = (int, float, builtins.complex, torch.SymInt, torch.SymFloat, torch.SymBool)


def floor_mod(a: torch.Tensor | float, b: torch.Tensor | float) -> torch.Tensor:
    """Return the exact remainder of `a / b` with the sign of `b`, equal to `numpy.remainder` bit for bit.

    Broadcasting and promotion are those of `torch.remainder`, and one operand may be a Python number.
    An integer element whose divisor is 0 gives the dividend.
    """
    if type(a) is type(b) is torch.Tensor:
        return _ascend.floor_mod.default(a, b)
    admit_dtensors(a, b)
    if not isinstance(a, torch.Tensor):
        if not isinstance(b, torch.Tensor):
            raise ArgumentTypeError(f"floor_mod: a or b must be a tensor; got {a!r} and {b!r}")
        return _ascend.floor_mod.Scalar_Tensor(_for_dispatcher("a", a, "b", b), b)
    if not isinstance(b, torch.Tensor):
        return _ascend.floor_mod.Scalar(a, _for_dispatcher("b", b, "a", a))
    return _ascend.floor_mod.default(a, b)


def complex(real: torch.Tensor, imag: torch.Tensor) -> torch.Tensor:
    """Interleave `real` and `imag` bit for bit, with broadcasting and promotion.

    float16 gives complex32, bfloat16 and float32 give complex64, and float64 gives complex128.
    """
    admit_dtensors(real, imag)
    return _ascend.complex.default(real, imag)


def _for_dispatcher(name: str, number: float, tensor_name: str, tensor: torch.Tensor) -> float:
    """Check a number, and convert it for the dispatcher.

    The dispatcher takes only Python's own numbers, of up to 64 bits, and its errors are hard to read.
    """
    if not isinstance(number, _NUMBERS):
        if not isinstance(number, np.number | np.bool_):
            raise ArgumentTypeError(
                f"floor_mod: {name} must be a tensor or a number; got {type(number).__name__}"
            )
        number = number.item()
    if isinstance(number, int) and not -(2**63) <= number < 2**63:
        check_number(name, number, tensor_name, tensor)
        return float(number)
    return number
