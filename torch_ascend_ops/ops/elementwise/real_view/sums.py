"""Sums, comparisons, norms and random numbers: the operators that treat the two parts alike."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ...._torch.dispatch import Overload
from ...._torch.hooks import CAN_REPLACE_KERNELS
from ...._torch.schemas import base_name
from ....ascend.cann import Operands
from ...common.route import Declined, unhooked
from .pieces import Function, as_complex, check_one_dtype, from_planes, on_pieces, operands_as, planes

aten = torch.ops.aten


def _complex_dtype(operator: Overload, args: tuple[Any, ...], kwargs: dict[str, Any]) -> torch.dtype:
    dtype = Operands(operator, args, kwargs).dtype
    if dtype is None or not dtype.is_complex:
        raise Declined("the result is real")
    return dtype


def _add(operator: Overload, *args: Any, **kwargs: Any) -> Tensor:
    """Give torch_npu contiguous complex64 operands, which it adds on the AI cores."""
    dtype = _complex_dtype(operator, args, kwargs)
    if base_name(operator) != "add" and any(getattr(x, "dtype", type(x)) in (torch.bool, bool) for x in args):
        raise Declined("PyTorch raises for a difference with a mask")
    dense = [_compact(x) if isinstance(x, Tensor) else x for x in args]
    result = unhooked(operator, *dense, **kwargs)
    return as_complex(result, dtype)


def _compact(x: Tensor) -> Tensor:
    return as_complex(x, torch.complex64).contiguous()


def _negated(z: Tensor) -> Tensor:
    return torch.view_as_complex(-torch.view_as_real(z.contiguous().view(-1))).view(z.shape)


def _part_by_part(operator: Overload, *args: Any, **kwargs: Any) -> Tensor:
    dtype = _complex_dtype(operator, args, kwargs)
    check_one_dtype(*Operands(operator, args, kwargs).inputs)
    named = operands_as(dtype, operator, args, kwargs)
    named.pop("dtype", None)
    if isinstance(named.get("alpha"), complex):
        named["source"] = named["source"] * named.pop("alpha")
    return from_planes(*on_pieces(operator, named, dtype, planes))


def _compare(
    operator: Overload, join: Callable[[Tensor, Tensor], Tensor], a: Tensor, b: Tensor | complex
) -> Tensor:
    dtype = _complex_dtype(operator, (a, b), {})
    b = b if isinstance(b, Tensor) else torch.scalar_tensor(b, dtype=torch.complex128, device="cpu")
    of_tensors = operator.overloadpacket.Tensor
    return join(*on_pieces(of_tensors, operands_as(dtype, of_tensors, (a, b), {}), dtype, planes))


def _equal(a: Tensor, b: Tensor) -> bool:
    return a.shape == b.shape and bool((a == b).all())


def _norm(operator: Overload, z: Tensor, *args: Any, dtype: torch.dtype | None = None) -> Tensor:
    if not z.is_complex() or dtype not in (None, z.dtype):
        raise Declined("the dtype changes")
    return operator(z.abs(), *args)


def _variance(z: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    real, imag = (aten.var.correction(part, *args, **kwargs) for part in planes(z))
    return real + imag


def _random(fill: Callable[[Tensor], object], z: Tensor) -> Tensor:
    fresh = z.new_empty(z.numel())
    fill(torch.view_as_real(fresh))
    return z.copy_(fresh.view(z.shape))


def _normal(z: Tensor, mean: float = 0.0, std: float = 1.0, **options: Any) -> Tensor:
    if std < 0:
        raise Declined("PyTorch raises for a negative deviation")
    return _random(lambda pairs: pairs.normal_(mean, std / math.sqrt(2), **options), z)


def _uniform(z: Tensor, *bounds: float, **options: Any) -> Tensor:
    return _random(lambda pairs: pairs.uniform_(*bounds, **options), z)


def functions() -> dict[Overload, Function]:
    sums = (
        aten.add.Tensor,
        aten.add.Scalar,
        aten.sub.Tensor,
        aten.sub.Scalar,
        aten.rsub.Tensor,
        aten.rsub.Scalar,
    )
    linear = (
        aten.sum.default,
        aten.sum.dim_IntList,
        aten.mean.default,
        aten.mean.dim,
        aten.cumsum.default,
        aten.trace.default,
        aten.index_add.default,
        aten.scatter_add.default,
        aten.unfold_backward.default,
        aten.reflection_pad1d_backward.default,
        aten.nan_to_num.default,
    )
    # The transforms hook this one too, and before torch 2.9 both hooks would need the same key.
    padding = [aten.reflection_pad1d.default] if CAN_REPLACE_KERNELS else []
    norms = (aten.linalg_vector_norm.default, aten.norm.Scalar, aten.norm.ScalarOpt_dim)
    return {
        **{each: functools.partial(_add, each) for each in sums},
        **{each: functools.partial(_part_by_part, each) for each in (*linear, *padding)},
        **{each: functools.partial(_norm, each) for each in norms},
        **{
            each: functools.partial(_compare, each, torch.logical_and)
            for each in (aten.eq.Tensor, aten.eq.Scalar)
        },
        **{
            each: functools.partial(_compare, each, torch.logical_or)
            for each in (aten.ne.Tensor, aten.ne.Scalar)
        },
        aten.neg.default: _negated,
        aten.equal.default: _equal,
        aten.var.correction: _variance,
        aten.std.correction: lambda *args, **kwargs: _variance(*args, **kwargs).sqrt(),
        aten.normal_.default: _normal,
        aten.uniform_.default: _uniform,
    }
