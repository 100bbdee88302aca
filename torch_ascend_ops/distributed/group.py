"""tsqr and lstsq on a process group, and the exchange that makes its ranks agree or fail together."""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.distributed as dist

from .._torch.collectives import all_gather
from ..backends.selection import current
from ..core.dtypes import FLOATS, computing_dtype
from ..ops.qr.functions import QR, LeastSquares, check_constant_ridge
from ..ops.qr.operators import check_determined, check_joint_columns, check_local_rows, check_tsqr
from .factor import Spread, factor
from .fit import fit


def tsqr(local_rows: torch.Tensor, group: dist.ProcessGroup | None = None, *, mode: str = "reduced") -> QR:
    """Return the QR of the matrix whose rows are the ranks' `local_rows[..., m, N]`, stacked in rank order.

    Returns this rank's rows of Q, and an R that has the same bits on every rank. `m` may differ by rank and
    may be 0. Traffic is a few integers and one all-gather of at most N x N values a matrix, whatever `m`.
    Every rank must call backward if one does; the gradient is that of the sum of the ranks' losses.
    """

    def describe() -> _Header:
        check_tsqr(local_rows, mode=mode)
        return _describe(mode, local_rows)

    spread = _agree("tsqr", "local_rows", f"mode; got {mode!r}", local_rows, describe, group)
    if torch.is_autocast_enabled(local_rows.device.type):
        local_rows = local_rows.to(computing_dtype(local_rows.dtype))
    return QR(*factor(local_rows, [spread], mode))


def lstsq(
    local_a: torch.Tensor,
    local_b: torch.Tensor,
    group: dist.ProcessGroup | None = None,
    *,
    ridge: float = 0.0,
) -> LeastSquares:
    """Return `torch_ascend_ops.lstsq` of all ranks' rows together, with the same bits on every rank.

    A rank may hold any number of rows. Traffic is a few integers and one all-gather of R factors, or of
    the rows of a wide matrix. Every rank must call backward if one does; the gradient is that of the sum
    of the ranks' losses.
    """

    def describe() -> _Header:
        check_constant_ridge(ridge)
        check_local_rows(local_a, local_b, ridge)
        check_joint_columns(local_a, local_b)
        of_b = (
            local_b.shape[:-2],
            local_b.shape[-1],
            local_b.dtype,
            local_b.requires_grad and torch.is_grad_enabled(),
        )
        return _describe((float(ridge), of_b), local_a)

    others = f"ridge, and on all of local_b but its rows; got ridge={ridge}"
    spread = _agree("lstsq", "local_a", others, local_a, describe, group)
    check_determined(sum(spread.rows), local_a.shape[-1], ridge)
    if torch.is_autocast_enabled(local_a.device.type):
        local_b = local_b.to(computing_dtype(local_b.dtype))
    return LeastSquares(*fit(local_a, local_b, [spread], float(ridge)))


class _Header(NamedTuple):
    valid: int = 0
    rows: int = 0
    columns: int = 0
    batch: int = 0
    dtype: int = 0
    others: int = 0
    wants_grad: int = 0
    kernels: int = 0


def _digest(value: object) -> int:
    return zlib.crc32(repr(value).encode())


def _describe(others: object, a: torch.Tensor) -> _Header:
    on_cpu = current().backend.name, current().soc, torch.backends.cpu.get_cpu_capability()
    return _Header(
        valid=1,
        rows=a.shape[-2],
        columns=a.shape[-1],
        batch=_digest(tuple(a.shape[:-2])),
        dtype=FLOATS.index(a.dtype),
        others=_digest(others),
        wants_grad=a.requires_grad and torch.is_grad_enabled(),
        kernels=_digest(on_cpu if a.is_cpu else torch.get_device_module(a.device).get_device_name(a.device)),
    )


def _header_device(a: object, group: dist.ProcessGroup) -> torch.device:
    """Return the device for the exchange.

    The group decides its type, so that every rank uses the same transport whatever its input is.
    """
    kinds = [pair.partition(":")[0] for pair in dist.get_backend_config(group).split(",")]
    kind = "cpu" if "cpu" in kinds else kinds[0]
    return a.device if isinstance(a, torch.Tensor) and a.device.type == kind else torch.device(kind)


def _agree(
    function: str,
    name: str,
    others: str,
    a: torch.Tensor,
    describe: Callable[[], _Header],
    group: dist.ProcessGroup | None,
) -> Spread:
    """Exchange headers, and raise on every rank unless all agree.

    For the messages, `name` is the name of the argument `a`, and `others` describes the other arguments.
    """
    group = dist.group.WORLD if group is None else group
    if group is None:
        raise RuntimeError(f"distributed.{function}: call torch.distributed.init_process_group first")
    if dist.get_rank(group) < 0:
        raise ValueError(f"distributed.{function}: this process must be a member of group")
    mine = _Header()
    try:
        mine = describe()
    finally:  # a rank with bad arguments still takes part, or the others would wait for it
        gathered = all_gather(torch.tensor(mine, dtype=torch.int64, device=_header_device(a, group)), group)
        headers = [_Header(*fields) for fields in gathered.tolist()]

    first = headers[0]
    for rank, other in enumerate(headers):
        if not other.valid:
            raise ValueError(f"distributed.{function}: rank {rank} was given bad arguments; see its error")
    for rank, other in enumerate(headers):
        must = f"distributed.{function}: ranks 0 and {rank} must agree on"
        if other.dtype != first.dtype:
            raise TypeError(
                f"{must} the dtype of {name}; got {FLOATS[first.dtype]} and {FLOATS[other.dtype]}"
            )
        if other.columns != first.columns:
            raise ValueError(f"{must} the columns of {name}; got {first.columns} and {other.columns}")
        if other.batch != first.batch:
            raise ValueError(f"{must} the batch shape of {name}; got {tuple(a.shape[:-2])} on this rank")
        if other.others != first.others:
            raise ValueError(f"{must} {others} on this rank")
        if other.wants_grad != first.wants_grad:
            raise ValueError(f"{must} whether {name} requires grad; got {bool(mine.wants_grad)} on this rank")
    return Spread(group, [other.rows for other in headers], all(h.kernels == first.kernels for h in headers))
