"""The operators on DTensors: each rank computes on its own shard, and autograd records that."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor, Partial, Placement, Replicate, Shard

from .._torch.dispatch import Overload
from ..core.views import contiguous_strides
from ..ops.common.checks import broadcast
from ..ops.common.operator import OPERATORS, library
from ..ops.common.rules import Context
from .factor import Spread, factor
from .fit import fit
from .singular import decompose

_SHARDINGS = {operator.overload: operator.sharding for operator in OPERATORS.values() if operator.sharding}


def run_on_shards(operator: Overload, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Keep the shardings that split only the batch, or the rows for tsqr's tree; redistribute the rest."""
    name = operator.name().removeprefix("ascend::")
    core_ranks, whole_dims = _SHARDINGS[operator]
    mesh = next(arg.device_mesh for arg in args if isinstance(arg, DTensor))
    tensors = {i: _on_mesh(name, arg, mesh) for i, arg in enumerate(args) if isinstance(arg, torch.Tensor)}
    batches = {i: t.shape[: max(t.dim() - core_ranks[i], 0)] for i, t in tensors.items()}
    batch: Sequence[int] = ()
    for shape in batches.values():
        batch = broadcast(name, "the arguments", batch, shape)

    # For each argument, the dimension that each splittable dimension of the result comes from.
    sources = {
        i: {
            axis: dim
            for dim, axis in enumerate(range(len(batch) - len(shape), len(batch)))
            if shape[dim] == batch[axis]
        }
        for i, shape in batches.items()
    }
    for dim in whole_dims(*args) if batch else ():
        sources[0].pop(dim % len(batch), None)
    by_rows: Any = {"tsqr": _tsqr, "lstsq": _lstsq, "svd": _svd}.get(name)
    if by_rows:
        OPERATORS[name].check(*args, **kwargs)
        for i, shape in batches.items():
            sources[i][len(batch)] = len(shape)
    axes = [_split_axis(tensors, sources, mesh_dim) for mesh_dim in range(mesh.ndim)]

    local = [_local(tensors[i], sources[i], axes) if i in tensors else arg for i, arg in enumerate(args)]
    if by_rows:
        return by_rows(mesh, axes, (*batch, tensors[0].shape[-2]), *local, **kwargs)
    results = operator(*local, **kwargs)
    if not isinstance(results, tuple):
        return _as_dtensor(results, mesh, axes, batch)
    # An output that was not asked for is empty, and has no batch.
    return tuple(
        _as_dtensor(x, mesh, axes if x.dim() > len(batch) else [None] * mesh.ndim, batch) for x in results
    )


def _on_mesh(name: str, tensor: torch.Tensor, mesh: DeviceMesh) -> DTensor:
    if not isinstance(tensor, DTensor):
        if tensor.dim() > 0:
            raise TypeError(
                f"{name}: beside a DTensor a plain tensor must be 0-dim; got {tuple(tensor.shape)}"
            )
        return DTensor.from_local(tensor, mesh, [Replicate()] * mesh.ndim)
    if tensor.device_mesh != mesh:
        raise ValueError(f"{name}: DTensors must share one mesh; got {mesh} and {tensor.device_mesh}")
    return tensor


def _split_axis(tensors: dict[int, DTensor], sources: dict[int, dict[int, int]], mesh_dim: int) -> int | None:
    """Return the dimension of the result that `mesh_dim` splits.

    It is the first one along which an argument is already split.
    """
    for i, tensor in tensors.items():
        for axis, dim in sources[i].items():
            if tensor.placements[mesh_dim] == Shard(dim):
                return axis
    return None


def _local(tensor: DTensor, source: dict[int, int], axes: Sequence[int | None]) -> torch.Tensor:
    placements = [Shard(source[axis]) if axis in source else Replicate() for axis in axes]
    # An argument that every shard of the result uses gets a part of its gradient from each.
    of_gradient: list[Placement] = [
        placement if axis is None or axis in source else Partial()
        for axis, placement in zip(axes, placements, strict=True)
    ]
    if tuple(placements) != tensor.placements:
        tensor = tensor.redistribute(placements=placements)
    return _OwnShard.apply(tensor, of_gradient)


class _OwnShard(torch.autograd.Function):
    """A `to_local` whose gradient has the same strides on all ranks.

    PyTorch's own takes the strides from the shard. Autograd then copies the gradient on some ranks only. If
    the copy communicates, those ranks wait for the others for ever.
    """

    @staticmethod
    def forward(ctx: Context, tensor: DTensor, of_gradient: Sequence[Placement]) -> torch.Tensor:
        ctx.mesh, ctx.placements, ctx.shape = tensor.device_mesh, of_gradient, tensor.shape
        local = tensor.to_local()
        return local.view_as(local)

    @staticmethod
    def backward(ctx: Context, *grads: torch.Tensor) -> tuple[DTensor, None]:
        return _assembled(grads[0].contiguous(), ctx.mesh, ctx.placements, ctx.shape), None


