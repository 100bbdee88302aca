"""Tilings: named tuples that have the names and fields of the plain structs which kernels take by value.

A test compares each layout with its twin under csrc/ascend.
"""

import array
import ctypes
import functools
import struct
import typing
from collections.abc import Callable, Sequence
from typing import Annotated, Any

from ..core.errors import ArgumentValueError

U32 = Annotated[int, ctypes.c_uint32]
I32 = Annotated[int, ctypes.c_int32]
U64 = Annotated[int, ctypes.c_uint64]
I64 = Annotated[int, ctypes.c_int64]
F32 = Annotated[float, ctypes.c_float]
# An array is `Annotated[tuple[int, ...], ctypes.c_int64 * 8]`; a shorter tuple is padded with zeros.

Tiling = tuple[Any, ...]

_CODES = {
    ctypes.c_uint32: "I",
    ctypes.c_int32: "i",
    ctypes.c_uint64: "Q",
    ctypes.c_int64: "q",
    ctypes.c_float: "f",
}


@functools.cache
def c_type(kind: type) -> Any:
    hints = typing.get_type_hints(kind, include_extras=True)
    fields = [
        (name, c_type(hint) if isinstance(hint, type) else hint.__metadata__[0])
        for name, hint in hints.items()
    ]
    return type(kind.__name__, (ctypes.Structure,), {"_fields_": fields})


def _array(code: str, length: int, values: Sequence[int]) -> bytes:
    if len(values) > length:
        raise OverflowError
    return array.array(code, values).tobytes() if values else b""


@functools.cache
def _packing(kind: type) -> tuple[Callable[..., bytes], list[tuple[int, Callable[[Any], Any]]]]:
    """Return the function that packs a struct, and the conversions for fields that are not integers."""
    layout, end = "=", 0
    conversions: list[tuple[int, Callable[[Any], Any]]] = []
    for index, (name, field) in enumerate(c_type(kind)._fields_):
        place = getattr(c_type(kind), name)
        layout += f"{place.offset - end}x" + _CODES.get(field, f"{place.size}s")
        end = place.offset + place.size
        if field is ctypes.c_float:
            conversions.append((index, lambda value: ctypes.c_float(value).value))  # may round to infinity
        elif issubclass(field, ctypes.Array):
            conversions.append((index, functools.partial(_array, _CODES[field._type_], field._length_)))
        elif field not in _CODES:
            conversions.append((index, pack))
    return struct.Struct(f"{layout}{ctypes.sizeof(c_type(kind)) - end}x").pack, conversions


def pack(tiling: Tiling) -> bytes:
    packer, conversions = _packing(type(tiling))
    values = list(tiling)
    try:
        for index, convert in conversions:
            values[index] = convert(values[index])
        return packer(*values)
    except (struct.error, OverflowError):
        raise ArgumentValueError(f"the kernel's arguments cannot hold {tiling}") from None
