"""Launch the kernels of csrc/cpu/qr for tsqr and the steps of lstsq."""

import torch

from ...core.dtypes import computing_dtype
from ...core.native import NativeProgram
from ...core.views import View
from ..common.scratch import for_threads, matrix_count
from .joining import side_by_side

_GROUP_BYTES = 64 << 10  # the columns that a thread is updating, and their coefficients
_STRIPS_BYTES = 96 << 10  # one of the input and one of the product
_BLOCK_BYTES = 1088  # of a column of a block, where the scratch is large


def scratch_elements(a: torch.Tensor, want_q: bool) -> int:
    """Estimate tsqr's scratch. A thread holds a triangle, and the reflectors of one block of rows."""
    count, (rows, columns) = matrix_count(a), a.shape[-2:]
    rank, is_wide = min(rows, columns), columns >= 2 * rows + 64
    each = rank * ((rank if is_wide else columns) + min(rows, _BLOCK_BYTES // a.element_size()))
    each += _GROUP_BYTES // a.element_size()
    if not is_wide:
        return for_threads(each, count)
    # The rest of R is a product with the square's Q, which threads compute in strips.
    strips = for_threads(_STRIPS_BYTES // a.element_size(), count * columns)
    return for_threads(each, count) + strips + (0 if want_q else count * rank * rank)


def tsqr(program: NativeProgram, a: View, q: View, r: View, want_q: bool, block_size: int | None) -> None:
    program.launch("tsqr", (a, None, q if want_q else None, r), block_size or 0)


def tsqr_in_lapack_form(
    program: NativeProgram, a: View, q: View, r: View, unsure: View, want_q: bool, match_signs: bool
) -> None:
    """Write column-major factors, and mark the entries for which only LAPACK can give PyTorch's result."""
    dtype, dims = computing_dtype(a.dtype), len(a.shape)
    a = a if a.dtype == dtype else program.dense(a, dtype)
    transposed = (*range(dims - 2), dims - 1, dims - 2)

    def column_major(factor: View) -> View:
        return program.writable(factor.permute(transposed), dtype).permute(transposed)

    factors = column_major(q) if want_q else None, column_major(r)
    signs = program.temporary(r.shape[:-1], dtype)
    program.launch("tsqr", (a, None, *factors), 0)
    program.launch("lapack_signs", (a, factors[1], signs, unsure), match_signs)
    if match_signs:
        program.launch("apply_signs", (signs, *factors))


def joint_r(program: NativeProgram, a: View, b: View, r: View) -> None:
    if a.shape[-2] > r.shape[-1]:
        program.launch("tsqr", (program.widened(a, r.dtype), program.widened(b, r.dtype), None, r), 0)
    else:  # R is as large as the input
        program.launch("tsqr", (side_by_side(program, a, b, r), None, None, r), 0)


def back_substitute(
    program: NativeProgram,
    damped: View,
    plain: View | None,
    x: View,
    residuals: View,
    transposed: bool,
    least_value: float,
) -> None:
    results = (program.writable(result, damped.dtype) for result in (x, residuals))
    program.launch("back_substitute", (damped, plain, *results), transposed, reals=(least_value,))
