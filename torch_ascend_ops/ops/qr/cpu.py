"""tsqr by csrc/cpu/qr."""

from ...core.dtypes import computing_dtype
from ...core.native import NativeProgram
from ...core.views import View


def tsqr(program: NativeProgram, a: View, q: View, r: View, want_q: bool, block_size: int | None) -> None:
    program.launch("tsqr", (a, q if want_q else None, r), block_size or 0)


def tsqr_in_lapack_form(
    program: NativeProgram, a: View, q: View, r: View, want_q: bool, block_size: int | None
) -> None:
    """Into column-major factors, with LAPACK's signs."""
    dtype, dims = computing_dtype(a.dtype), len(a.shape)
    a = a if a.dtype == dtype else program.dense(a, dtype)
    own_q, own_r = program.temporary(q.shape, dtype) if want_q else None, program.temporary(r.shape, dtype)
    program.launch("tsqr", (a, own_q, own_r), block_size or 0)
    transposed = (*range(dims - 2), dims - 1, dims - 2)
    new_q = program.writable(q.permute(transposed), dtype) if want_q else None
    program.launch("lapack_form", (a, own_q, own_r, new_q, program.writable(r.permute(transposed), dtype)))
