import ctypes
import importlib
import pkgutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pytest

from torch_ascend_ops import ops
from torch_ascend_ops.ascend.structs import F32, U32, Struct, c_type

KERNELS = Path(__file__).parents[2] / "csrc" / "ascend"
C_NAMES = {
    ctypes.c_uint32: "uint32_t",
    ctypes.c_int32: "int32_t",
    ctypes.c_uint64: "uint64_t",
    ctypes.c_int64: "int64_t",
    ctypes.c_float: "float",
}


@dataclass(frozen=True)
class Sample(Struct):
    count: U32
    scale: F32
    sizes: Annotated[tuple[int, ...], ctypes.c_int32 * 3]


def c_name(kind):
    if issubclass(kind, ctypes.Array):
        return f"{c_name(kind._type_)}[{kind._length_}]"
    return C_NAMES.get(kind, kind.__name__)


def layout_assertions(struct):
    name, packed = struct.__name__, c_type(struct)
    yield f"static_assert(sizeof({name}) == {ctypes.sizeof(packed)});"
    for field, kind in packed._fields_:
        yield f"static_assert(offsetof({name}, {field}) == {getattr(packed, field).offset});"
        yield f"static_assert(std::is_same_v<decltype({name}::{field}), {c_name(kind)}>);"


def test_python_structs_have_the_layout_of_the_kernels_structs():
    for module in pkgutil.walk_packages(ops.__path__, f"{ops.__name__}."):
        importlib.import_module(module.name)
    structs = [
        struct for struct in Struct.__subclasses__() if struct.__module__.startswith("torch_ascend_ops")
    ]
    assert structs
    lines = ["#include <cstddef>", "#include <cstdint>", "#include <type_traits>"]
    lines += [f'#include "{header}"' for header in sorted(KERNELS.glob("*/*tiling.h"))]
    lines += ["using namespace ascend_ops;"]
    lines += [line for struct in structs for line in layout_assertions(struct)]
    command = ["c++", "-std=c++17", "-fsyntax-only", f"-I{KERNELS}", "-x", "c++", "-"]
    compiled = subprocess.run(command, input="\n".join(lines), text=True, capture_output=True)
    assert compiled.returncode == 0, compiled.stderr


def test_packing_keeps_values_and_pads_arrays():
    packed = Sample(2**32 - 1, 0.5, (4, -5)).packed
    assert (packed.count, packed.scale, list(packed.sizes)) == (2**32 - 1, 0.5, [4, -5, 0])


@pytest.mark.parametrize("sample", [Sample(2**32, 0.0, ()), Sample(-1, 0.0, ()), Sample(0, 0.0, (0, 2**31))])
def test_packing_refuses_a_value_that_would_wrap(sample):
    with pytest.raises(ValueError, match="cannot hold"):
        _ = sample.packed
