"""Splits a complex tensor into real tensors of its own shape, and joins them again.

A real operator on those pieces gives the errors of the complex one, and needs no ninth dimension.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ...._torch.dispatch import Overload
from ...._torch.schemas import by_name
from ....ascend.cann import POSITIONS, Operands
from ...common.route import Declined

Function = Callable[..., Any]


def planes(z: Tensor) -> Sequence[Tensor]:
    """Return the real and the imaginary parts. They are views, unless `z` is lazily conjugated."""
    if z.is_conj():
        real, imag = planes(z.conj())
        return real, -imag
    return torch.view_as_real(z).unbind(-1)


def from_planes(real: Tensor, imag: Tensor) -> Tensor:
    z: Tensor = torch.ops.ascend.complex.default(real, imag)
    return z


def words(z: Tensor, word: torch.dtype = torch.int64) -> Sequence[Tensor]:
    """Return views of the elements' bits as integers, lowest first. An NPU moves integers unchanged."""
    return z.unsqueeze(-1).view(word if word.itemsize <= z.itemsize else torch.int32).unbind(-1)


def from_words(pieces: Sequence[Tensor], dtype: torch.dtype) -> Tensor:
    first = pieces[0]
    if len(pieces) == 1:
        return first.view(dtype)
    return torch.stack([piece.reshape(-1) for piece in pieces], -1).view(dtype).view(first.shape)


def as_complex(x: Tensor, dtype: torch.dtype) -> Tensor:
    """Cast `x` to a complex dtype. The result is `x` if it has that dtype."""
    if x.dtype == dtype or x.is_cpu:
        return x.to(dtype)
    if x.is_complex():
        return from_planes(*(part.to(dtype.to_real()) for part in planes(x)))
    real = x.to(dtype.to_real())
    return from_planes(real, real.new_zeros(()))


def operands_as(
    dtype: torch.dtype, operator: Overload, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[str, Any]:
    """Return a call's arguments by name, with its data cast to `dtype`."""
    named = by_name(operator, args, kwargs)
    for name in Operands(operator, args, kwargs).names:
        named[name] = _each_tensor(lambda x: as_complex(x, dtype), named[name])
    return named


def _each_tensor(function: Callable[[Tensor], Tensor], value: Any) -> Any:
    if isinstance(value, list):
        return [_each_tensor(function, each) for each in value]
    return function(value) if isinstance(value, Tensor) else value


def check_one_dtype(*tensors: Tensor) -> None:
    if any(x.dtype != tensors[0].dtype for x in tensors):
        raise Declined("PyTorch raises for operands of different dtypes")


def on_pieces(
    operator: Overload, named: dict[str, Any], dtype: torch.dtype, split: Callable[[Tensor], Sequence[Tensor]]
) -> list[Tensor]:
    """Call `operator` once for each piece of its complex tensors. A number named `value` is split too."""
    sample = torch.scalar_tensor(named.get("value", 0) if _is_number(named) else 0, dtype=dtype, device="cpu")
    results = []
    for index, number in enumerate(split(sample)):

        def piece(x: Tensor, index: int = index) -> Tensor:
            return split(x)[index]

        given = named | {name: _each_tensor(piece, named[name]) for name in named.keys() - POSITIONS}
        results.append(operator(**given | ({"value": number.item()} if _is_number(named) else {})))
    return results


def _is_number(named: dict[str, Any]) -> bool:
    return "value" in named and not isinstance(named["value"], Tensor)
