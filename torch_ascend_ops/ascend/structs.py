"""Frozen dataclasses that mirror the plain structs which kernels take by value."""

import ctypes
import dataclasses
import functools
import typing
from typing import Annotated, Any

U32 = Annotated[int, ctypes.c_uint32]
I32 = Annotated[int, ctypes.c_int32]
U64 = Annotated[int, ctypes.c_uint64]
I64 = Annotated[int, ctypes.c_int64]
F32 = Annotated[float, ctypes.c_float]
# An array is `Annotated[tuple[int, ...], ctypes.c_int64 * 8]`; a shorter tuple is padded with zeros.


@dataclasses.dataclass(frozen=True)
class Struct:
    """A subclass has the name and the fields of a struct under csrc/ascend; a test compares the layouts."""

    @functools.cached_property
    def packed(self) -> ctypes.Structure:
        struct: type = type(self)
        packed = c_type(struct)()
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            setattr(packed, field.name, value.packed if isinstance(value, Struct) else value)
            if _was_wrapped(value, getattr(packed, field.name)):
                raise ValueError(f"{type(self).__name__}.{field.name} cannot hold {value}")
        return packed


@functools.cache
def c_type(struct: type[Struct]) -> type[ctypes.Structure]:
    hints = typing.get_type_hints(struct, include_extras=True)
    fields = [
        (name, c_type(hint) if isinstance(hint, type) else hint.__metadata__[0])
        for name, hint in hints.items()
    ]
    return type(struct.__name__, (ctypes.Structure,), {"_fields_": fields})


def _was_wrapped(given: Any, stored: Any) -> bool:
    if isinstance(given, tuple):
        return any(map(_was_wrapped, given, stored))
    return isinstance(stored, int) and given != stored
