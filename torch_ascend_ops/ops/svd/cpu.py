"""Launch the kernels of csrc/cpu/svd, and tsqr's for a tall matrix."""

from ...core.native import NativeProgram
from ...core.views import View


def svd(program: NativeProgram, a: View, u: View, s: View, vh: View, compute_uv: bool) -> None:
    left, right = (u, vh) if compute_uv else (None, None)
    program.launch("svd", (_without_gaps(program, a), left, s, right))


def eigh(program: NativeProgram, a: View, w: View, v: View, upper: bool, compute_v: bool) -> None:
    a = _without_gaps(program, a)
    program.launch("eigh", (_transposed(a) if upper else a, w, v if compute_v else None))


def qr(program: NativeProgram, a: View, q: View, r: View, *signs_and_unsure: View) -> None:
    """Factor `a` in the dtype of `r`. The last outputs, if any, are for the signs of LAPACK's R."""
    program.launch("tsqr", (a, None, q if q.numel else None, r), 0)
    if signs_and_unsure:
        program.launch("lapack_signs", (a, r, *signs_and_unsure), True)


def qr_past_square(program: NativeProgram, a: View, q: View, stacked: View) -> None:
    """Factor the rows of `a` under its top square. The factors go under the top squares of the outputs."""
    rows, count = a.shape[-2:]
    a, q, r = (view.narrow(len(a.shape) - 2, count, rows) for view in (a, q, stacked))
    program.launch("tsqr", (a, None, q, r), 0)


def multiply_in_place(program: NativeProgram, q: View, w: View) -> None:
    program.launch("multiply_in_place", (q, _transposed(program.dense(_transposed(w), w.dtype))))


def set_signs(program: NativeProgram, vectors: View, partners: View | None) -> None:
    signs = program.temporary((*vectors.shape[:-2], vectors.shape[-1]), vectors.dtype)
    program.launch("set_signs", (vectors, partners, signs))


def _transposed(a: View) -> View:
    last = len(a.shape) - 1
    return a.permute((*range(last - 1), last, last - 1))


def _without_gaps(program: NativeProgram, a: View) -> View:
    return a if _transposed(a).is_contiguous else program.dense(a, a.dtype)
