"""Where torch_npu runs a call of one of PyTorch's operators. The facts and their sources are in cann.csv.

The hooks of accelerate(), audit() and the tests' stand-in all ask this module.
"""

import csv
import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import torch

from .._torch.dispatch import Overload
from .._torch.schemas import base_name, by_name, output_names
from ..core.program import MOST_DIMS

RELEASES = "CANN 9.1.0 and torch_npu 2.13.0"

AI_CORE, AI_CPU, HOST, UNKNOWN, REFUSED = PLACES = (
    "AI core",
    "AI CPU",
    "host",
    "unknown",
    "refused",
)  # best first
PARTS = "parts"  # torch_npu calls other operators, which have places of their own

_ARCHS = {"A2": 2201, "950": 3510}
_PLAIN_COPY_BYTES = 400_000  # as in tensor_move.cpp
_COLUMNS = {torch.float16: torch.float32, torch.bfloat16: torch.float32}
# The calls that need a fact in every dtype. Other real operators are taken to run on the AI cores.
_SPECIAL = re.compile(
    r"linalg_(?!vector_norm|cross)|cholesky|lu_unpack|geqrf|ormqr|inverse$|slogdet|triangular_solve"
    r"|fft_[rc]2[rc]|remainder|fmod"
)
POSITIONS = {"index", "indices", "mask", "condition", "repeats"}  # these tensors are not data
_NUMBER_OPERANDS = {"self", "other", "exponent"}  # other numbers do not change the dtype


@functools.cache
def table() -> dict[tuple[str, int], dict[torch.dtype, str]]:
    """Return the places by dtype, for each name and architecture. A dtype that was not read is left out."""
    lines = Path(__file__).with_suffix(".csv").read_text(encoding="utf-8").splitlines()
    header, *rows = csv.reader(line for line in lines if not line.startswith("#"))
    dtypes = [getattr(torch, name) for name in header[2:-1]]
    return {
        (name, _ARCHS[chip]): {dtype: place for dtype, place in zip(dtypes, places, strict=True) if place}
        for names, chips, *places, _ in rows
        for name in names.split()
        for chip in chips.split()
    }


def facts_of(arch: int, operator: Overload) -> dict[torch.dtype, str] | None:
    """Return the row of an operator, or None if the table does not name it."""
    name, overload = base_name(operator), operator.__name__.partition(".")[2]
    return table().get((f"{name}.{overload}", arch), table().get((name, arch)))


def is_special(operator: Overload, dtype: torch.dtype | None) -> bool:
    """Return whether a call is linear algebra, a transform or a remainder, or is complex or float64."""
    return _is_unusual(dtype) or bool(_SPECIAL.match(base_name(operator)))


def _is_unusual(dtype: torch.dtype | None) -> bool:
    return dtype is not None and (dtype.is_complex or dtype == torch.float64)


def _leaves(values: Iterable[Any]) -> Iterator[torch.Tensor]:
    for value in values:
        for leaf in value if isinstance(value, list | tuple) else [value]:
            if isinstance(leaf, torch.Tensor):
                yield leaf


class Operands:
    """The data of one call, and the dtype in which it is computed."""

    def __init__(self, operator: Overload, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        named = by_name(operator, args, kwargs)
        outputs = output_names(operator)
        self.names = [name for name in named if name not in POSITIONS and name not in outputs]
        self.inputs = [*_leaves(named[name] for name in self.names)]
        self.outputs = [*_leaves(named.get(name) for name in outputs)]
        self.dtype = named["dtype"] if isinstance(named.get("dtype"), torch.dtype) else None
        if self.dtype is None:
            self.dtype = _promoted(self.inputs or self.outputs)
            if self.dtype and any(isinstance(named.get(name), complex) for name in _NUMBER_OPERANDS):
                self.dtype = _with_weaker(self.dtype, torch.get_default_dtype().to_complex())
        if base_name(operator).endswith("_like"):
            self.inputs = []  # only its shape is used


def _promoted(tensors: list[torch.Tensor]) -> torch.dtype | None:
    """Return PyTorch's result type, in which a 0-dim tensor counts only if it is of a higher kind."""
    groups = [[x.dtype for x in tensors if (x.dim() == 0) == is_weak] for is_weak in (False, True)]
    dtypes = [functools.reduce(_wider, group) for group in groups if group]
    return functools.reduce(_with_weaker, dtypes) if dtypes else None


def _kind(dtype: torch.dtype) -> int:
    return 3 if dtype.is_complex else 2 if dtype.is_floating_point else int(dtype != torch.bool)


def _wider(a: torch.dtype, b: torch.dtype) -> torch.dtype:
    """Promote two dtypes. Unlike torch.promote_types, this is no operator, and takes 8-bit floats too."""
    low, high = sorted((a, b), key=lambda dtype: (_kind(dtype), dtype.itemsize))
    if low == high or not low.is_floating_point:
        return high
    if high.is_complex:
        return _wider(_with_weaker(low, high), high)
    return torch.float32 if low.itemsize == high.itemsize else high


def _with_weaker(strong: torch.dtype, weak: torch.dtype) -> torch.dtype:
    if _kind(weak) <= _kind(strong):
        return strong
    if strong.is_floating_point:
        return {torch.float16: torch.complex32, torch.float64: torch.complex128}.get(strong, torch.complex64)
    return weak


def place_of(arch: int, operator: Overload, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    """Return the worst place of a call's steps, or PARTS. CPU tensors count as an NPU's, for audit()."""
    operands = Operands(operator, args, kwargs)
    dtype, tensors = operands.dtype, operands.inputs + operands.outputs
    if base_name(operator) == "copy":
        if len({x.is_cpu for x in tensors}) > 1:
            return AI_CORE  # a transfer computes nothing
        dtype = tensors[0].dtype
    facts = facts_of(arch, operator) or {}
    place = facts.get(_COLUMNS.get(dtype, dtype)) if dtype else None
    place = place or (UNKNOWN if is_special(operator, dtype) else AI_CORE)
    if place == PARTS:
        return PARTS
    if base_name(operator) == "copy" and dtype == torch.complex64 and tensors[0].nbytes <= _PLAIN_COPY_BYTES:
        place = AI_CORE

    inputs = [x for x in operands.inputs if x.dim() or not x.is_cpu]  # the others are passed as numbers
    places = [place, *(_place_of_cast(arch, x.dtype, dtype) for x in inputs if dtype and x.dtype != dtype)]
    for x in inputs + operands.outputs:
        if x.dim() > MOST_DIMS:
            places.append(REFUSED)
        elif _is_unusual(x.dtype) and not x.is_contiguous():
            places.append(table()["strided_operand", arch][x.dtype])
    return max(places, key=PLACES.index)


def _place_of_cast(arch: int, source: torch.dtype, target: torch.dtype) -> str:
    if not (_is_unusual(source) or _is_unusual(target)):
        return AI_CORE
    name = f"cast_from_{str(source).removeprefix('torch.')}"
    row = table().get((name, arch), table()["cast_from_another_dtype", arch])
    return row.get(_COLUMNS.get(target, target), AI_CPU)
