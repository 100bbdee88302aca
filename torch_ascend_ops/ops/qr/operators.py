"""The schemas of tsqr and lstsq, each with its check."""

import math

import torch

from ...backends.selection import runs_on_ascend
from ...core.backend import Call, Output
from ...core.dtypes import FLOATS, computing_dtype
from ...core.errors import ArgumentValueError
from ..common.checks import broadcast, check_dtype, check_precision, check_same_device

ASCEND_MAX_RANK = 4096
MAX_ELEMENTS = 1 << 40  # an expanded input can be this large with no output to refuse it


TSQR = 'tsqr(Tensor a, *, str mode="reduced", int? block_size=None) -> (Tensor Q, Tensor R)'


def check_tsqr(a: torch.Tensor, *, mode: str = "reduced", block_size: int | None = None) -> Call:
    check_dtype("tsqr", "a", a, FLOATS)
    check_precision("tsqr", "a", a.dtype, a)
    if a.dim() < 2:
        raise ArgumentValueError(f"tsqr: a must have at least 2 dimensions; got shape {tuple(a.shape)}")
    if mode not in ("reduced", "r"):
        raise ArgumentValueError(f"tsqr: mode must be 'reduced' or 'r'; got {mode!r}")
    if block_size is not None and block_size <= 0:
        raise ArgumentValueError(f"tsqr: block_size must be positive; got {block_size}")
    if runs_on_ascend(a) and a.shape[-1] > ASCEND_MAX_RANK and a.shape[-2] > ASCEND_MAX_RANK:
        raise ArgumentValueError(
            f"tsqr: on Ascend a must have at most {ASCEND_MAX_RANK} rows or at most {ASCEND_MAX_RANK} "
            f"columns; got {a.shape[-2]} x {a.shape[-1]}"
        )
    if isinstance(count := a.numel(), int) and count > MAX_ELEMENTS:
        raise ArgumentValueError(f"tsqr: a may have at most {MAX_ELEMENTS} elements; got {count}")
    *batch, rows, columns = a.shape
    rank = torch.sym_min(rows, columns)
    q, r = (0,) if mode == "r" else (*batch, rows, rank), (*batch, rank, columns)
    return Call((a,), (Output(q, a.dtype), Output(r, a.dtype)), (mode != "r", block_size))


LSTSQ = "lstsq(Tensor a, Tensor b, *, float ridge=0.0) -> (Tensor solution, Tensor residuals)"


def check_lstsq(a: torch.Tensor, b: torch.Tensor, *, ridge: float = 0.0) -> Call:
    call = check_local_rows(a, b, ridge)
    check_determined(a.shape[-2], a.shape[-1], ridge)
    return call


def check_determined(rows: int, unknowns: int, ridge: float) -> None:
    if ridge == 0 and rows < unknowns:
        raise ArgumentValueError(
            f"lstsq: ridge must be positive if a has fewer rows than columns; got {rows} x {unknowns}"
        )


def check_local_rows(a: torch.Tensor, b: torch.Tensor, ridge: float) -> Call:
    """Make the checks of lstsq that apply to any subset of its rows."""
    for name, matrix in (("a", a), ("b", b)):
        check_dtype("lstsq", name, matrix, FLOATS)
        if matrix.dim() < 2:
            raise ArgumentValueError(
                f"lstsq: {name} must have at least 2 dimensions; got shape {tuple(matrix.shape)}"
            )
    check_same_device("lstsq", "a and b", a, b)
    dtype = torch.promote_types(a.dtype, b.dtype)
    check_precision("lstsq", "a or b", dtype, a)
    (rows, unknowns), sides = a.shape[-2:], b.shape[-1]
    if b.shape[-2] != rows:
        raise ArgumentValueError(
            f"lstsq: b must have shape [..., {rows}, K] to match a; got {tuple(b.shape)}"
        )
    batch = broadcast("lstsq", "the batches of a and b", a.shape[:-2], b.shape[:-2])
    if not 0 <= ridge < math.inf:
        raise ArgumentValueError(f"lstsq: ridge must be finite and not negative; got {ridge}")
    if math.sqrt(ridge) > (largest := torch.finfo(computing_dtype(dtype)).max):
        raise ArgumentValueError(
            f"lstsq: the square root of ridge must be at most {largest:.3g}; got ridge={ridge}"
        )
    if runs_on_ascend(a) and unknowns > ASCEND_MAX_RANK:
        raise ArgumentValueError(
            f"lstsq: on Ascend a may have at most {ASCEND_MAX_RANK} columns; got {unknowns}"
        )
    if isinstance(count := math.prod(batch) * rows * (unknowns + sides), int) and count > MAX_ELEMENTS:
        raise ArgumentValueError(
            f"lstsq: a and b may have at most {MAX_ELEMENTS} elements together; got {count}"
        )
    outputs = Output((*batch, unknowns, sides), dtype), Output((*batch, sides), dtype)
    # If a has no columns there is still work to do: the residual is all of b.
    return Call((None, b), outputs, placed=1) if unknowns == 0 else Call((a, b), outputs)


JOINT_R = "_joint_r(Tensor a, Tensor b) -> Tensor"


def fits_jointly(a: torch.Tensor, b: torch.Tensor) -> bool:
    """Return whether the back end can factor [a | b], however many rows it has."""
    return not runs_on_ascend(a) or a.shape[-1] + b.shape[-1] <= ASCEND_MAX_RANK


def check_joint_columns(a: torch.Tensor, b: torch.Tensor) -> None:
    if not fits_jointly(a, b):
        raise ArgumentValueError(
            f"lstsq: across Ascend devices a and b may have at most {ASCEND_MAX_RANK} columns together; "
            f"got {a.shape[-1]} and {b.shape[-1]}"
        )


def check_joint_r(a: torch.Tensor, b: torch.Tensor) -> Call:
    check_joint_columns(a, b)
    batch = broadcast("lstsq", "the batches of a and b", a.shape[:-2], b.shape[:-2])
    width, wide = a.shape[-1] + b.shape[-1], computing_dtype(torch.promote_types(a.dtype, b.dtype))
    return Call((a, b), (Output((*batch, torch.sym_min(a.shape[-2], width), width), wide),))
