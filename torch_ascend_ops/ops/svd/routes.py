"""The routes of the two operators behind torch.linalg.svd, svdvals, eigh and eigvalsh."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import torch

from ..._torch.autograd import saves_through_hooks
from ..._torch.dispatch import Overload, without_autocast
from ..._torch.hooks import private
from ...backends.selection import backend_of
from ...core.backend import Prepared
from ...core.dtypes import HALVES, computing_dtype
from ..common.outputs import into_outputs
from ..common.route import Declined, Route, composed
from ..common.small_calls import leave_if_small
from ..qr.operators import check_tsqr
from . import EIGH, SVD, lapack_signs, native
from .layouts import Factors, laid_out
from .values import LAPACK_SIZE, leave_if_worse

_ascend = torch.ops.ascend

_THIN_COLUMNS = 12  # as measured


def _svd_name(a: torch.Tensor, full_matrices: bool = False, compute_uv: bool = True) -> str:
    return "torch.linalg.svd" if compute_uv else "torch.linalg.svdvals"


def _check_driver(driver: str | None) -> None:
    if driver is not None:
        raise Declined("a driver is named")


def _check_svd(a: torch.Tensor, full_matrices: bool, compute_uv: bool, driver: str | None) -> bool:
    """Refuse a call that we do not cover. Return whether the vectors must be completed to a basis."""
    _check_driver(driver)
    SVD.check(a, compute_uv=compute_uv)
    if not (full_matrices and compute_uv and a.shape[-2] != a.shape[-1]):
        return False
    if not a.numel():
        raise Declined("the input is empty")
    longer = max(a.shape[-2:])
    check_tsqr(a.as_strided((*a.shape[:-2], longer, longer), (0,) * a.dim()))
    return True


def _completed(u: torch.Tensor, s: torch.Tensor, vh: torch.Tensor) -> Factors:
    """Return square U and Vh. As in PyTorch, the added vectors have no derivative."""

    def square(vectors: torch.Tensor) -> torch.Tensor:
        rows, count = vectors.shape[-2:]
        if rows == count:
            return vectors
        # tsqr gives each zero column a new direction.
        basis, _ = _ascend.tsqr.default(torch.nn.functional.pad(vectors.detach(), (0, rows - count)))
        return torch.cat((vectors, basis[..., count:]), -1)

    with without_autocast():
        return (
            laid_out(square(u), s.dtype, by_columns=True),
            s,
            laid_out(square(vh.mT).mT, s.dtype, by_columns=True),
        )


def _call_svd(
    a: torch.Tensor, full_matrices: bool = False, compute_uv: bool = True, *, driver: str | None = None
) -> Factors:
    is_completed = _check_svd(a, full_matrices, compute_uv, driver)
    _leave_checkpoints(compute_uv)
    with without_autocast():
        u, s, vh = _ascend.svd.default(a, compute_uv=compute_uv)
    if is_completed:
        return _completed(u, s, vh)
    return laid_out(u, a.dtype, by_columns=True), s, laid_out(vh, a.dtype, by_columns=True)


def _svd(
    match_signs: bool,
    a: torch.Tensor,
    full_matrices: bool = False,
    compute_uv: bool = True,
    *,
    driver: str | None = None,
) -> Prepared:
    is_completed = _check_svd(a, full_matrices, compute_uv, driver)
    if backend_of(a).name != "native":
        return _finite_only(a, _call_svd, values=1)
    if compute_uv and match_signs and a.dtype == computing_dtype(a.dtype):
        if is_completed or not lapack_signs.can_match(a):
            raise Declined(lapack_signs.UNKNOWN_SIGNS)
        leave_if_small("svd", a, math.prod(a.shape[-2:]))
        if _is_thin(a) and a.stride(-2) == 1:  # LAPACK's copy then transposes nothing
            leave_if_small("thin svd", a, a.numel())
        lapack_signs.check_memory(a, has_out=False)
        return _finite_only(a, lapack_signs.svd, values=1)
    if not compute_uv and a.numel() and a.dtype == computing_dtype(a.dtype):
        leave_if_worse(a)
    if not native.fits_lanes(a) and (is_completed or not (compute_uv or native.is_long(a))):
        raise Declined(LAPACK_SIZE)
    run = native.prepare_svd(a, compute_uv, by_columns=True)
    return _finite_only(a, (lambda a, *_: _completed(*run(a))) if is_completed else run, values=1)


def _is_thin(a: torch.Tensor) -> bool:
    """Return whether `a` has so few columns that each pass over its vectors is much of the time."""
    return a.shape[-1] < min(a.shape[-2], _THIN_COLUMNS)


def _leave_if_copy_is_costly(a: torch.Tensor, full_matrices: bool = False, compute_uv: bool = True) -> None:
    """Decline a native call with `out` if the copy of our vectors costs too much."""
    if compute_uv and a.dtype == computing_dtype(a.dtype) and backend_of(a).name == "native":
        if _is_thin(a):
            raise Declined(LAPACK_SIZE)
        lapack_signs.check_memory(a, has_out=True)


def _eigh_name(a: torch.Tensor, triangle: str = "L", compute_v: bool = True) -> str:
    return "torch.linalg.eigh" if compute_v else "torch.linalg.eigvalsh"


def _is_upper(triangle: str) -> bool:
    if triangle.upper() not in ("U", "L"):
        raise Declined("UPLO is neither 'U' nor 'L'")
    return triangle.upper() == "U"


def _call_eigh(a: torch.Tensor, triangle: str = "L", compute_v: bool = True) -> Factors:
    EIGH.check(a)
    _leave_checkpoints(compute_v)
    with without_autocast():
        w, v = _ascend.eigh.default(a, upper=_is_upper(triangle), compute_v=compute_v)
    return w, laid_out(v, a.dtype, by_columns=True)


def _eigh(match_signs: bool, a: torch.Tensor, triangle: str = "L", compute_v: bool = True) -> Prepared:
    EIGH.check(a)
    upper = _is_upper(triangle)
    if backend_of(a).name != "native":
        return _finite_only(a, _call_eigh, values=0)
    if compute_v and match_signs and a.dtype == computing_dtype(a.dtype):
        raise Declined(lapack_signs.UNKNOWN_SIGNS)
    if not compute_v and a.numel() and a.dtype == computing_dtype(a.dtype):
        leave_if_worse(a)
    if not (compute_v or native.fits_lanes(a)):
        raise Declined(LAPACK_SIZE)
    return _finite_only(a, native.prepare_eigh(a, upper, compute_v, by_columns=True), values=0)


def _leave_checkpoints(has_vectors: bool) -> None:
    if has_vectors and saves_through_hooks():
        raise Declined("a checkpoint may compute it again after the block, with other signs")


def _finite_only(a: torch.Tensor, run: Callable[..., Factors], values: int) -> Prepared:
    """Prepare `run`. On the CPU it leaves a call to PyTorch if the output `values` has a NaN."""

    def checked(*args: Any) -> Factors:
        factors = run(*args)
        if math.isnan(factors[values].max()):
            raise Declined("a value is not finite")
        return factors

    return composed(run if backend_of(a).is_ascend or not a.numel() else checked)


def _in_float32(
    operator: Overload,
    call: Callable[..., Any],
    keys: torch.DispatchKeySet,
    a: torch.Tensor,
    *args: Any,
    **options: Any,
) -> Any:
    """Give PyTorch float32. Its CPU kernel refuses half types, and its derivative needs distinct values."""
    if a.dtype not in HALVES or not a.is_cpu:
        return call(keys, a, *args, **options)
    return tuple(factor.to(a.dtype) for factor in operator(a.float(), *args, **options))


def _routes(
    operator: Overload,
    into: Overload,
    name: Callable[..., str],
    prepare: Callable[..., Prepared],
    differentiable: Callable[..., Factors],
) -> Iterator[Route]:
    def both_forms(match_signs: bool) -> tuple[Route, Route]:
        plain = functools.partial(prepare, match_signs)

        def prepare_into(*args: Any, driver: str | None = None, **outputs: torch.Tensor) -> Prepared:
            _check_driver(driver)
            run = into_outputs(plain)(*args, **outputs)
            if match_signs and operator is private.svd.default:
                _leave_if_copy_is_costly(*args)
            return run

        adapt = functools.partial(_in_float32, operator)
        return Route(operator, name, plain, differentiable, adapt), Route(into, name, prepare_into)

    for matching, own in zip(both_forms(True), both_forms(False), strict=True):
        yield dataclasses.replace(matching, with_own_signs=own)


def svd_routes() -> Iterator[Route]:
    return _routes(private.svd.default, private.svd.U, _svd_name, _svd, _call_svd)


def eigh_routes() -> Iterator[Route]:
    return _routes(private.eigh.default, private.eigh.eigenvalues, _eigh_name, _eigh, _call_eigh)
