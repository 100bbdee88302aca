"""ssbmv by csrc/cpu/band."""

from ...core.native import NativeProgram
from ...core.views import View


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
