"""Matrix products as four real ones, and the operators that add a product to a tensor."""

import functools
from collections.abc import Callable, Iterable

import torch
from torch import Tensor

from ...._torch.dispatch import Overload
from ....ascend.cann import Operands
from ...common.route import Declined
from .pieces import Function, as_complex, check_one_dtype, from_planes, operands_as, planes

aten = torch.ops.aten


def _product(multiply: Callable[[Tensor, Tensor], Tensor], a: Tensor, b: Tensor) -> Tensor:
    """Use four products. Three would lose a part that is much smaller than the other."""
    check_one_dtype(a, b)
    (ar, ai), (br, bi) = ([part.float().contiguous() for part in planes(z)] for z in (a, b))
    real, imag = multiply(ar, br) - multiply(ai, bi), multiply(ar, bi) + multiply(ai, br)
    return as_complex(from_planes(real, imag), a.dtype)


def _scaled(z: Tensor, factor: complex) -> Tensor:
    return z if factor == 1 else z * factor


def _add_product(
    multiply: Function, z: Tensor, a: Tensor, b: Tensor, *, beta: complex = 1, alpha: complex = 1
) -> Tensor:
    check_one_dtype(z, a, b)
    product = _scaled(multiply(a, b), alpha)
    if z.dim() > product.dim() or any(
        n not in (1, m) for n, m in zip(z.shape[::-1], product.shape[::-1], strict=False)
    ):
        raise Declined("PyTorch raises for a term that does not broadcast to the product")
    # As in BLAS, a term whose factor is 0 is not read, so it may hold NaN.
    return product if beta == 0 else _scaled(z, beta) + product


def _summed_batch(a: Tensor, b: Tensor) -> Tensor:
    return torch.bmm(a, b).sum(0)


def _add_elementwise(operator: Overload, z: Tensor, a: Tensor, b: Tensor, *, value: complex = 1) -> Tensor:
    if operator is aten.addcdiv.default and not any(x.is_floating_point() or x.is_complex() for x in (a, b)):
        raise Declined("PyTorch raises for a quotient of integers")
    combine = torch.div if operator is aten.addcdiv.default else torch.mul
    z, a, b = _promoted(operator, z, a, b)
    return z + _scaled(combine(a, b), value)


def _add_outer(z: Tensor, a: Tensor, b: Tensor, **factors: complex) -> Tensor:
    z, a, b = _promoted(aten.addr.default, z, a, b)
    return _add_product(torch.outer, z, a, b, **factors)


def _promoted(operator: Overload, *tensors: Tensor) -> Iterable[Tensor]:
    """Cast all to the result's dtype, so that a product of half types or of integers does not overflow."""
    dtype = Operands(operator, tensors, {}).dtype
    assert dtype is not None
    return operands_as(dtype, operator, tensors, {}).values()


def functions() -> dict[Overload, Function]:
    plain = (aten.mm.default, aten.bmm.default, aten.mv.default, aten.dot.default)
    added: dict[Overload, Function] = {
        aten.addmm.default: torch.mm,
        aten.baddbmm.default: torch.bmm,
        aten.addbmm.default: _summed_batch,
        aten.addmv.default: torch.mv,
    }
    return {
        **{each: functools.partial(_product, each) for each in plain},
        **{each: functools.partial(_add_product, multiply) for each, multiply in added.items()},
        aten.vdot.default: lambda a, b: _product(torch.dot, a.conj(), b),
        aten.addr.default: _add_outer,
        **{
            each: functools.partial(_add_elementwise, each)
            for each in (aten.addcmul.default, aten.addcdiv.default)
        },
    }
