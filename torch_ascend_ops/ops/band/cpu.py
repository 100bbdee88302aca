"""Launch the kernels of csrc/cpu/band for ssbmv and solveh_banded."""

from ...core.dtypes import computing_dtype
from ...core.native import NativeProgram
from ...core.views import View
from .storage import used_diagonals


def ssbmv(
    program: NativeProgram,
    a: View,
    x: View,
    y: View | None,
    out: View,
    alpha: float,
    beta: float,
    upper: bool,
) -> None:
    program.launch("ssbmv", (a, x, None if beta == 0 else y, out), upper, reals=(alpha, beta))


def solveh_banded(program: NativeProgram, a: View, b: View, out: View, upper: bool) -> None:
    wide = computing_dtype(out.dtype)
    a, b = (program.widened(x, wide) for x in (used_diagonals(a, a.shape[-1], upper), b))
    program.launch("solveh_banded", (a, b, program.writable(out, wide)), upper)