def _as_dtensor(
    local: torch.Tensor, mesh: DeviceMesh, axes: Sequence[int | None], sizes: Sequence[int]
) -> DTensor:
    shape = torch.Size(sizes[axis] if axis in axes else size for axis, size in enumerate(local.shape))
    return _assembled(local, mesh, [Replicate() if axis is None else Shard(axis) for axis in axes], shape)


def _assembled(
    local: torch.Tensor, mesh: DeviceMesh, placements: Sequence[Placement], shape: torch.Size
) -> DTensor:
    return DTensor.from_local(local, mesh, placements, shape=shape, stride=contiguous_strides(shape))


def _spreads(mesh: DeviceMesh, axes: Sequence[int | None], sizes: Sequence[int]) -> list[Spread]:
    """Return the division of the rows for each mesh dimension that splits them.

    `sizes` holds the batch's sizes, and then the number of rows.
    """
    spreads: list[Spread] = []
    for mesh_dim, axis in enumerate(axes):
        if axis == len(sizes) - 1:
            rows = spreads[0].rows[spreads[0].group.rank()] if spreads else sizes[-1]
            spreads.insert(0, Spread(mesh.get_group(mesh_dim), _chunks(rows, mesh.size(mesh_dim))))
    return spreads


def _replicated(
    local: torch.Tensor,
    mesh: DeviceMesh,
    axes: Sequence[int | None],
    sizes: Sequence[int],
    spreads: Sequence[Spread],
) -> DTensor:
    """Return the DTensor of a result that every rank with a share of the matrix's rows has computed."""
    if spreads:
        local = _CountedOnce.apply(local, math.prod(len(spread.rows) for spread in spreads))
    return _as_dtensor(local, mesh, [None if axis == len(sizes) - 1 else axis for axis in axes], sizes)


def _tsqr(
    mesh: DeviceMesh,
    axes: Sequence[int | None],
    sizes: Sequence[int],
    a: torch.Tensor,
    mode: str = "reduced",
    block_size: int | None = None,
) -> tuple[DTensor, DTensor]:
    if spreads := _spreads(mesh, axes, sizes):
        q, r = factor(a, spreads, mode, block_size)
    else:
        q, r = torch.ops.ascend.tsqr.default(a, mode=mode, block_size=block_size)
    q_axes = [None] * mesh.ndim if mode == "r" else axes
    return _as_dtensor(q, mesh, q_axes, sizes), _replicated(r, mesh, axes, sizes, spreads)


def _lstsq(
    mesh: DeviceMesh,
    axes: Sequence[int | None],
    sizes: Sequence[int],
    a: torch.Tensor,
    b: torch.Tensor,
    ridge: float = 0.0,
) -> tuple[DTensor, ...]:
    spreads = _spreads(mesh, axes, sizes)
    results = fit(a, b, spreads, ridge) if spreads else torch.ops.ascend.lstsq.default(a, b, ridge=ridge)
    return tuple(_replicated(result, mesh, axes, sizes, spreads) for result in results)


def _svd(
    mesh: DeviceMesh,
    axes: Sequence[int | None],
    sizes: Sequence[int],
    a: torch.Tensor,
    compute_uv: bool = True,
) -> tuple[DTensor, ...]:
    if spreads := _spreads(mesh, axes, sizes):
        u, s, vh = decompose(a, spreads, sizes[-1], compute_uv)
    else:
        u, s, vh = torch.ops.ascend.svd.default(a, compute_uv=compute_uv)
    values = _replicated(s, mesh, axes, sizes, spreads)
    if not compute_uv:
        unsplit = [None] * mesh.ndim
        return _as_dtensor(u, mesh, unsplit, sizes), values, _as_dtensor(vh, mesh, unsplit, sizes)
    return _as_dtensor(u, mesh, axes, sizes), values, _replicated(vh, mesh, axes, sizes, spreads)


def _chunks(size: int, ranks: int) -> list[int]:
    """Return the sizes of a Shard placement's pieces."""
    most = (size + ranks - 1) // ranks
    return [min(most, max(size - rank * most, 0)) for rank in range(ranks)]


class _CountedOnce(torch.autograd.Function):
    """An identity that divides its gradient by the number of replicas.

    Every replica receives the whole gradient, and `factor` and `fit` sum over the replicas.
    """

    @staticmethod
    def forward(ctx: Context, r: torch.Tensor, replicas: int) -> torch.Tensor:
        ctx.replicas = replicas
        return r.clone()

    @staticmethod
    def backward(ctx: Context, *grads: torch.Tensor) -> tuple[torch.Tensor, None]:
        return grads[0] / ctx.replicas, None


def _run_without_autograd(_: type, operator: Overload, types: object, args: Any, kwargs: Any) -> Any:
    # Detached, because torch 2.6 cannot redistribute a tensor that requires grad in inference mode.
    return run_on_shards(operator, tuple(a.detach() if isinstance(a, DTensor) else a for a in args), kwargs)


for _operator in _SHARDINGS:
    torch.library.register_torch_dispatch(_operator, DTensor, _run_without_autograd, lib=library)
