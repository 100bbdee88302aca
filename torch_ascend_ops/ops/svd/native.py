"""The three methods of the native back end: a small matrix in each lane, tsqr first, or PyTorch's LAPACK."""

import math
from collections.abc import Callable

import torch

from ...backends.selection import call_context
from ...core.backend import Call, Kernels, Output, Prepared, in_python
from ...core.cache import cached_by_layout
from ...core.dtypes import computing_dtype
from ...core.native import instruction_set
from ..common.operator import prepare
from . import checked, cpu
from .layouts import Factors, laid_out, strides_of
from .operators import check_eigh, check_svd

_VECTOR_BYTES = {"baseline": 16, "avx2": 32, "avx512": 64}
_MOST_IN_LANES = 128  # rows or columns


def lane_count(a: torch.Tensor) -> int:
    return _VECTOR_BYTES[instruction_set()] // computing_dtype(a.dtype).itemsize


def fits_lanes(a: torch.Tensor) -> bool:
    """Return whether the lanes are the fastest method. The limits are measured."""
    *batch, rows, columns = a.shape
    longer, lanes = max(rows, columns), lane_count(a)
    if longer > _MOST_IN_LANES or (longer > _MOST_IN_LANES // 2 and is_long(a)):
        return not a.numel()
    # A group takes as long with one matrix as with all its lanes full.
    return min(rows, columns) <= 24 * min(math.prod(batch), lanes) or not a.numel()


def is_long(a: torch.Tensor) -> bool:
    """Return whether it is faster to reduce `a` to a square first."""
    return 2 * max(a.shape[-2:]) >= 3 * min(a.shape[-2:])


def svd_steps(call: Call, by_columns: bool = False) -> Prepared | None:
    """Prepare a call that is too large for the lanes."""
    if fits_lanes(call.operands[0]):
        return None
    method, (compute_uv,) = _by_qr if is_long(call.operands[0]) else _svd_by_lapack, call.options

    def run(a: torch.Tensor, *_: object, **__: object) -> Factors:
        u, s, vh = method(a, compute_uv, by_columns)
        return _result(u, a.dtype, by_columns), _result(s, a.dtype), _result(vh, a.dtype, by_columns)

    return in_python(run)


def eigh_steps(call: Call, by_columns: bool = False) -> Prepared | None:
    if fits_lanes(call.operands[0]):
        return None
    upper, compute_v = call.options

    def run(a: torch.Tensor, *_: object, **__: object) -> Factors:
        w, v = checked.eigh(a.to(computing_dtype(a.dtype)), upper, compute_v)
        if compute_v:
            _set_signs(v, None)
        return _result(w, a.dtype), _result(v, a.dtype, by_columns)

    return in_python(run)


def prepare_svd(a: torch.Tensor, compute_uv: bool, by_columns: bool) -> Prepared:
    """Prepare svd with a choice of the vectors' layout."""
    call = check_svd(a, compute_uv=compute_uv)
    return svd_steps(call, by_columns) or _launching(cpu.svd, _in_layout(call, by_columns, (0, 2)))


def prepare_eigh(a: torch.Tensor, upper: bool, compute_v: bool, by_columns: bool) -> Prepared:
    call = check_eigh(a, upper=upper, compute_v=compute_v)
    return eigh_steps(call, by_columns) or _launching(cpu.eigh, _in_layout(call, by_columns, (1,)))


def _result(x: torch.Tensor, dtype: torch.dtype, by_columns: bool = False) -> torch.Tensor:
    """Return `x` as an operator's result, which must not count as a view."""
    return laid_out(x, dtype, by_columns).detach()


def _svd_by_lapack(a: torch.Tensor, compute_uv: bool, by_columns: bool) -> Factors:
    """Call LAPACK. It is faster on a tall matrix, and on a square's transpose it gives vectors by rows."""
    a, (rows, columns) = a.to(computing_dtype(a.dtype)), a.shape[-2:]
    is_transposed = rows < columns or (rows == columns and not by_columns)
    u, s, vh = checked.svd(a.mT if is_transposed else a, compute_uv)
    if compute_uv:
        u, vh = (vh.mT, u.mT) if is_transposed else (u, vh)
        _set_signs(vh.mT, u)
    return u, s, vh


def _by_qr(a: torch.Tensor, compute_uv: bool, by_columns: bool) -> Factors:
    is_wide = a.shape[-2] < a.shape[-1]
    q, r = qr(a.mT if is_wide else a, compute_uv, by_columns != is_wide, False)
    u, s, vh = _svd(r, compute_uv, True)
    if not compute_uv:
        return u, s, vh
    multiply_in_place(q, u)
    if not is_wide:
        return q, s, vh
    _set_signs(q, vh.mT)
    return vh.mT, s, q.mT


def _prepare_qr(a: torch.Tensor, want_q: bool, by_columns: bool, want_lapack_signs: bool) -> Prepared:
    batch, count, dtype = a.shape[:-2], a.shape[-1], computing_dtype(a.dtype)
    shapes = a.shape if want_q else (0,), (*batch, count, count)
    outputs = [Output(shape, dtype, strides_of(shape, by_columns)) for shape in shapes]
    if want_lapack_signs:
        outputs += Output((*batch, count), dtype), Output(batch, torch.bool)
    return _launching(cpu.qr, Call((a,), tuple(outputs)))


def _prepare_qr_past_square(a: torch.Tensor) -> Prepared:
    outputs = Output(a.shape, a.dtype), Output((*a.shape[:-2], 2 * a.shape[-1], a.shape[-1]), a.dtype)
    return _launching(cpu.qr_past_square, Call((a,), outputs))


def _in_place(kernel: Callable[..., None]) -> Prepared:
    """Return a function that launches a kernel which has no outputs, because it changes its operands."""
    return cached_by_layout("svd", lambda *operands: _launching(kernel, Call(operands, ())), call_context)


_svd = cached_by_layout("svd", prepare_svd, call_context)
qr = cached_by_layout("svd", _prepare_qr, call_context)
qr_past_square = cached_by_layout("svd", _prepare_qr_past_square, call_context)
multiply_in_place, _set_signs = _in_place(cpu.multiply_in_place), _in_place(cpu.set_signs)


def _in_layout(call: Call, by_columns: bool, vectors: tuple[int, ...]) -> Call:
    outputs = (
        output._replace(strides=strides_of(output.shape, by_columns and index in vectors))
        for index, output in enumerate(call.outputs)
    )
    return call._replace(outputs=tuple(outputs))


def _launching(kernel: Callable[..., None], call: Call) -> Prepared:
    """Prepare a call of a function in cpu.py. No other back end gets here."""
    return prepare("svd", Kernels(kernel, kernel, None), call)
