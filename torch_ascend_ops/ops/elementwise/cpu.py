"""Launch the kernels of csrc/cpu/elementwise."""

import functools

import torch

from ...core.native import NativeProgram
from ...core.program import Constant
from ...core.views import View
from .operands import as_tensor, in_order_of


def _launch(
    kernel: str, program: NativeProgram, first: View | float, second: View | float, out: View
) -> None:
    out, operands = in_order_of(out, (first, second))
    views = [
        x if isinstance(x, View) else program.constant(Constant(as_tensor, (x, out.dtype)), out.dtype)
        for x in operands
    ]
    program.launch(kernel, (*views, out))


floor_mod = functools.partial(_launch, "floor_mod")
complex = functools.partial(_launch, "complex")
polar = functools.partial(_launch, "polar")


def of_complex(kernel: str, program: NativeProgram, z: View, out: View) -> None:
    """Launch a function of one complex64 operand. The driver moves each element as one float64."""
    out, (ordered,) = in_order_of(out, (z._replace(dtype=torch.float64),))
    program.launch(kernel, (ordered, out))
