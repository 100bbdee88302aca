"""Copying, filling and indexing. They move the elements as integers, so complex128 keeps every bit."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ...._torch.dispatch import Overload
from ...._torch.hooks import private
from ...._torch.schemas import by_name
from ....ascend.cann import Operands
from ...common.outputs import overlap_in_part
from ...common.route import Declined, provoke_warnings
from .pieces import Function, as_complex, check_one_dtype, from_words, on_pieces, operands_as, planes, words

aten = torch.ops.aten

_PROMOTING = (aten.cat, aten.stack, aten.where)
# An A2 has these on its AI cores for 32 bits only.
_NARROW = (aten.masked_fill, aten.masked_fill_, aten.scatter, aten.scatter_)


def _move(operator: Overload, *args: Any, **kwargs: Any) -> Tensor:
    operands, packet = Operands(operator, args, kwargs), operator.overloadpacket
    dtype = operands.dtype if packet in _PROMOTING else args[0].dtype
    if dtype is None or not dtype.is_complex:
        raise Declined("a complex value goes into a real tensor")
    if packet not in _PROMOTING and "value" not in operands.names:
        check_one_dtype(*operands.inputs)
    split = functools.partial(words, word=torch.int32 if packet in _NARROW else torch.int64)
    results = on_pieces(operator, operands_as(dtype, operator, args, kwargs), dtype, split)
    return args[0] if packet.__name__.endswith("_") else from_words(results, dtype)


def _conjugated(z: Tensor) -> Tensor:
    """Flip the highest bit, which is the sign of the imaginary part."""
    *rest, last = words(z)
    return from_words([*rest, last ^ torch.iinfo(last.dtype).min], z.dtype)


def _copy(target: Tensor, source: Tensor, non_blocking: bool = False) -> Tensor:
    if not target.is_complex():
        real, imag = planes(source)
        if target.dtype == torch.bool:
            return target.copy_((real != 0) | (imag != 0))
        sample = torch.zeros(1, dtype=source.dtype, device="cpu")
        provoke_warnings(aten.copy_.default, sample.real.clone(), sample)
        return target.copy_(real)
    if overlap_in_part(target, source):
        raise Declined("PyTorch raises for a source that overlaps the target")
    if target.is_neg() or (source.is_neg() and source.is_complex()):
        raise Declined("only a private function of PyTorch negates a complex tensor lazily")
    flips = target.is_conj() != source.is_conj()
    stored_target, stored = (z.conj() if z.is_conj() else z for z in (target, source))
    stored = as_complex(stored, target.dtype)
    for to, word in zip(words(stored_target), words(_conjugated(stored) if flips else stored), strict=True):
        to.copy_(word)
    return target


def _index_put(
    z: Tensor,
    indices: Sequence[Tensor | None],
    values: Tensor,
    accumulate: bool = False,
    unsafe: bool = False,
) -> Tensor:
    check_one_dtype(z, values)
    if accumulate and z.dtype == torch.complex128:
        raise Declined("sums in double precision are left to torch_npu")
    operator = private.index_put_impl.default
    named = by_name(operator, (z, indices, values, accumulate, unsafe), {})
    on_pieces(operator, named, z.dtype, planes if accumulate else words)
    return z


def _eye(n: int, m: int | None = None, *, out: Tensor | None = None, **options: Any) -> Tensor:
    shape = n, n if m is None else m
    if min(shape) < 0:
        raise Declined("PyTorch raises for a negative size")
    z = torch.empty(shape, **options) if out is None else out.resize_(shape)
    z.zero_().diagonal().fill_(1)
    return z


def functions() -> dict[Overload, Function]:
    moved = (
        aten.cat.default,
        aten.stack.default,
        aten.repeat.default,
        aten.roll.default,
        aten.flip.default,
        aten.tril.default,
        aten.triu.default,
        aten.where.self,
        aten.gather.default,
        aten.index.Tensor,
        aten.index_select.default,
        aten.index_copy.default,
        aten.index_fill.int_Scalar,
        aten.index_fill.int_Tensor,
        aten.masked_select.default,
        aten.masked_fill.Scalar,
        aten.masked_fill.Tensor,
        aten.masked_scatter.default,
        aten.scatter.src,
        aten.scatter.value,
        aten.fill_.Scalar,
        aten.fill_.Tensor,
        aten.zero_.default,
    )
    return {operator: functools.partial(_move, operator) for operator in moved} | {
        aten.copy_.default: _copy,
        private.index_put_impl.default: _index_put,
        private.conj_physical.default: _conjugated,
        aten.conj_physical.default: _conjugated,
        **dict.fromkeys((aten.eye.default, aten.eye.m, aten.eye.out, aten.eye.m_out), _eye),
    }


def in_place(operator: Overload) -> Function | None:
    """Return the function of an in-place form that writes straight into the tensor, if there is one."""
    return functools.partial(_move, operator) if operator.overloadpacket in _WRITING else None


_WRITING = (aten.index_copy_, aten.index_fill_, aten.masked_fill_, aten.masked_scatter_, aten.scatter_)
