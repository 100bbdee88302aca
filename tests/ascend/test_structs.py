"""What Python and C++ both declare: the compiler is asked whether the two agree."""

import ctypes
import enum
import re
import subprocess
import sys
import typing
from pathlib import Path
from typing import Annotated, NamedTuple

import pytest

from torch_ascend_ops.ascend.structs import F32, U32, c_type, pack
from torch_ascend_ops.core import native
from torch_ascend_ops.simulator import runtime

ROOT = Path(__file__).parents[2]
KERNELS = ROOT / "csrc" / "ascend"
TILING_HEADERS = sorted(KERNELS.glob("*/*tiling.h"))
C_NAMES = {
    ctypes.c_bool: "bool",
    ctypes.c_uint16: "uint16_t",
    ctypes.c_uint32: "uint32_t",
    ctypes.c_int32: "int32_t",
    ctypes.c_uint64: "uint64_t",
    ctypes.c_int64: "int64_t",
    ctypes.c_float: "float",
    ctypes.c_double: "double",
}


class Sample(NamedTuple):
    count: U32
    scale: F32
    sizes: Annotated[tuple[int, ...], ctypes.c_int32 * 3]


def classes_of_the_package(base):
    modules = [module for name, module in sys.modules.items() if name.startswith("torch_ascend_ops.")]
    return [
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, base) and value.__module__ == module.__name__
    ]


def declared(keyword):
    return {name for header in TILING_HEADERS for name in re.findall(rf"{keyword} (\w+)", header.read_text())}


def c_name(kind):
    if issubclass(kind, ctypes.Array):
        return f"{c_name(kind._type_)}[{kind._length_}]"
    return C_NAMES.get(kind, kind.__name__)


def same_layout(name, struct):
    yield f"sizeof({name}) == {ctypes.sizeof(struct)}"
    for field, kind in struct._fields_:
        yield f"offsetof({name}, {field}) == {getattr(struct, field).offset}"
        if kind in (ctypes.c_void_p, ctypes.c_char_p):
            yield f"std::is_pointer_v<decltype({name}::{field})>"
        else:
            yield f"std::is_same_v<decltype({name}::{field}), {c_name(kind)}>"


def assert_in_cxx(headers, claims):
    lines = [f"#include <{name}>" for name in ("cstddef", "cstdint", "type_traits", *headers)]
    lines += ["namespace ascend_ops {", *(f"static_assert({claim});" for claim in claims), "}"]
    folders = KERNELS, ROOT / "csrc/simulator/include", ROOT / "build/host/generated"
    command = ["c++", "-std=c++17", "-fsyntax-only", *(f"-I{folder}" for folder in folders), "-x", "c++", "-"]
    compiled = subprocess.run(command, input="\n".join(lines), text=True, capture_output=True)
    assert compiled.returncode == 0, compiled.stderr


def is_tiling(kind):
    hints = typing.get_type_hints(kind, include_extras=True).values()
    return all(
        typing.get_origin(hint) is Annotated or (hasattr(hint, "_fields") and is_tiling(hint))
        for hint in hints
    )


def test_tilings_have_the_layout_of_the_kernels_structs():
    tilings = {kind.__name__: c_type(kind) for kind in classes_of_the_package(tuple) if is_tiling(kind)}
    assert set(tilings) == declared("struct")
    assert_in_cxx(TILING_HEADERS, [claim for pair in tilings.items() for claim in same_layout(*pair)])


def test_enums_have_the_kernels_values():
    enums = {kind.__name__: kind for kind in classes_of_the_package(enum.IntEnum)}
    text = "".join(header.read_text() for header in TILING_HEADERS)
    spelling = {name[1:].lower(): name for name in re.findall(r"\bk[A-Z]\w*", text)}
    claims = [
        f"{name}::{spelling[member.name.replace('_', '').lower()]} == {member.value}"
        for name in declared("enum")
        for member in enums[name]
    ]
    assert claims
    assert_in_cxx(TILING_HEADERS, claims)


def test_the_simulators_structs_have_its_layout():
    names = {
        kind: f"Simulator{kind.__name__}"
        for kind in classes_of_the_package(ctypes.Structure)
        if kind.__module__ == runtime.__name__
    }
    names[runtime.Span] = "simulator::TraceSpan"
    claims = [claim for kind, name in names.items() for claim in same_layout(name, kind)]
    claims += [f"PIPE_{pipe} == {index}" for index, pipe in enumerate(runtime.PIPES)]
    assert_in_cxx([ROOT / "csrc/simulator/api.h"], claims)


def test_dtypes_have_the_cpu_kernels_codes():
    header = ROOT / "csrc/cpu/abi.h"
    spelling = {name.lower(): name for name in re.findall(r"\b[A-Z]\w+\d\b", header.read_text())}
    names = [spelling[str(dtype).removeprefix("torch.")] for dtype in native.DTYPES]
    assert_in_cxx([header], [f"int(Dtype::{name}) == {code}" for code, name in enumerate(names)])


def test_packing_keeps_values_and_pads_arrays():
    packed = c_type(Sample).from_buffer_copy(pack(Sample(2**32 - 1, 0.5, (4, -5))))
    assert (packed.count, packed.scale, list(packed.sizes)) == (2**32 - 1, 0.5, [4, -5, 0])


@pytest.mark.parametrize(
    "sample",
    [Sample(2**32, 0.0, ()), Sample(-1, 0.0, ()), Sample(0, 0.0, (0, 2**31)), Sample(0, 0.0, (0,) * 4)],
)
def test_packing_refuses_a_value_that_would_wrap(sample):
    with pytest.raises(ValueError, match="cannot hold"):
        pack(sample)
